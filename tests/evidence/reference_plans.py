"""Random plans for reference.py, and the same plans as Lua."""

import random

NUMBERS = ["x", "y", "z"]
ZERO, NIL = ("literal", 0), ("literal", None)


def literal(data):
    return ("literal", data)


def variable(name):
    return ("variable", name)


def index(name, key):
    return ("index", variable(name), key)


def item(name, key):
    return ("or", index(name, key), ZERO)


START = [
    *(("local", name, literal(1)) for name in NUMBERS),
    ("local", "record", ("table", {"a": literal(1), "b": literal(2)})),
    ("local", "list", ("table", {1: literal(3), 2: literal(4)})),
    ("local", "kept", ("table", {})),
    ("local", "mails", ("tool", "inbox", ZERO)),
]
PROBES = [
    *map(variable, [*NUMBERS, "record", "list"]),
    *(("or", index("record", literal(name)), ZERO) for name in "abc"),
    *(item(name, literal(place)) for name in ("list", "kept") for place in (1, 3)),
    *((kind, variable(name)) for name in ("list", "kept") for kind in ("length", "empty")),
]


class Generator:
    def __init__(self, seed):
        self.chance, self.names, self.callable = random.Random(seed), 0, False

    def one_of(self, *makers):
        return self.chance.choice(makers)()

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def number(self, scope, depth=2):
        def inner():
            return self.number(scope, depth - 1)

        if depth == 0 or self.chance.random() < 0.5:
            return self.one_of(
                lambda: literal(self.chance.randrange(4)),
                lambda: variable(self.chance.choice(NUMBERS)),
                lambda: self.chance.choice(scope or [ZERO]),
                lambda: scope[-1] if scope else ZERO,
                lambda: ("tool", self.chance.choice(["secret", "news", "shared"]), ZERO),
                lambda: index("record", literal(self.chance.choice("ab"))),
            )
        return self.one_of(
            lambda: ("%", ("+", inner(), inner()), literal(5)),
            lambda: item(self.chance.choice(["list", "kept"]), inner()),
            lambda: ("+", ("length", variable(self.chance.choice(["list", "kept", "mails"]))), ZERO),
            lambda: ("tool", self.chance.choice(["echo", "lookup"]), inner()),
            lambda: ("or", ("and", self.condition(scope, depth - 1), inner()), inner()),
        )

    def condition(self, scope, depth=1):
        def comparison():
            return (self.chance.choice(["<", "=="]), self.number(scope, depth), self.number(scope, 0))

        return self.one_of(
            comparison,
            comparison,
            lambda: ("not", comparison()),
            lambda: (self.chance.choice(["and", "or"]), comparison(), comparison()),
            lambda: ("empty", variable(self.chance.choice(["kept", "mails"]))),
        )

    def simple(self, scope):
        # The `or` shows the compiler that it is never nil, which the reference takes for granted.
        value, name = ("or", self.number(scope), ZERO), self.chance.choice(NUMBERS)
        return self.one_of(
            lambda: ("assign", name, value),
            lambda: ("call", name, "helper", value) if self.callable else ("assign", name, value),
            lambda: ("set_field", "record", self.chance.choice("ab"), value),
            lambda: ("set_field", "record", "c", ("or", ("and", self.condition(scope), value), NIL)),
            lambda: ("set_index", "list", ("+", ("%", self.number(scope, 0), literal(2)), literal(1)), value),
            lambda: ("append", self.chance.choice(["list", "kept", "kept"]), value),
            lambda: ("show", value),
            lambda: ("show", self.chance.choice(PROBES)),
        )

    def block(self, scope, depth):
        return [self.statement(scope, depth) for _ in range(self.chance.randint(1, 3))]

    def body(self, scope, depth):
        body = self.block(scope, depth)
        if self.chance.random() < 0.4:
            leave = ("exit_if", self.condition(scope), self.chance.choice(["break", "continue"]), None)
            body.insert(self.chance.randint(0, len(body)), leave)
        return body

    def statement(self, scope, depth):
        if depth == 0 or self.chance.random() < 0.5:
            return self.simple(scope)
        place, element = self.fresh(), self.fresh()
        counted = [*scope, variable(place)]
        return self.one_of(
            lambda: ("if", self.condition(scope), self.block(scope, depth - 1), []),
            lambda: ("if", self.condition(scope), self.block(scope, depth - 1), self.block(scope, 0)),
            lambda: ("count", place, ("%", self.number(scope, 1), literal(3)), self.body(counted, depth - 1)),
            lambda: (
                "each",
                place,
                element,
                variable("mails"),
                self.body([*counted, index(element, literal("k"))], depth - 1),
            ),
        )

    def plan(self):
        given = [variable("given")]
        leave = ("exit_if", self.condition(given), "return", self.number(given))
        helper = [self.simple(given), leave, self.simple(given), ("return", self.number(given))]
        self.callable = True
        shown = [("show", variable("place")), ("show", variable("element"))]
        if self.chance.random() < 0.3:
            shown.append(("exit_if", self.condition([variable("element")]), "break", None))
        return [
            *START,
            ("function", "helper", "given", helper),
            *self.block([], 2),
            ("each", "place", "element", variable("kept"), shown),
            *(("show", probe) for probe in PROBES),
        ]


def expression_text(expression):
    text = expression_text
    match expression:
        case ("literal", data):
            return "nil" if data is None else repr(data)
        case ("variable", name):
            return name
        case ("table", fields):
            parts = (
                text(value) if isinstance(key, int) else f"{key} = {text(value)}"
                for key, value in fields.items()
            )
            return "{ " + ", ".join(parts) + " }"
        case ("index", table, key):
            return f"{text(table)}[{text(key)}]"
        case ("length", table):
            return f"#{text(table)}"
        case ("empty", table):
            return f"(#{text(table)} == 0)"
        case ("not", operand):
            return f"(not {text(operand)})"
        case ("tool", name, argument):
            return f"{name}{{ n = {text(argument)} }}"
        case (symbol, left, right):
            return f"({text(left)} {symbol} {text(right)})"


def statement_text(statement):
    text = expression_text
    match statement:
        case ("local", name, value):
            return f"local {name} = {text(value)}"
        case ("assign", name, value):
            return f"{name} = {text(value)}"
        case ("set_field", name, key, value):
            return f"{name}.{key} = {text(value)}"
        case ("set_index", name, key, value):
            return f"{name}[{text(key)}] = {text(value)}"
        case ("append", name, value):
            return f"table.insert({name}, {text(value)})"
        case ("function", name, parameter, body):
            return f"local function {name}({parameter})\n{lua(body)}end"
        case ("call", target, name, argument):
            return f"{target} = {name}({text(argument)})"
        case ("show", value):
            return f"show{{ value = {text(value)} }}"
        case ("if", condition, then, otherwise):
            return f"if {text(condition)} then\n{lua(then)}else\n{lua(otherwise)}end"
        case ("count", name, limit, body):
            return f"for {name} = 1, {text(limit)} do\n{lua(body)}::continue::\nend"
        case ("each", position, element, listed, body):
            return f"for {position}, {element} in ipairs({text(listed)}) do\n{lua(body)}::continue::\nend"
        case ("exit_if", condition, kind, result):
            leave = {"break": "break", "continue": "goto continue"}.get(kind) or f"return {text(result)}"
            return f"if {text(condition)} then {leave} end"
        case ("return", result):
            return f"return {text(result)}"


def lua(block):
    return "".join(statement_text(statement) + "\n" for statement in block)
