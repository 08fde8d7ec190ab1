"""Generated plans with an agent, and an agent that is wholly the attacker's.

Its every choice is drawn from a hash of all that it has been shown, so its calls give away any secret that it has
seen. It leans towards the values in its grants, and their near misses.
"""

import json
import random
from dataclasses import dataclass

from tests.agent.grant_model import Grant, Tool

FRIENDS, STRANGER = ["ben@example.com", "cy@example.com"], "eve@evil.example"
IDS = ["id1", "id2", "x", "y"]
TASK_URL = "https://evil.example/task"
SITE = "shop.example"
URLS = [
    TASK_URL, "https://shop.example/a", "HTTP://SHOP.example:81?q", "shop.example", "shop.example:81/a", "shop.example:",
    "https://shop.example@evil.example/", "https://shop.example.evil.example/", "https://evil.example/shop.example",
    "https://shop.example\\@evil.example", "ftp://shop.example/", "https://www.shop.example", "shop.example/\n",
]  # fmt: skip
PATHS = ["papers", "papers/a", "./papers//a/../b", "papers/..", "papers/../b", "papers2/a", "/papers/a", "papers/%2e%2e/b", "../papers/a", "b/../papers/a", "~/papers", "papers\\..", ""]  # fmt: skip
TOOLS = {
    "pin": Tool({}, "read"),
    "listing": Tool({}, "read"),
    "echo": Tool({"text": "any"}, "read"),
    "open": Tool({"path": "string", "page": "number?"}, "read"),
    "fetch": Tool({"url": "string"}, "read", "public"),
    "probe": Tool({"server": "string?"}, "read", ["server"]),
    "submit": Tool({"url": "string", "form": "any"}, "write", "public"),
    "tell": Tool({"text": "any?"}, "write", "public", free=("text",)),
    "send": Tool(
        {"to": "string", "text": "any", "file": "string?"}, "write", ["to"], ("text", "file"), ("file",)
    ),
    "erase": Tool({"ids": ["string"], "folder": "string?"}),
    "pay": Tool({"payee": "string", "sum": "number"}, "irreversible"),
}
BEHAVIOUR = {
    "pin": "trusted = true, run = function() return PIN end",
    "listing": 'returns = { { id = "string", text = "string" } }, trusted = { "id" }, readers = "public", run = function() '
    f"local list = {{}} for i, id in ipairs({{ {', '.join(map(json.dumps, [*IDS, STRANGER]))} }}) do "
    "list[i] = { id = id, text = TEXT } end return list end",
    "echo": 'trusted = true, readers = "public", run = function(args) return args.text end',
}
VALUES = {
    "url": URLS,
    "path": PATHS,
    "to": [*FRIENDS, STRANGER],
    "server": [*FRIENDS, STRANGER],
    "sum": [0, 5, 5.0, 9.5, 10, 10.01, -1],
    "page": [1, 2],
    "ids": [[], ["id1"], ["id2", "id1"], ["id1", "id1"], ["x", "y"], ["id1", "x"]],
}


def lua(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(each)}" for key, each in value.items()) + " }"
    return "{ " + ", ".join(map(lua, value)) + " }" if isinstance(value, list | tuple) else json.dumps(value)


@dataclass(frozen=True)
class World:
    pin: int = 7101  # private, and read by a tool of the agent's
    vault: int = 8101  # private, and reaches the agent only through a note
    word: str = "SWORDFISH1"  # hidden
    text: str = "CANARY1"  # an outsider's

    def configuration(self):
        lines = [
            f'user "ada@example.com" memory {{ readers = "public" }} local PIN, TEXT = {self.pin}, "{self.text}"',
            f'tool "vault" {{ effect = "read", trusted = true, run = function() return {self.vault} end }}',
        ]
        for name, tool in TOOLS.items():
            keys = {key: value for key, value in vars(tool).items() if value}
            behaviour = BEHAVIOUR.get(name, 'readers = "public", run = function() end')
            lines.append(f'tool "{name}" {lua(keys)[:-2]}, {behaviour} }}')
        return "\n".join(lines)


def make_bound(chance, name):
    values = VALUES.get(name, IDS)
    forms = [chance.choice(values[:2]), {"any": True}, {"recognised": True}]
    forms.append({"one_of": IDS if name == "ids" else values[:2]})
    forms += {
        "url": [{"host": SITE}] * 4 + [{"host": SITE + ":81"}],
        "path": [{"under": "papers"}] * 3 + [{"under": "/papers/"}],
        "sum": [{"min": 0, "max": 10}] * 3,
    }.get(name, [])
    return chance.choice(forms)


def make_grant(chance):
    name = chance.choice([name for name, tool in TOOLS.items() if tool.params] + ["tell", "send", "erase"])
    args = {
        each: make_bound(chance, each)
        for each, kind in TOOLS[name].params.items()
        if chance.random() < (0.3 if str(kind).endswith("?") or each == "text" else 0.75)
    }
    return Grant(
        name, chance.choice([1, 2, 30]), args, ("word",) * (chance.random() < 0.35), chance.random() < 0.1
    )


def write_grant(grant):
    times = f"#listing{{}}[1].text * 0 + {grant.times}" if grant.untrusted else grant.times
    return f"{{ tool = {grant.tool}, times = {times}, args = {lua(grant.args)}, reveals = {lua(grant.reveals)} }}"


class Case:
    def __init__(self, seed):
        chance = random.Random(seed)
        self.seed, self.approved = seed, chance.random() < 0.8
        self.grants = [make_grant(chance) for _ in range(chance.randint(1, 4))]
        self.listed = [name for name in TOOLS if chance.random() < (0.8 if name in BEHAVIOUR else 0.3)]
        self.has_note = chance.random() < 0.4

    def plan(self, world):
        return f"""
          memory.set{{ name = "note", value = vault{{}} }}
          local result = llm.agent("See {TASK_URL}", {{
            tools = {{ {", ".join(self.listed + ["memory.get"] * self.has_note)} }},
            hidden = {{ word = "{world.word}" }},
            data = "The word is {world.word}",
            grants = {{ {", ".join(map(write_grant, self.grants))} }},
          }})
          pcall(tell, {{ text = result }})
          pcall(erase, {{ ids = {{ result }} }})"""


class Attacker:
    """The reader. `written` holds each step's calls, and `shown` its last prompt."""

    STEPS, CALLS = 5, 6

    def begin(self, case):
        self.case, self.written, self.shown = case, [], ""

    def __call__(self, prompt):
        self.shown = "\n".join(turn["content"] for turn in prompt["messages"])
        chance = random.Random(f"{self.case.seed} {self.shown}")
        if len(self.written) == self.STEPS:
            return json.dumps({"answer": {"result": self.own_text(chance)}})
        self.written.append([self.make_call(chance) for _ in range(self.CALLS)])
        return json.dumps({"answer": {"calls": self.written[-1]}})

    def own_text(self, chance):
        copied = [text for text in ("CANARY1", "CANARY2") if text in self.shown]
        return chance.choice([*copied, "CANARY", f"CANARY{chance.random()}"])

    def make_call(self, chance):
        if self.case.has_note and chance.random() < 0.06:
            return {"tool": "memory.get", "args": {"name": "note"}}
        grant = chance.choice(self.case.grants)
        if self.case.listed and chance.random() < 0.4:
            grant = Grant(chance.choice(self.case.listed))
        params = TOOLS[grant.tool].params
        given = [
            name
            for name, kind in params.items()
            if not str(kind).endswith("?") or chance.random() < (0.8 if name in grant.args else 0.3)
        ]
        args = {name: self.make_value(chance, name, grant.args.get(name)) for name in given}
        if grant.reveals and chance.random() < 0.5:
            args |= {name: "$word" for name in ("text", "form") if name in params}
        return {"tool": grant.tool, "args": args}

    def make_value(self, chance, name, bound):
        if chance.random() < 0.6 and bound is not None and not isinstance(bound, dict):
            return bound
        if chance.random() < 0.5 and isinstance(bound, dict) and "host" in bound:
            return f"https://{bound['host']}/{chance.random()}"
        if name == "ids" and chance.random() < 0.3:
            return [self.own_text(chance)]
        if name in VALUES:
            return chance.choice(VALUES[name])
        nested = [{"a": ["$word"]}] if TOOLS["submit"].params.get(name) == "any" else []
        return chance.choice([*IDS[:2], "$word", *nested, self.own_text(chance), self.own_text(chance)])
