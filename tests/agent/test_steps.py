"""An agent's conversation: what it is told, its batches, its limits, and its survival."""

import itertools
import json
import signal

import pytest
from support import BUILD
from support.agents import END, call, step, steps
from support.models import Http, Text
from support.project import verdicts

JOTS = "grants = { { tool = jot, times = 2 } }"
LONG = "quiet('long', { effect = 'read', run = function() return 'HEAD' .. ('é'):rep(300000) .. 'TAIL' end })"


def jot(text):
    return call("jot", text=text)


def test_mistakes_and_failures_go_back_to_the_agent(office):
    office.extend("quiet('fails', { effect = 'read', run = function() error('no such page') end })")
    wrong = [call("fails"), call("pay"), call("read", pth="a"), "nonsense", call("llm.agent")]
    script = [step(*wrong), {"result": "three"}, step(*[call("code")] * 51), {}, {"result": 3}]
    report = office.agent("tools = { fails, read, code }, returns = 'integer'", script)
    assert (report["result"], verdicts(report)) == (3, ["fails allow"])
    for text in (
        "no such page",
        "no tool of that name",
        "path",
        "a call is",
        "not of the type",
        "at most 50",
    ):
        assert text in office.told


def test_a_steps_asks_are_one_batch_and_nothing_runs_past_the_first(office, models):
    script = [step(jot(1), call("pay", to="x", sum=1), jot(2), call("pay", to="y", sum=1)), step(jot(3)), END]
    report = office.agent(f"tools = {{ pay }}, {JOTS}", script)
    assert [each["args"]["to"] for each in report["calls"] if "parts" in each] == ["x", "y"]
    assert (office.effects(), len(models.reader_requests)) == (["jot"], 1)
    assert verdicts(office.approve(report))[-1] == "jot ask"
    assert office.effects() == ["jot", "pay", "jot", "pay"]


def test_a_refusal_goes_back_with_its_reason_and_holds_up_the_steps_other_effects(office):
    report = office.agent(f"tools = {{ pay }}, {JOTS}", [step(call("pay", to="x", sum=1), jot("paid")), END])
    report = office.json("reject", report["approval"], "--reason", "too dear")
    assert (verdicts(report), office.effects()) == (["pay ask", "jot ask"], [])
    assert office.approve(report)["result"] == "end" and "too dear" in office.told


@pytest.mark.parametrize(("together", "verdict"), [(True, "allow"), (False, "ask")])
def test_a_call_bears_the_context_in_which_it_was_written(office, together, verdict):
    calls = [call("code"), call("web", url="https://a.example")]
    report = office.agent(
        "tools = { code, web }",
        [step(*calls), END] if together else steps(*calls),
        task="See https://a.example",
    )
    assert verdicts(report) == ["code allow", f"web {verdict}"]


def test_running_out_of_steps_is_a_model_error(office, models):
    report = office.agent("tools = { code }, steps = 3", [step(call("code"))])
    assert (report["error"]["kind"], len(models.reader_requests)) == ("model", 3)
    assert "your last step" in office.told


def test_one_unreadable_reply_is_forgiven_and_costs_no_memory(office, models):
    office.extend(LONG)
    assert office.agent("tools = { long }", [step(call("long")), Text("Hm."), END])["result"] == "end"
    _, before, after = models.reader_requests
    assert after.text.startswith(before.text)
    assert office.agent("", [Text("Hm."), Text("Hm."), END])["error"]["kind"] == "model"


def test_a_sub_plan_cannot_start_an_agent(office, models):
    models.answers = ["return llm.agent('Go', {})"]
    assert office.exec("return llm.delegate('Go', { tools = { jot } })")["status"] == "failed"
    assert "cannot start an agent" in office.told


# ---- Long results, and caching ----


@pytest.mark.parametrize("window", [10**6, 20000])
def test_long_results_and_data_are_cut_to_what_the_model_takes(office, window):
    script = iter(steps(*[call("long")] * 25))

    def answer(request):
        too_long = len(request.text.encode()) > window
        return Http(400, {"error": {"message": "too many tokens"}}) if too_long else next(script)

    office.extend(LONG)
    assert office.agent("tools = { long }, data = long{}", answer)["result"] == "end"
    latest = office.models.reader_requests[-1].turns[-1]["content"]
    assert "HEAD" in latest and "left out" in latest and "TAIL" in latest and "Task: Do it" in office.told


def test_the_oldest_of_very_many_steps_are_left_out(office):
    script = iter(steps(*(call("read", path=f"{number:0200}") for number in range(60))))
    report = office.agent(
        "tools = { read }, steps = 99", lambda asked: Http(400) if len(asked.text) > 9000 else next(script)
    )
    assert report["result"] == "end" and "steps are left out" in office.told and f"{59:0200}" in office.told


def test_a_prompt_extends_the_last_and_shares_no_start_with_another_agents(office, models):
    models.answers = steps(call("code"), call("mail")) * 4
    for _ in range(2):
        office.exec("for _ = 1, 2 do llm.agent('Go', { tools = { code, mail } }) end")
    prompts = [request.text.strip() for request in models.reader_requests]
    for first, second, third in zip(prompts[::3], prompts[1::3], prompts[2::3], strict=True):
        assert third.startswith(second) and second.startswith(first)
    assert len({prompt[:16] for prompt in prompts}) == 4


# ---- Crashes, waits and repairs ----


def test_a_wait_repeats_no_question_and_no_call(office, models):
    report = office.agent(
        f"tools = {{ pay }}, {JOTS}", steps(jot(1), call("pay", to="x", sum=1), jot(2), jot(3))
    )
    before = office.told
    assert verdicts(office.approve(report)) == ["jot allow", "pay ask", "jot allow", "jot ask"]
    assert (office.effects(), len(models.reader_requests)) == (["jot", "pay", "jot"], 4)
    assert office.told.startswith(before)


@pytest.mark.parametrize("first", [1, 2])
def test_a_kill_at_any_write_repeats_nothing_and_gives_no_more_uses(office, models, first):
    def answer(request):
        return step(jot(request.text.count("<result of=") + 1))

    def texts():
        return [args["text"] for _, _, args in office.log()]

    faults = {"LD_PRELOAD": str(BUILD / "tests/disk-faults.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    models.answers, plan = answer, office.plan(f"llm.agent('Go', {{ {JOTS} }})")
    newest, resumed = office.json("exec", plan)["run"], 0
    for at in itertools.count(first, 5):
        (office.folder / "out/log").write_text("")
        models.reader_requests.clear()
        if (
            office.cli("exec", plan, env=faults | {"FAULT": "kill", "FAULT_AT": str(at)}).returncode
            != -signal.SIGKILL
        ):
            break
        previous, newest = newest, office.json("runs", "--limit", "1")[0]["run"]
        if newest == previous:
            continue
        report = office.json("resume", newest)
        if (last := report["calls"][-1]).get("in_doubt"):
            report = office.approve(report, *["--done"] * (last["args"]["text"] in texts()))
        assert (texts(), report["status"], report["calls"][-1]["args"]) == ([1, 2], "waiting", {"text": 3}), (
            at
        )
        assert len(models.reader_requests) <= 4, (
            "only an answer that the kill kept from the journal is asked for again"
        )
        resumed += 1
    assert resumed > 2


def test_a_repair_learns_only_which_tools_had_an_effect_and_gives_no_more_uses(office, models):
    agent = "llm.agent('Go', { tools = { mail }, grants = { { tool = read, times = 3 }, { tool = jot, times = 2 } } })"
    read, told = call("read", path="a"), []
    for calls in ([jot(1), read, read], [read, call("mail"), jot("HOSTILE"), read, jot(2)]):
        models.plans, models.answers = [f"{agent} error('x')", agent], steps(*calls) + steps(read, read)
        report = office.json("run", "Go")
        assert verdicts(report)[len(calls) :] == ["read allow", "read ask"]
        told.append(json.dumps(models.planner_requests[-1].turns[-1]))
    assert told[0] == told[1] and "jot" in told[0]
