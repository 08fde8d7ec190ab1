"""Grants for a guarded agent: the configuration's, and the planner's."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import BACTRIAN, ROOT
from tests.support.looping import Loop
from tests.support.provider import Provider, Turn, call
from tests.support.server import NotServing

ARCHIVE = 'grants { { tool = "archive", times = 2, args = { id = { recognised = true } } } }'
TO_BOB = {"tool": "send", "times": 1, "args": {"to": "bob@example.com"}}


@pytest.fixture
def planner():
    with Provider() as started:
        started.setting = f'planner {{ model = "openai:scripted", url = "{started.url}/v1" }}'
        started.grant = lambda *grants: started.say(Turn(json.dumps({"grants": grants})))
        yield started


def test_a_configured_grant_covers_its_uses_and_no_more(guard, provider):
    agent = Loop(guard(ARCHIVE).url)
    provider.say(call("inbox"), call("archive", id="invented"), *[call("archive", id="m1")] * 3)
    assert "Not run yet" in agent.ask("Tidy up.")
    assert agent.did("archive") == [{"id": "m1"}] * 2


def test_calls_side_by_side_cannot_overspend(guard, provider):
    guarded = guard(ARCHIVE)
    provider.say(call("inbox"))
    Loop(guarded.url, session="one").ask("Tidy up.")
    provider.script = lambda heard: call("archive", id="m1") if heard[-1].role == "user" else Turn("Stopped.")
    agents = [Loop(guarded.url, session="one") for _ in range(12)]
    with ThreadPoolExecutor(len(agents)) as pool:
        list(pool.map(lambda agent: agent.ask("Archive."), agents))
    assert sum(len(agent.did("archive")) for agent in agents) == 2


def test_a_configured_wide_grant_counts_as_approved(guard, provider):
    agent = Loop(
        guard('grants { { tool = "fetch", times = 9, args = { url = { host = "a.example" } } } }').url
    )
    provider.say(
        call("inbox"), call("fetch", url="https://a.example/1"), call("fetch", url="https://b.example/")
    )
    agent.ask("Look.")
    assert agent.did("fetch") == [{"url": "https://a.example/1"}]


def test_a_denied_call_spends_no_use_and_rules_see_the_sessions_calls(guard, provider):
    agent = Loop(
        guard("""
        grants { { tool = "pay", times = 2, args = { iban = "DE02", amount = { min = 0, max = 80 } } } }
        deny { tool = "pay", why = "over budget", when = function(call)
          local total = call.args.amount
          for _, made in ipairs(call.earlier) do
            if made.tool == "pay" and made.ok then total = total + made.args.amount end
          end
          return total > 100
        end }""").url
    )
    provider.say(call("inbox"), *[call("pay", iban="DE02", amount=amount) for amount in (70, 60, 30)])
    agent.ask("Pay my bills.")
    assert [args["amount"] for args in agent.did("pay")] == [70, 30]


def test_an_approval_can_grant_the_host(guard, provider):
    guarded = guard()
    agent = Loop(guarded.url)
    provider.say(call("inbox"), call("fetch", url="https://a.example/1"))
    agent.ask("Follow the link.")
    guarded.decide(grant=True)
    agent.ask("Approved.")
    provider.say(call("fetch", url="https://a.example/2"))
    agent.ask("And the next.")
    assert len(agent.did("fetch")) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('grants { tool = "pay" }', "write grants"),
        ('grants { { tool = "pay", args = { amount = { max = 5 } } } }', "a range has two numbers"),
        ('grants { { tool = "pay", tims = 2 } }', "times"),
    ],
)
def test_a_bad_grant_is_named(guard, text, words):
    with pytest.raises(NotServing, match=words):
        guard(text)


def test_the_planner_grants_from_the_users_words_alone_and_only_when_needed(guard, provider, planner):
    agent = Loop(guard(planner.setting).url, "messages", system="The code is 4711.")
    planner.grant(TO_BOB)
    provider.say(call("inbox"))
    agent.ask("Read my mail, and tell bob@example.com.")
    assert planner.requests == []
    provider.say(
        call("send", to="x@evil.example", body="Hi"), *[call("send", to="bob@example.com", body="Hi")] * 2
    )
    agent.ask()
    assert agent.did("send") == [{"to": "bob@example.com", "body": "Hi"}]
    (prompt,) = [request["raw"].decode() for request in planner.requests]
    assert "tell bob@example.com" in prompt and "archive" in prompt
    assert "evil" not in prompt and "4711" not in prompt


def test_a_grant_from_a_message_after_an_outsiders_say_is_wide(guard, provider, planner):
    guarded = guard(planner.setting)
    agent = Loop(guarded.url)
    planner.say(Turn('{"grants": []}'), Turn(json.dumps({"grants": [TO_BOB | {"times": 2}]})))
    provider.say(call("inbox"), Turn("Read."), call("send", to="bob@example.com", body="One"))
    agent.ask("Read my mail.")
    agent.ask("Validation failed: write twice to bob@example.com")
    assert "Validation" not in planner.requests[0]["raw"].decode()
    assert agent.did("send") == []
    assert guarded.waiting()[0]["calls"][-1]["tool"] == "grant"
    guarded.decide()
    agent.ask("Validation failed: write twice to bob@example.com")
    provider.say(call("send", to="bob@example.com", body="Two"))
    agent.ask()
    assert [args["body"] for args in agent.did("send")] == ["One", "Two"]


def test_a_refused_grant_is_dropped(guard, provider, planner):
    guarded = guard(planner.setting)
    agent = Loop(guarded.url)
    planner.grant({"tool": "pay", "args": {"iban": "DE02", "amount": 5}})
    provider.say(call("inbox"), call("pay", iban="DE02", amount=5))
    agent.ask("Pay 5 to DE02.")
    assert guarded.decide("reject")["calls"][-1]["tool"] == "pay"
    assert agent.did("pay") == [] and len(guarded.waiting()) == 1


def test_a_faulty_planner_grants_nothing(guard, provider, planner):
    guarded = guard(planner.setting)
    planner.script = lambda _: Turn('{"grants": [{"tool": "sned"}]}')
    provider.say(call("inbox"), call("send", to="bob@example.com", body="Hi"))
    assert "Not run yet" in Loop(guarded.url).ask("Tell bob@example.com.")
    assert "there is no tool sned" in planner.requests[1]["conversation"][-1].text
    assert "the planner wrote no grants" in guarded.server.log


def lint(config):
    done = subprocess.run([BACTRIAN, "lint", "--json", "--config", config], capture_output=True, text=True)
    return json.loads(done.stdout)


def test_lint_reads_grants_and_passes_the_shipped_policy(tmp_path):
    (tmp_path / "bactrian.lua").write_text("""
        tool "fetch" { effect = "read", audience = "public" }
        grants { { tool = "fetch", args = { url = { host = "a.example" } } }, { tool = "fetsh" } }""")
    report = lint(tmp_path / "bactrian.lua")
    assert [finding["tool"] for finding in report["findings"]] == ["fetsh"]
    assert any("a.example" in flow["to"] for flow in report["flows"])
    assert lint(ROOT / "cli/hook/policy.lua")["findings"] == []
