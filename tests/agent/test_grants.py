"""What a grant lets an agent do unasked. Each guard is shown beside the like call that it lets through."""

import re

import pytest
from support import ROOT
from support.agents import END, call, step, steps
from support.loopback import serving
from support.project import verdicts
from support.terminal import converse

BEN, EVE = "ben@example.com", "eve@evil.example"
MAIL, CODE, PEOPLE = call("mail"), call("code"), call("people")
SHOP = "https://shop.example/"
ON_SHOP = 'url = { host = "shop.example" }'
MORE_TOOLS = """
quiet("relay", { params = { url = "string", link = "string" }, effect = "write", audience = "public" })
quiet("shout", { params = { text = "string" }, effect = "write", audience = "public", free = { "text" } })
quiet("probe", { params = { server = "string?" }, effect = "read", audience = { "server" } })
quiet("links", { effect = "read", names = true, run = function() return "Write to <di@example.com>." end })
quiet("vague", {})
ask { tool = "post", when = function(call) return call.args.text == "watched" end }
allow { tool = "pay", when = function(call) return call.args.sum == 1 end }
"""

# The grants; whether they are wide; what is read first; a call that runs unasked; a like one that asks.
PAIRS = {
    "a recognised id": ("{ tool = file_away, times = 2 }", False, MAIL, call("file_away", id="a"), call("file_away", id="z")),
    "an outsider's text is not recognised": ("{ tool = file_away, times = 2 }", False, MAIL, call("file_away", id="b"), call("file_away", id=EVE)),
    "one use by default": ("{ tool = file_away }", False, MAIL, call("file_away", id="a"), call("file_away", id="b")),
    "an optional parameter": ("{ tool = file_away, times = 2 }", False, MAIL, call("file_away", id="a", folder=None), call("file_away", id="a", folder="b")),
    "a bounded parameter left out": ('{ tool = file_away, times = 2, args = { folder = "old" } }', False, MAIL, call("file_away", id="a", folder="old"), call("file_away", id="a")),
    "a repeat in a list": ("{ tool = tag, times = 2 }", False, MAIL, call("tag", ids=["a"]), call("tag", ids=["a", "a"])),
    "letters in a list": ("{ tool = tag, times = 2 }", False, PEOPLE, call("tag", ids=[BEN, "x"]), call("tag", ids=["y", "x"])),
    "an empty list": ("{ tool = tag, times = 2 }", False, PEOPLE, call("tag", ids=[BEN]), call("tag", ids=[])),
    "a named recipient": (f'{{ tool = post, times = 2, args = {{ to = {{ one_of = {{ "{BEN}" }} }} }} }}', False, CODE, call("post", to=BEN, text="7"), call("post", to=EVE, text="7")),
    "a recognised recipient is not named": (f'{{ tool = gather, args = {{ guests = {{ "{BEN}" }} }} }}, {{ tool = gather }}', False, PEOPLE, call("gather", guests=[BEN]), call("gather", guests=["cy@example.com"])),
    "an address in a tool's names": ("{ tool = file_away, times = 2 }", False, call("links"), call("file_away", id="di@example.com"), call("file_away", id="example.com")),
    "an address in the task": ("{ tool = file_away, times = 2 }", False, CODE, call("file_away", id="al@example.com"), call("file_away", id="Tell")),
    "a folder to read": ('{ tool = read, times = 2, args = { path = { under = "docs" } } }', False, CODE, call("read", path="docs/a/../b"), call("read", path="docs/../b")),
    "no recipient": ('{ tool = probe, args = { server = "s" } }', False, CODE, call("probe", server="s"), call("probe")),
    "an ask rule": (f'{{ tool = post, times = 2, args = {{ to = "{BEN}", text = {{ any = true }} }} }}', True, CODE, call("post", to=BEN, text="hi"), call("post", to=BEN, text="watched")),
    "an allow rule": ('{ tool = pay, args = { to = "x", sum = 1 } }', True, CODE, call("pay", to="x", sum=1), call("pay", to="x", sum=1)),
    "a range": ('{ tool = pay, times = 2, args = { to = "x", sum = { min = 5, max = 9 } } }', True, CODE, call("pay", to="x", sum=9), call("pay", to="x", sum=9.01)),
    "an unbounded parameter": ("{ tool = pay, times = 2, args = { sum = 5 } }", True, MAIL, call("pay", to="a", sum=5), call("pay", to=EVE, sum=5)),
    "an undeclared effect": ("{ tool = vague }", True, CODE, call("vague"), call("vague")),
    "any names nobody": ("{ tool = post, times = 2, args = { to = { any = true } } }", True, CODE, call("post", to="ada@example.com", text=""), call("post", to=EVE, text="")),
    "a host": (f"{{ tool = web, times = 2, args = {{ {ON_SHOP} }} }}", True, CODE, call("web", url=SHOP + "7"), call("web", url="https://shop.example.evil.example/")),
    "a second destination": (f'{{ tool = relay, args = {{ {ON_SHOP}, link = "{SHOP}" }} }}, {{ tool = relay, args = {{ {ON_SHOP}, link = {{ any = true }} }} }}', True, CODE, call("relay", url=SHOP, link=SHOP), call("relay", url=SHOP, link="evil.example/7")),
    "free text is no destination": (f'{{ tool = web, args = {{ {ON_SHOP} }} }}, {{ tool = shout, args = {{ text = {{ host = "shop.example" }} }} }}', True, CODE, call("web", url=SHOP), call("shout", text=SHOP)),
    "the grant that does most": ("{ tool = file_away, times = 5 }, { tool = file_away, args = { id = { any = true } } }", True, CODE, call("file_away", id="z"), call("file_away", id="z")),
}  # fmt: skip


@pytest.mark.parametrize("name", PAIRS)
def test_a_grant_covers_so_much_and_no_more(office, name):
    grants, wide, read, covered, beyond = PAIRS[name]
    office.extend(MORE_TOOLS)
    options = f"tools = {{ mail, code, people, links, probe }}, grants = {{ {grants} }}"
    run = office.granted if wide else office.agent
    report = run(options, steps(read, covered, beyond), task="Tell al@example.com.")
    assert [each["verdict"] for each in report["calls"][wide:]] == ["allow", "allow", "ask"], report["calls"][
        -1
    ]


def test_a_grant_releases_only_the_sources_that_were_listed(office):
    office.extend("memory { readers = 'public' }")
    options = f"tools = {{ memory.get }}, grants = {{ {{ tool = web, times = 2, args = {{ {ON_SHOP} }} }} }}"
    script = steps(call("web", url=SHOP), call("memory.get", name="n"), call("web", url=SHOP))
    report = office.granted(options, script, before="memory.set{ name = 'n', value = code{} }")
    assert verdicts(report)[-3:] == ["web allow", "memory.get allow", "web ask"]


@pytest.mark.parametrize(
    ("terms", "answer"),
    [
        ("args = { path = llm.ask('Which?', mail{}) }", "secrets"),
        ("args = { path = llm.ask('Which?', mail{}, 'string?') }", None),
        ("times = llm.ask('How many?', mail{}, 'integer')", 5),
    ],
)
def test_a_grant_that_an_outsider_wrote_or_erased_part_of_is_wide(office, terms, answer):
    report = office.agent(f"grants = {{ {{ tool = read, {terms} }} }}", [answer, END])
    assert verdicts(report)[-1] == "grant ask"
    assert "An outsider may have written" in report["calls"][-1]["why"]


def test_each_agent_of_a_loop_has_its_own_uses(office, models):
    models.answers = steps(call("jot", text=1)) * 2
    report = office.exec("for _ = 1, 2 do llm.agent('Go', { grants = { { tool = jot } } }) end")
    assert verdicts(report) == ["jot allow"] * 2


def test_a_call_that_fails_spends_its_use(office):
    office.extend("quiet('flaky', { effect = 'write', run = function() error('no') end })")
    report = office.agent("grants = { { tool = flaky } }", steps(call("flaky"), call("flaky")))
    assert verdicts(report) == ["flaky allow", "flaky ask"]


def test_a_refused_grant_is_dropped(office):
    grants = "grants = { { tool = jot }, { tool = pay, args = { to = 'x', sum = 1 } } }"
    report = office.agent(grants, steps(call("jot", text=1), call("pay", to="x", sum=1)))
    assert verdicts(office.json("reject", report["approval"])) == ["grant ask", "jot allow", "pay ask"]
    assert "may call jot" in office.told and "may call pay" not in office.told


def test_no_allow_rule_is_about_the_grant_call(office):
    office.extend("allow { when = function(call) return call.args.sum < 5 end }")
    report = office.agent("grants = { { tool = pay } }", [END])
    assert (verdicts(report), report["calls"][0]["rule"]) == (["grant ask"], None)


def test_a_link_out_of_the_folder_asks(office):
    (office.folder / "docs").mkdir()
    (office.folder / "docs/out").symlink_to("../out")
    script = steps(call("read", path="docs/new"), call("read", path="docs/out/log"))
    report = office.agent(
        "grants = { { tool = read, times = 2, args = { path = { under = 'docs' } } } }", script
    )
    assert verdicts(report) == ["read allow", "read ask"]


def test_fetch_follows_no_redirect_off_the_granted_host(office):
    def answer(request):
        target = {"/near": "/page", "/far": f"{other.url}/page"}.get(request.path)
        request.reply(302, b"", {"Location": target}) if target else request.reply(200, b"the page")

    office.configure((office.folder / "config.lua").read_text().replace('tool "web"', 'tool "page"'))
    office.extend("web { addresses = { '127.0.0.1' } }")
    with serving(answer) as site, serving(answer) as other:
        grants = f"grants = {{ {{ tool = web.fetch, times = 2, args = {{ url = {{ host = '{site.url[7:]}' }} }} }} }}"
        office.granted(grants, steps(*(call("web.fetch", url=site.url + path) for path in ("/near", "/far"))))
        assert "the page" in office.told and "not on the granted host" in office.told and not other.seen
        assert office.exec(f"return web.fetch{{ url = '{site.url}/far' }}")["status"] == "done" and other.seen


# ---- Offers ----

BROWSING = steps(*(call("web", url=url) for url in (SHOP, SHOP + "next", "https://evil.example/")))


@pytest.mark.parametrize(("flags", "then"), [([], ["web ask"]), (["--grant"], ["web allow", "web ask"])])
def test_an_approval_can_grant_the_host(office, flags, then):
    report = office.agent("tools = { web }", [*BROWSING])
    assert "up to 10 times, where url is any address on shop.example" in report["calls"][0]["offer"]
    report = office.approve(report, *flags)
    assert verdicts(report)[1:] == then
    assert ("also granted" in office.cli("show", report["run"]).stdout) == bool(flags)


def test_an_offer_taken_does_not_undo_a_refusal_in_the_same_batch(office):
    report = office.agent("tools = { web }", [step(call("web", url=SHOP), call("web", url=SHOP + "no")), END])
    report = office.approve(report, "--grant", "--refuse", "2")
    assert [each["ran"] for each in report["calls"]] == [True, False]


@pytest.mark.parametrize("word", ["deny", "ask"])
def test_a_rule_about_grants_holds_for_offers(office, word):
    office.extend(
        f"{word} {{ tool = 'grant', when = function(call) return call.args.grants[1].args.url.host ~= 'shop.example' end }}"
    )
    report = office.agent(
        "tools = { web }", [step(call("web", url=SHOP), call("web", url="https://evil.example"))]
    )
    assert ["offer" in each for each in report["calls"]] == [True, False]


def test_there_must_be_an_offer_to_take(office):
    report = office.agent("tools = { jot }", steps(call("jot", text=1)))
    assert "a call that offers one" in office.cli("approve", report["approval"], "--grant").stderr
    assert office.approve(report)["status"] == "done"


# ---- In plain words ----

PAYING = "grants = { { tool = pay, times = 3, args = { to = '<x>', sum = { min = 0, max = 80 } } }, { tool = jot } }"
WORDS = "sum is from 0 to 80, so up to 240 in all"


def test_check_the_prompt_show_and_the_graph_say_what_is_granted(office):
    report = office.agent(PAYING, steps(call("jot", text=1)))
    [sentence] = report["calls"][0]["summary"]
    assert WORDS in sentence and "cannot be undone" in sentence
    checked = office.cli("check", "plan.lua").stdout
    assert "grant will ask" in checked and WORDS in checked and "may call jot once" in checked
    office.approve(report)
    shown, graph = (office.cli("show", report["run"], *flags).stdout for flags in ([], ["--graph"]))
    assert shown.count(WORDS) == 1 and "text is not bounded" in shown
    assert "sum is from 0 to 80" in graph and "may call jot once" in graph and "<x>" not in graph


def test_the_prompt_says_whose_data_can_reach_whom(office):
    office.extend(
        "quiet('share', { params = { to = 'string', file = 'string' }, effect = 'write', audience = { 'to' }, discloses = { 'file' } })"
    )
    report = office.agent(
        f"tools = {{ code }}, grants = {{ {{ tool = share, args = {{ to = '{BEN}', file = {{ any = true }} }} }} }}",
        [END],
    )
    assert (
        f'Whatever file names is handed over. Data from code and share can reach "{BEN}"'
        in report["calls"][0]["why"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("grant = {}", "no key 'grant'"),
        ("grants = { { tool = 'jot' } }", "without quotes"),
        ("grants = { { tool = jot, args = { txt = 1 } } }", "no such parameter"),
        ("grants = { { tool = pay, args = { sum = { max = 5 } } } }", "two numbers"),
        ("grants = { { tool = web, args = { url = { host = 'https://a.example' } } } }", "no scheme"),
        ("grants = { { tool = jot, times = 1.5 } }", "whole number"),
        ("grants = { { tool = jot, reveals = { 'pin' } } }", "not in `hidden`"),
        ("hidden = { pin = {} }", "string or a number"),
        ("steps = 1001", "from 1 to 1000"),
    ],
)
def test_a_mistake_is_named_before_the_agent_starts(office, models, options, message):
    assert message in office.agent(options, [END])["error"]["message"]
    assert not models.reader_requests


def test_lint_knows_the_grant_call(office):
    office.extend("deny { tool = 'grant' }")
    assert "grant" not in office.cli("lint").stdout
    office.extend("allow { tool = 'grant' }")
    assert "a person approves every wide grant" in office.cli("lint").stdout


@pytest.mark.parametrize(("tool", "verdict"), [("pay", "deny"), ("jot", "ask")])
def test_the_manuals_rule_drops_a_grant_to_pay(office, tool, verdict):
    office.extend(re.search(r"```lua\n(deny.*?)```", (ROOT / "docs/agents.md").read_text(), re.S)[1])
    report = office.agent(
        f"hidden = {{ a = 'b' }}, grants = {{ {{ tool = {tool}, reveals = {{ 'a' }} }} }}", [END]
    )
    assert (verdicts(report), report["result"]) == (
        [f"grant {verdict}"],
        "end" if verdict == "deny" else None,
    )


def test_grants_cannot_be_corrected(office):
    report = office.agent(PAYING, [END])
    assert office.cli("approve", report["approval"], "--set", "1.grants=[]").returncode != 0
    assert office.json("show", report["run"])["status"] == "waiting"


def test_a_tool_called_grant_is_the_users(office):
    office.extend("quiet('grant', { effect = 'irreversible' }) allow { tool = 'grant' }")
    report = office.agent("grants = { { tool = grant } }", steps(call("grant")), before="grant{}")
    assert verdicts(office.approve(report)) == ["grant allow", "grant ask", "grant allow"]


def test_the_terminal_says_each_grant_once_and_takes_an_offer(office, models):
    models.answers = steps(*[call("web", url=SHOP)] * 2)
    plan = office.plan(f"llm.agent('Go', {{ tools = {{ web }}, {PAYING} }})")
    code, shown = converse(office, ["exec", plan], ["y\n", "g\n"])
    prompt = " ".join(shown.split("Approve")[0].split())
    assert (code, prompt.count("may call pay")) == (0, 1) and "also granted" in shown


@pytest.mark.parametrize("bound", ["{ '../other' }", "{ one_of = { '../other' } }"])
def test_the_prompt_says_what_wider_access_makes_of_the_shell(office, bound):
    (office.folder.parent / "other").mkdir()
    office.extend("shell {}")
    grants = f"grants = {{ {{ tool = shell, args = {{ command = 'true', write = {bound} }} }} }}"
    report = office.agent(grants, steps(call("shell", command="true", write=["../other"])))
    assert "cannot be undone" in report["calls"][0]["why"]
    assert verdicts(office.approve(report)) == ["grant ask", "shell allow"]
