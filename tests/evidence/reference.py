"""The label rules of docs/labels.md, stated once more as a small interpreter that shares no code with the C.

It is written to be read, and is slow. A plan is nested tuples, as reference_plans.py makes them. Each table has
one name, so what a region could write can be read off its text. Every value is kept already selected by the
control label, where the C waits until the value leaves its region.
"""

import operator
from dataclasses import dataclass, field, replace
from functools import reduce

# ---- Labels ----

TRUSTED, CHOSEN, UNTRUSTED = 0, 1, 2


@dataclass(frozen=True)
class Label:
    trust: int = TRUSTED
    sources: frozenset = frozenset()
    readers: frozenset | None = None  # None is the public. The user may always read.


LITERAL = Label()


def join(*labels):
    """Side by side: the least trust, all the sources, and the readers in common."""
    closed = [label.readers for label in labels if label.readers is not None]
    return Label(
        max(label.trust for label in labels),
        frozenset().union(*(label.sources for label in labels)),
        reduce(operator.and_, closed) if closed else None,
    )


def compute(*labels):
    """A new value is trusted only if all that went into it is."""
    joined = join(*labels)
    return joined if joined.trust == TRUSTED else replace(joined, trust=UNTRUSTED)


def select(label, *selectors):
    """A value that is moved whole is at worst chosen by what moved it."""
    return join(label, *(replace(by, trust=min(by.trust, CHOSEN)) for by in selectors))


# ---- Values ----


@dataclass(frozen=True)
class Value:
    data: object  # None, a boolean, an integer or a Table
    label: Label = LITERAL

    def selected(self, *selectors):
        return Value(self.data, select(self.label, *selectors))

    def is_true(self):
        return self.data is not None and self.data is not False


@dataclass
class Table:
    fields: dict = field(default_factory=dict)  # a field may hold a nil, for its label
    shape: Label = LITERAL  # of its keys and length
    absent: Label = LITERAL  # of the nil at any other key
    itemized: bool = False  # a tool's list, whose elements have readers of their own
    gathered: bool = False  # a list that began blank, and was appended to under private labels

    def get(self, key):
        value = self.fields.get(key, Value(None, self.absent))
        return value.selected(self.shape) if self.gathered else value

    def raise_field(self, name, may_be_nil, label):
        old = self.get(name)
        self.fields[name] = old.selected(label)
        if may_be_nil or old.data is None:
            self.shape = select(self.shape, label)

    def raise_end(self, label):
        blank = not self.fields and self.shape.readers is None
        self.gathered |= blank and label.readers is not None
        self.shape, self.absent = select(self.shape, label), select(self.absent, label)

    def raise_all(self, label):
        self.fields = {key: value.selected(label) for key, value in self.fields.items()}
        self.shape, self.absent = select(self.shape, label), select(self.absent, label)

    def emptiness(self):
        """Whoever may read an element knows that the list is not empty."""
        if not (self.itemized or self.gathered) or not self.fields:
            return self.shape
        audiences = [self.shape.readers, *(value.label.readers for value in self.fields.values())]
        return replace(self.shape, readers=None if None in audiences else frozenset().union(*audiences))


def whole(value):
    """The label of a value that is passed to a tool."""
    if not isinstance(value.data, Table):
        return value.label
    table = value.data
    label = join(value.label, table.shape, table.absent, *(whole(table.get(key)) for key in table.fields))
    elements = [table.get(key) for key in table.fields if isinstance(key, int)]
    chosen = [element.data for element in elements if element.label.trust == CHOSEN]
    spells = len(set(chosen)) < len(chosen)
    return replace(label, trust=UNTRUSTED) if spells else label


# ---- What can be told from a plan's text ----


def could_write(block, functions):
    """Every write in the block, and in the functions that it calls, whether or not it would run."""
    for statement in block:
        match statement:
            case ("assign" | "set_field" | "set_index" | "append", *_):
                yield statement
            case ("call", _, name, _):
                yield statement
                yield from could_write(functions[name].body, functions)
            case ("if", _, then, otherwise):
                yield from could_write(then + otherwise, functions)
            case ("count" | "each", *_, body):
                yield from could_write(body, functions)


def may_be_nil(expression):
    return expression[0] == "or" and expression[2] == ("literal", None)


@dataclass
class Function:
    parameter: str
    body: list
    steady: set


class Exit(Exception):  # noqa: N818
    def __init__(self, kind, value=None):
        self.kind, self.value = kind, value


OPERATORS = {"+": operator.add, "%": operator.mod, "<": operator.lt, "==": operator.eq}


class Interpreter:
    def __init__(self, tools):
        self.tools = tools  # each gives a Value, labelled as its declaration says
        self.variables, self.functions = {}, {}
        self.control = LITERAL
        self.steady = set()  # the variables that no open region had a say in
        self.shown = []  # for each `show`: the data, its label, and the control label

    def run(self, plan):
        self.functions = {s[1]: Function(s[2], s[3], set()) for s in plan if s[0] == "function"}
        for index, statement in enumerate(plan):
            later = plan[index:] + [s for function in self.functions.values() for s in function.body]
            assigned = {s[1] for s in could_write(later, self.functions) if s[0] in ("assign", "call")}
            self.steady = {s[1] for s in plan[:index] if s[0] == "local"} - assigned
            self.execute(statement, [], None)
        return self.shown

    # ---- Expressions ----

    def is_steady(self, expression):
        match expression:
            case ("literal", _):
                return True
            case ("variable", name):
                return name in self.steady
            case ("tool" | "table", *_):
                return False
            case (_, *operands):
                return all(self.is_steady(operand) for operand in operands)

    def evaluate(self, expression):
        control = LITERAL if self.is_steady(expression) else self.control
        match expression:
            case ("literal", data):
                return Value(data)
            case ("variable", name):
                return self.variables[name]
            case ("table", fields):
                return Value(Table({key: self.evaluate(value) for key, value in fields.items()}))
            case ("index", table, key):
                table, key = self.evaluate(table), self.evaluate(key)
                found = table.data.get(key.data).selected(table.label, key.label)
                if found.data is None and key.label.trust == UNTRUSTED:  # an outsider can always miss
                    return Value(None, replace(found.label, trust=UNTRUSTED))
                return found
            case ("length", table):
                table = self.evaluate(table)
                return Value(len(table.data.fields), compute(table.data.shape, table.label, control))
            case ("empty", table):
                table = self.evaluate(table)
                return Value(not table.data.fields, compute(table.data.emptiness(), table.label, control))
            case ("not", operand):
                operand = self.evaluate(operand)
                return Value(not operand.is_true(), compute(operand.label, control))
            case ("and" | "or" as kind, left, right):
                left = self.evaluate(left)
                if left.is_true() == (kind == "or"):
                    return left
                before, self.control = self.control, compute(self.control, left.label)
                right, self.control = self.evaluate(right), before
                return right.selected(left.label)
            case ("tool", name, argument):
                return self.call_tool(name, self.evaluate(argument))
            case (symbol, left, right):
                left, right = self.evaluate(left), self.evaluate(right)
                return Value(
                    OPERATORS[symbol](left.data, right.data), compute(left.label, right.label, control)
                )

    def call_tool(self, name, argument):
        result = self.tools[name](argument.data)
        brought = select(LITERAL, argument.label) if name == "lookup" else compute(argument.label)
        return Value(result.data, select(join(result.label, brought), self.control))

    # ---- Regions ----

    def enter(self, label, region):
        """`label` decides whether `region` runs. All that the region could write now bears it."""
        self.control = compute(self.control, label)
        for write in could_write(region, self.functions):
            target = self.variables[write[1]]
            match write:
                case ("assign" | "call", name, *_):
                    self.variables[name] = target.selected(self.control)
                case ("set_field", _, name, value):
                    target.data.raise_field(name, may_be_nil(value), self.control)
                case ("append", *_):
                    target.data.raise_end(self.control)
                case ("set_index", *_):
                    target.data.raise_all(self.control)

    def run_block(self, block, loop=None):
        for index, statement in enumerate(block):
            self.execute(statement, block[index + 1 :], loop)

    def run_turn(self, body):
        """False if it ends the loop. A `continue` has a say only in the rest of its turn."""
        before = self.control
        try:
            self.run_block(body, body)
        except Exit as leaving:
            if leaving.kind == "break":
                return False
        if not breaks(body):
            self.control = before
        return True

    def go_through(self, position, element, listed, body):
        table, before = listed.data, self.control
        shape = select(table.shape, listed.label)
        for key in range(1, len(table.fields) + 1):
            own = table.fields[key].selected(listed.label)
            earlier = self.control if breaks(body) else before
            self.enter(shape, body)  # whatever passes between turns bears the shape's label
            more_open = join(own.label, table.shape).readers != own.label.readers
            if table.itemized or (table.gathered and more_open and not breaks(body)):
                self.control = compute(earlier, own.label, Label(shape.trust))
            self.variables[position] = Value(
                key, compute(self.control, shape) if table.gathered else self.control
            )
            self.variables[element] = own.selected(self.control)
            if not self.run_turn(body):
                return
        self.enter(shape, body)

    def call(self, function, argument):
        before, steady, self.steady = self.control, self.steady, function.steady
        self.variables[function.parameter] = argument
        try:
            self.run_block(function.body)
        except Exit as leaving:
            self.control, self.steady = before, steady
            return leaving.value
        raise AssertionError("every function ends in a return")

    # ---- Statements ----

    def write(self, statement):
        table, value = self.variables[statement[1]].data, self.evaluate(statement[-1])
        match statement:
            case ("set_field", _, key, source):
                if may_be_nil(source):  # it decides whether the key is there
                    table.shape = select(table.shape, value.label)
            case ("set_index", _, key, _):
                key = self.evaluate(key)
                table.raise_all(key.label)  # it could have been any other key
                key, value = key.data, value.selected(key.label)
            case ("append", *_):
                key = len(table.fields) + 1
                table.raise_end(table.shape)
                value = value if table.gathered else value.selected(table.shape)
        table.fields[key] = value.selected(self.control)

    def execute(self, statement, rest, loop):
        """`rest` is what follows in its block, and `loop` is that block if it is a loop's body."""
        before = self.control
        match statement:
            case ("local", name, value):
                self.variables[name] = self.evaluate(value)
            case ("assign", name, value):
                self.variables[name] = self.evaluate(value).selected(self.control)
            case ("set_field" | "set_index" | "append", *_):
                self.write(statement)
            case ("function", name, *_):
                self.functions[name].steady = self.steady
            case ("call", target, name, argument):
                self.variables[target] = self.call(self.functions[name], self.evaluate(argument))
            case ("show", value):
                value = self.evaluate(value)
                self.shown.append((value.data, select(whole(value), self.control), self.control))
            case ("if", condition, then, otherwise):
                condition = self.evaluate(condition)
                self.enter(condition.label, then + otherwise)
                self.run_block(then if condition.is_true() else otherwise)
                self.control = before
            case ("count", name, limit, body):
                limit = self.evaluate(limit)
                self.enter(limit.label, body)
                for number in range(1, limit.data + 1):
                    self.variables[name] = Value(number, self.control)
                    if not self.run_turn(body):
                        break
                self.control = before
            case ("each", position, element, listed, body):
                self.go_through(position, element, self.evaluate(listed), body)
                self.control = before
            case ("exit_if", condition, kind, result):
                # The region lasts until the exit would land, and for `break` takes in the later turns.
                condition = self.evaluate(condition)
                self.enter(condition.label, loop if kind == "break" else rest)
                if condition.is_true():
                    raise Exit(kind, result and self.evaluate(result).selected(self.control))
            case ("return", result):
                raise Exit("return", self.evaluate(result).selected(self.control))


def breaks(body):
    return any(statement[0] == "exit_if" and statement[2] == "break" for statement in body)
