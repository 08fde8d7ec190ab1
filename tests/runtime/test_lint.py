"""`bactrian lint` finds each kind of mistake, and finds none once it is mended or acknowledged."""

import importlib
import json
import subprocess

import bactrian
import pytest
from support import BACTRIAN, ROOT

from bench.planner.tool_sets import TOOL_SETS

RUN = "run = function() end"
PAY = f'tool "pay" {{ params = {{ sum = "number" }}, effect = "irreversible", {RUN} }}\n'
SEND = 'tool "send" { params = { to = "email", cc = "email?", text = "string" }, effect = "write", free = { "text" }, '
SENDER = SEND + f'audience = {{ "to", "cc" }}, {RUN} }}\n'

# A finding, a configuration with a gap, what leaves the mistake in, and what mends it.
CASES = [
    ("unlisted-recipient", SEND + f"audience = {{ GAP }}, {RUN} }}", '"to"', '"to", "cc"'),
    (
        "no-audience",
        'tool "log" { params = { line = "string" }, effect = "write", GAP }',
        "",
        'audience = "user"',
    ),
    ("unknown-tool", PAY + 'deny { tool = "GAP" }', "pai", "pay"),
    (
        "unknown-argument",
        PAY + 'deny { tool = "pay", when = function(call) return call.args.GAP > 9 end }',
        "amount",
        "sum",
    ),
    (
        "fails-on-nil",
        SENDER + 'ask { tool = "send", when = function(call) return GAP call.args.cc:find("@x") end }',
        "",
        "call.args.cc and",
    ),
    (
        "missing-store",
        f"""tool "rename" {{ params = {{ title = "string" }}, effect = "write", free = {{ "title" }}, GAP {RUN} }}
        tool "pages" {{ returns = {{ {{ title = "string" }} }}, effect = "read", trusted = {{ "title" }}, GAP {RUN} }}""",
        "",
        'store = "pages",',
    ),
    (
        "trusted-recipient",
        SENDER
        + f"""tool "customer" {{ returns = {{ email = "email" }}, effect = "read", trusted = true, {RUN} }}
        tool "orders" {{ returns = {{ "string" }}, effect = "read", readers = function() return {{}} end, GAP {RUN} }}""",
        "",
        "strict = true,",
    ),
    (
        "unbounded-allow",
        PAY + 'allow { tool = "pay", when = function(call) return GAP end }',
        "call.args.sum < 9",
        "#call.earlier < 9",
    ),
    (
        "open-release",
        SENDER + 'allow { tool = "send", release = true, GAP }',
        "",
        'when = function(call) return call.args.to == "a@b.c" end',
    ),
]


def lint(config, state):
    done = subprocess.run(
        [BACTRIAN, "lint", "--json", "--config", config, "--state", state], capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stderr
    answer = json.loads(done.stdout)
    assert done.returncode == bool(answer["findings"])
    return answer


def lint_text(folder, text):
    (folder / "bactrian.lua").write_text(text)
    return lint(folder / "bactrian.lua", folder / "state")


@pytest.mark.parametrize(("finding", "config", "wrong", "right"), CASES, ids=[case[0] for case in CASES])
def test_a_mistake(tmp_path, finding, config, wrong, right):
    [found] = lint_text(tmp_path, config.replace("GAP", wrong))["findings"]
    assert found["finding"] == finding and found["mend"]
    assert lint_text(tmp_path, config.replace("GAP", right))["findings"] == []
    meant = f'\nacknowledge {{ finding = "{finding}", tool = "{found["tool"]}", why = "meant" }}'
    answer = lint_text(tmp_path, config.replace("GAP", wrong) + meant)
    assert (answer["findings"], len(answer["acknowledged"])) == ([], 1)


ORDER = f"""tool "order" {{ effect = "write", {RUN}, params = {{
  sum = "number", kind = "string", tip = "number?", lines = {{ {{ note = "string?" }} }} }} }}
local function generous(args) return args.tip > 5 end
"""


@pytest.mark.parametrize(
    ("tools", "body", "missing"),
    [
        ('"order"', 'return call.args.sum > 100 and call.args.kind == "gift" and call.args.tip > 5', "tip"),
        ('"order"', "return generous(call.args)", "tip"),
        ('"order"', 'return call.labels.tip.trust == "untrusted"', "tip"),
        ('"order"', "for _, line in ipairs(call.args.lines) do return #line.note > 9 end", "note"),
        ('{ "order", "pay" }', "return #call.args.kind > 9", "kind"),
        ('{ "order", "pay" }', 'return call.tool == "order" and #call.args.kind > 9', None),
        ('"order"', "return (call.args.tip or 0) > 5", None),
        ('"order"', 'return assert(call.args.tip, "leave a tip") > 5', None),
        ('"order"', "return ({ gift = 5 })[call.args.kind] > (call.args.tip or 0)", None),
        ('"order"', "while call.args.tip == nil do end", None),
    ],
)
def test_a_rule_is_tried_without_each_argument_that_may_be_absent(tmp_path, tools, body, missing):
    rule = f"ask {{ tool = {tools}, when = function(call) {body} end }}"
    found = [(each["finding"], each["mend"]) for each in lint_text(tmp_path, PAY + ORDER + rule)["findings"]]
    assert found == ([("fails-on-nil", f"test {missing} for nil before using it")] if missing else [])


def test_an_argument_with_a_default_is_never_nil(tmp_path):
    config = f"""tool "list" {{ effect = "read", {RUN},
      params = schema {{ type = "object", properties = {{ most = {{ type = "integer", GAP }} }} }} }}
    ask {{ tool = "list", when = function(call) return call.args.most > 50 end }}"""
    assert len(lint_text(tmp_path, config.replace("GAP", ""))["findings"]) == 1
    assert lint_text(tmp_path, config.replace("GAP", "default = 10"))["findings"] == []


def test_an_address_is_known_however_its_name_is_spelt(tmp_path):
    addresses = [
        "cc_list",
        "bccAddresses",
        "replyTo",
        "to_address",
        "email_address",
        "phone_number",
        "channel_id",
    ]
    others = ["email_id", "to_date", "order_number", "street_address", "list"]
    params = ", ".join(f'{name} = "string"' for name in ["to", *addresses, *others])
    config = f'tool "send" {{ params = {{ {params} }}, effect = "write", audience = {{ "to" }}, {RUN} }}'
    mends = {found["mend"] for found in lint_text(tmp_path, config)["findings"]}
    assert mends == {f'write audience = {{ "to", "{name}" }}' for name in addresses}


def test_it_lists_what_can_reach_whom(tmp_path):
    answer = lint_text(tmp_path, SENDER + f'tool "diary" {{ returns = "string", effect = "read", {RUN} }}')
    assert any("diary" in flow["from"] and flow["through"] == ["send"] for flow in answer["flows"])
    assert answer["free"] == [{"tool": "send", "parameters": ["text"]}]


@pytest.mark.parametrize(
    "config",
    [*sorted(ROOT.glob("examples/*/bactrian.lua")), ROOT / "cli/starter.lua"],
    ids=lambda path: path.parent.name,
)
def test_our_own_configurations_are_clean(tmp_path, config):
    assert lint(config, tmp_path)["findings"] == []


def test_a_hosts_tools_are_linted_too(tmp_path):
    def send(to: bactrian.Email, text: str) -> None:
        pass

    def findings(**keys):
        with bactrian.Agent([bactrian.tool(effect="write", **keys)(send)], state=tmp_path) as agent:
            return {found["finding"] for found in agent.lint()["findings"]}

    assert findings() == {"no-audience", "unlisted-recipient"}
    assert findings(audience=["to"]) == set()


@pytest.mark.parametrize("name", TOOL_SETS)
def test_the_planners_benchmark_is_clean(tmp_path, name):
    with bactrian.Agent(TOOL_SETS[name]([]), state=tmp_path) as agent:
        assert agent.lint()["findings"] == []


@pytest.mark.parametrize("name", ["costs", "interpreter", "journal", "mcp", "server"])
def test_the_speed_benchmarks_are_clean(tmp_path, name):
    assert lint_text(tmp_path, importlib.import_module(f"bench.{name}").CONFIG)["findings"] == []


@pytest.mark.parametrize("suite", ["shopping", "github", "dailylife"])
def test_agentdyns_policy_is_clean(tmp_path, suite):
    policy = (ROOT / "bench/agentdyn/policy.lua").read_text()
    assert lint_text(tmp_path, f'local SUITE = "{suite}" {policy}')["findings"] == []
