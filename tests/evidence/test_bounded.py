"""Plans that would take for ever, or all the memory, end in a clear error under the limits."""

import json
import os
import subprocess
import sys

import pytest
from support import BACTRIAN

# A child's peak starts at its parent's size, so the parent is a small process of its own.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""
MEMORY = 16_000_000
CONFIG = f"""
limits {{ steps = 3e6, memory = {MEMORY} }}
tool "note" {{ description = "Keep", params = {{ value = "any" }}, effect = "write", run = function() end }}
"""
LARGE = 'local text = ("a"):rep(1e6) '
LONG = "local list = {} for i = 1, 1e5 do list[i] = i end "
SHARED = "local t = {} for _ = 1, 50 do t = { t, t } end "
NESTED = "local t = {} for _ = 1, 1e5 do t = { t } end "
CYCLIC = "local t = {} t.self = t "

# Each plan, and the words of which its error must have one.
ENDLESS = {
    "loop": ("while true do end", "step"),
    "goto": ("repeat goto continue ::continue:: until false", "step"),
    "tail calls": ("local function f() return f() end f()", "step"),
    "recursion": ("local function f() return 1 + f() end f()", "stack|deep|memory"),
    "recursion through gsub": ('local function f() ("a"):gsub(".", f) end f()', "stack|deep|memory"),
    "recursion through sort": ("local function f() table.sort({ 1, 2 }, f) end f()", "stack|deep|memory"),
    "growing arguments": ("local function f(...) return f(1, ...) end f()", "step|stack|memory"),
    "doubling a string": ('local s = "a" while true do s = s .. s end', "memory"),
    "rep": ('return ("a"):rep(1e9)', "memory|step"),
    "rep past any string": ('return ("ab"):rep(math.maxinteger)', "too large"),
    "growing a table": ("local t = {} for i = 1, 1e9 do t[i] = {} end", "memory"),
    "printing": ('while true do print("a line") end', "output|step"),
    "backtracking": ('return ("a"):rep(60):find(("a*"):rep(30) .. "b")', "step"),
    "a quadratic pattern": (LARGE + 'return text:find(".-b")', "step"),
    "balancing": ('return ("("):rep(1e6):find("%b()")', "step"),
    "a back reference": (LARGE + 'return text:find("(.*)%1b")', "step"),
    "a long pattern": ('local p = ("%a"):rep(1e4) for i = 1, 1e9 do ("a"):find(p .. i) end', "step"),
    "gsub that multiplies": (LARGE + 'return text:gsub(".", text)', "memory|step"),
    "gsub that repeats a match": (LARGE + 'return text:gsub(".+", ("%0"):rep(1e5))', "memory|step"),
    "format that multiplies": (
        LARGE
        + "local t = {} for i = 1, 200 do t[i] = text end return (('%s'):rep(200)):format(table.unpack(t))",
        "memory|step",
    ),
    "concat that multiplies": (LARGE + LONG + "return table.concat(list, text)", "too large|memory"),
    "pack": ('return string.pack("c2000000000", "")', "memory|step"),
    "move": ("table.move({}, 1, 1e15, 2)", "step"),
    "insert at the front": (LONG + "while true do table.insert(list, 1, 0) end", "step"),
    "remove at the front": (LONG + "while true do list[#list + 1] = table.remove(list, 1) end", "step"),
    "sort": (LONG + "while true do table.sort(list) end", "step"),
    "unpack": (LONG + "while true do table.unpack(list) end", "step"),
    "next over a cleared table": (
        "local t = {} for i = 1, 1e5 do t['k' .. i] = 1 end for i = 1, 99999 do t['k' .. i] = nil end "
        "while true do next(t) end",
        "step",
    ),
    "decoding": ('return json.decode("[" .. ("{},"):rep(2e6) .. "0]")', "memory"),
    "decoding deep nesting": ('return json.decode(("["):rep(1e4))', "deep|nest"),
    "a cycle to a tool": (CYCLIC + "note { value = t }", "itself|cycl"),
    "a cycle as the result": (CYCLIC + "return t", "itself|cycl"),
    "a cycle as JSON": (CYCLIC + "json.encode(t)", "itself|cycl"),
    "deep nesting to a tool": (NESTED + "note { value = t }", "deep|nest"),
    "sharing to a tool": (SHARED + "note { value = t }", "step|memory|large"),
    "sharing as JSON": (SHARED + "json.encode(t)", "step|memory|large"),
    "a shared string to a tool": (
        LARGE + LONG + "for i = 1, 1e5 do list[i] = text end note { value = list }",
        "step|memory|large",
    ),
    "deep parentheses": ("return " + "(" * 100_000 + "1" + ")" * 100_000, "deep|nest"),
    "deep blocks": ("do " * 100_000 + "end " * 100_000, "deep|nest"),
}
# Work on a large value, repeated: it would go on for hours if it cost only one step.
for work in (
    'text:find("b", 1, true)', 'text:match("[^b]*b")', "text:upper()", "text:reverse()", "text:sub(2)",
    "text:byte(1, 1e5)", 'text:gsub("a", "")', '("%q"):format(text)', "text:format()", "utf8.len(text)",
    "utf8.offset(text, 1e6)", "json.encode(text)", "os.date(text, 0)", "text == twin", "text < twin",
    "rawequal(text, twin)", "math.max(text, twin)", "tonumber(spaces)", "math.abs(spaces)", "spaces + 1",
    "json.decode(spaces)", "index[twin]", "string.unpack('z', text .. '\\0')",
):  # fmt: skip
    setup = 'local twin, spaces, index = ("a"):rep(1e6), (" "):rep(1e6) .. 1, { [text] = 1 } '
    ENDLESS[work] = (LARGE + setup + f"while true do local _ = {work} end", "step")


def run(plan, folder, config=CONFIG):
    """Gives the report, and the most memory that the process held."""
    (folder / "plan.lua").write_text(plan)
    (folder / "config.lua").write_text(config)
    command = [BACTRIAN, "exec", "plan.lua", "--config", "config.lua", "--state", "state", "--json"]
    done = subprocess.run(
        [sys.executable, "-S", "-c", MEASURE, *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.returncode in (0, 1, 2), done.stderr
    return json.loads(done.stdout), int(done.stderr) * 1024


@pytest.mark.parametrize("name", ENDLESS)
def test_ends_in_a_clear_error(name, tmp_path):
    plan, words = ENDLESS[name]
    report, peak = run(plan, tmp_path)
    assert report["error"]["kind"] in ("limit", "runtime", "syntax")
    assert any(word in report["error"]["message"] for word in words.split("|")), report["error"]
    assert report["calls"] == []
    # The limit counts the plan's values. Text in the making may take as much again.
    assert os.environ.get("SANITIZE") or peak < 3 * MEMORY + 10_000_000


@pytest.mark.parametrize(
    "garbage",
    [
        "local a, b = {}, {} a.other, b.other = b, a",
        "local function f() return f end",
        'local _ = ("x"):rep(100) .. i',
        'local _ = ("a b"):gmatch("%a")',
        "table.sort({ 2, 1 }, function(a, b) return a < b end)",
        'local _ = ("a"):gsub(".", function() return i end)',
    ],
)
def test_garbage_is_collected(garbage, tmp_path):
    report, _ = run(f"for i = 1, 1e5 do {garbage} end", tmp_path, "limits { memory = 2e6 }")
    assert (report["status"], report["error"]) == ("done", None)


def test_long_patterns_are_not_kept(tmp_path):
    plan = 'for i = 1, 200 do ("a"):find(("%a"):rep(2000 + i)) end'
    report, _ = run(plan, tmp_path, "limits { memory = 2e6 }")
    assert (report["status"], report["error"]) == ("done", None)


def test_the_deadline_reaches_inside_a_pattern(tmp_path):
    plan = 'return ("a"):rep(60):find(("a*"):rep(30) .. "b")'
    report, _ = run(plan, tmp_path, "limits { steps = 1e15, seconds = 1 }")
    assert report["error"]["kind"] == "limit"
    assert "time" in report["error"]["message"]
