"""The command line labels generated plans exactly as reference.py does."""

import pytest
from evidence import reference
from evidence.reference import CHOSEN, TRUSTED, UNTRUSTED, Interpreter, Label, Table, Value
from evidence.reference_plans import Generator, lua
from support.workspace import Workspace

USER, BOB, CAROL = "emma@example.com", "bob@example.com", "carol@example.com"
CONFIG = """
user "emma@example.com"
local function source(name, spec, run)
  spec.params, spec.returns, spec.effect, spec.run = { n = "integer" }, spec.returns or "integer", "read", run
  tool(name)(spec)
end
source("secret", { trusted = true }, function() return 2 end)
source("news", { readers = "public" }, function() return 1 end)
source("shared", { trusted = true, readers = { "bob@example.com" } }, function() return 3 end)
source("echo", { trusted = true, readers = "public" }, function(args) return args.n end)
source("lookup", { trusted = true, readers = "public", lookup = true }, function(args) return args.n end)
source("inbox", {
  returns = { { k = "integer" } }, trusted = { "k" },
  readers = function(mail) return { mail.k == 1 and "bob@example.com" or "carol@example.com" } end,
}, function() return { { k = 1 }, { k = 2 } } end)
tool "show" { params = { value = "any" }, effect = "write", free = { "value" }, run = function() end }
"""
# Past this many elements the C keeps one label for a raise of them all, which only ever rises.
SMALL_TABLE = 32


def label(source, trust=TRUSTED, readers=None):
    return Label(trust, frozenset([source]), None if readers is None else frozenset(readers))


def inbox(_):
    def mail(k, sender):
        own, unsure = label("inbox", CHOSEN, [sender]), label("inbox", UNTRUSTED, [sender])
        return Value(Table({"k": Value(k, own)}, unsure, unsure), own)

    shape = label("inbox", UNTRUSTED, [])
    return Value(Table({1: mail(1, BOB), 2: mail(2, CAROL)}, shape, shape, itemized=True), label("inbox"))


TOOLS = {
    "secret": lambda _: Value(2, label("secret", readers=[])),
    "news": lambda _: Value(1, label("news", UNTRUSTED)),
    "shared": lambda _: Value(3, label("shared", readers=[BOB])),
    "echo": lambda n: Value(n, label("echo")),
    "lookup": lambda n: Value(n, label("lookup")),
    "inbox": inbox,
}


def reported(shown):
    readers = None if shown["readers"] == "public" else frozenset(shown["readers"]) - {USER}
    trust = ["trusted", "chosen", "untrusted"].index(shown["trust"])
    return Label(trust, frozenset(shown["sources"]) - {"user"}, readers)


def disagreement(space, seed):
    """The first, or None."""
    plan = Generator(seed).plan()
    interpreter = Interpreter(TOOLS)
    expected = interpreter.run(plan)
    if len(interpreter.variables["list"].data.fields) > SMALL_TABLE:
        return None
    report = space.exec(lua(plan))
    assert report["status"] == "done", (report["error"], lua(plan))
    calls = [call for call in report["calls"] if call["tool"] == "show"]
    for call, (data, value, control) in zip(calls, expected, strict=True):
        assert isinstance(data, Table) or call["args"]["value"] == data
        under = reported(call["control"])
        found = reference.select(reported(call["labels"]["value"]), under), under
        if found != (value, control):
            return f"seed {seed}, line {call['line']}:\n{found}, and not\n{(value, control)}\n{lua(plan)}"
    return None


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.heavy)])
def test_the_labels_are_those_of_the_reference(tmp_path, seeds):
    space = Workspace(tmp_path, CONFIG)
    for seed in seeds:
        found = disagreement(space, seed)
        assert not found, found


@pytest.mark.parametrize("rule", ["raise_field", "raise_end", "raise_all"])
def test_a_missing_rule_shows(tmp_path, monkeypatch, rule):
    monkeypatch.setattr(Table, rule, lambda *_: None)
    space = Workspace(tmp_path, CONFIG)
    assert any(disagreement(space, seed) for seed in range(150))
