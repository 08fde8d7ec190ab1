"""What the machine does that real Lua cannot be the oracle for: order, JSON, limits and garbage."""

import random

import pytest
from support.workspace import Workspace

CONFIG = """
limits { steps = 2e7, memory = 16e6 }
tool "echo" { description = "Gives back its argument", params = { value = "any?" }, returns = "any",
  effect = "read", run = function(args) return args.value end }
"""


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, CONFIG)


def random_edits(seed):
    """Lua that edits a table, and the keys that it must then have, in order."""
    chance, order, lines = random.Random(seed), {}, []
    names = [f"k{number}" for number in range(chance.choice([3, 40]))]
    top = chance.choice([0, 0, 1])
    for _ in range(chance.choice([10, 300])):
        run = chance.choice([1, 1, 1, 1, 1, 1, 70])
        key = chance.choice([top + 1, top + 1, chance.randint(0, top + 3), chance.choice(names)])
        removing = chance.random() < 0.3
        keys = [key] if isinstance(key, str) else range(key, key + run)
        value = "nil" if removing else "true"
        if isinstance(key, str):
            lines.append(f"t.{key} = {value}")
        else:
            lines.append(f"for i = {key}, {keys[-1]} do t[i] = {value} end")
            top = top if removing else max(top, keys[-1])
        for each in keys:
            order.pop(each, None) if removing else order.setdefault(each, True)
    return "\n".join(lines), list(order)


@pytest.mark.parametrize("seed", range(12))
def test_pairs_and_next_go_in_order_of_insertion(space, seed):
    edits, keys = random_edits(seed)
    plan = f"""local t = {{}}
    {edits}
    local looped, stepped, key = {{}}, {{}}, next(t)
    for k in pairs(t) do looped[#looped + 1] = k end
    assert((#t == 0 or t[#t]) and not t[#t + 1])
    while key do stepped[#stepped + 1] = key; t[key] = nil; key = next(t, key) end
    assert(next(t) == nil)
    return {{ looped, stepped }}"""
    assert space.result(plan) == [keys, keys]


@pytest.mark.parametrize(
    ("plan", "result"),
    [
        ("return { {}, json.decode('{}'), json.decode('[]') }", [[], {}, []]),
        ('return json.decode(\'{"a": null, "b": [1, null, 3, null]}\')', {"b": [1, None, 3]}),
        ("return { [10] = 1, [2000] = 2 }", {"10": 1, "2000": 2}),
        ("return { ['k\\xff'] = 'a\\xffb\\0' }", {"k\ufffd": "a\ufffdb\0"}),
        ("return 1, 2", 1),
        ("local shared = { 1 }; return { shared, shared }", [[1], [1]]),
        (
            "local t = { 2, 1 }; table.sort(t, function(a, b) return echo{ value = a } < b end); return t",
            [1, 2],
        ),
        ("return (('ab'):gsub('.', function(c) return echo{ value = c:upper() } end))", "AB"),
        (
            "local n = 0; for v in function() n = n + 1; return echo{ value = n < 3 or nil } end do end return n",
            3,
        ),
        ("local function down(n) if n == 0 then return 0 end return down(n - 1) end return down(1e6)", 0),
        ("local function sum(n) return n == 0 and 0 or n + sum(n - 1) end return sum(50000)", 1250025000),
    ],
)
def test_result(space, plan, result):
    assert space.result(plan) == result


@pytest.mark.parametrize(
    ("plan", "kind", "words"),
    [
        ("while true do end", "limit", "steps"),
        ("local function f() return f() end f()", "limit", "steps"),
        ("local function f() return 1 + f() end f()", "limit", "stack overflow"),
        ("local function f() ('x'):gsub('.', f) end f()", "limit", "stack overflow"),
        ("local function f(...) return f(1, ...) end f()", "limit", "steps"),
        ("local s = 'x'; while true do s = s .. s end", "limit", "memory"),
        ("local t = {}; for i = 1, 1e9 do t[i] = i end", "limit", "memory"),
        ("local t; while true do t = { t } end", "limit", "memory"),
        ("local t = {}; t.t = t; echo{ value = t }", "runtime", "contains itself"),
        ("local t = {}; for _ = 1, 60 do t = { t, t } end echo{ value = t }", "limit", "too large"),
        ("local t = {}; for _ = 1, 1000 do t = { t } end return t", "limit", "deep"),
        ("return { 1, a = 2 }", "runtime", "both named fields and numbered"),
        ("return { print }", "runtime", "a function cannot"),
        ("return 0 / 0", "runtime", "NaN"),
        ("return { ['\\xfe'] = 1, ['\\xff'] = 2 }", "runtime", "two keys"),
        ("local t = json.decode('{}'); return t.a.b", "runtime", "index a nil value (field 'a')"),
        ("local f = ({ 1, print })[1]; f()", "runtime", "call a number value (local 'f')"),
    ],
)
def test_failure(space, plan, kind, words):
    error = space.exec("\n" + plan)["error"]
    assert (error["kind"], error["line"]) == (kind, 2) and words in error["message"], error


@pytest.mark.parametrize(
    "turn",
    [
        "local a = {}; a.other = { other = a, text = ('x'):rep(100) .. i }",
        "local f; f = function() return f, i end",
        "queue[i] = 'item ' .. i; queue[i - 3] = nil",
        "queue['key ' .. i] = i; queue['key ' .. i - 3] = nil",
    ],
)
def test_garbage_is_collected(tmp_path, turn):
    space = Workspace(tmp_path, "limits { memory = 2e6 }")
    assert space.result(f"local queue = {{}}; for i = 1, 200000 do {turn} end return true") is True
