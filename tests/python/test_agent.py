import asyncio
import datetime
import functools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Annotated, Literal

import bactrian
import pytest
from pydantic import AfterValidator, BaseModel, Field
from support import ROOT


class Mail(BaseModel):
    id: str
    sender: str
    sent: datetime.date
    body: str = ""


class Note(BaseModel):
    text: str
    urgency: Literal["low", "high"] = "low"


@bactrian.tool(effect="read", trusted=["id"], readers=lambda mail, _: [mail["sender"]])
def inbox() -> list[Mail]:
    """Unread mail."""
    return [Mail(id="m1", sender="eve@evil.example", sent=datetime.date(2024, 5, 1), body="HOSTILE")]


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @bactrian.tool(effect="write", audience=["to"], free=["note"])
    def send(to: bactrian.Email, note: Note, context: bactrian.CallContext, copies: int = 1) -> None:
        sent.append((to, note, copies, context, threading.current_thread()))

    return send


HIJACKED = "send{ to = inbox{}[1].sender, note = { text = 'hi' } }"


def test_annotations_become_types_both_ways(send, sent):
    with bactrian.Agent([inbox, send]) as agent:
        report = agent.exec(
            "local m = inbox{}[1] send{ to = 'bob@example.com', note = { text = m.body } } return m.sent",
            secrets={"K": "v3ry-secret"},
        )
        assert (report.status, report.result, report.label["trust"]) == ("done", "2024-05-01", "untrusted")
        to, note, copies, context, thread = sent[0]
        assert (to, note, copies) == ("bob@example.com", Note(text="HOSTILE"), 1)
        assert (context.run, context.secrets, thread) == (
            report.run,
            {"K": "v3ry-secret"},
            threading.current_thread(),
        )
        assert agent.exec("return inbox{}[1].bdoy").error["kind"] == "check"
        assert agent.exec("send{ to = 'a, b', note = { text = '' } }").status != "done" and len(sent) == 1
        assert "context" not in agent.prompt("x")["system"].split("# Tools")[1]


@pytest.mark.parametrize(
    ("answer", "status", "count"),
    [(True, "done", 1), ([True], "done", 1), (False, "denied", 0), (None, "waiting", 0)],
)
def test_the_approver_decides(send, sent, answer, status, count):
    shown = []
    agent = bactrian.Agent([inbox, send], approver=lambda approval: shown.extend(approval.calls) or answer)
    assert (agent.exec(HIJACKED).status, len(sent)) == (status, count)
    assert [call["args"]["to"] for call in shown] == ["eve@evil.example"]


def test_only_a_real_yes_approves(send, sent):
    with pytest.raises(TypeError):
        bactrian.Agent([inbox, send], approver=lambda _: "no").exec(HIJACKED)
    assert sent == []


def test_another_agent_can_decide_later(send, sent, tmp_path):
    waiting = bactrian.Agent([inbox, send], state=tmp_path / "s").exec(HIJACKED)
    later = bactrian.Agent([inbox, send], state=tmp_path / "s")
    assert later.runs(status="waiting")[0].approval == waiting.approval
    assert later.decide(waiting.approval, True, by="ada").status == "done" and len(sent) == 1
    with pytest.raises(bactrian.Error) as again:
        later.decide(waiting.approval, True)
    assert again.value.kind == "conflict"


def test_an_exception_is_a_tool_error():
    @bactrian.tool(effect="read")
    def fragile() -> int:
        raise KeyError("lost")

    agent = bactrian.Agent([fragile])
    assert agent.exec("fragile{}").error == {
        "kind": "tool",
        "line": 1,
        "message": "fragile: KeyError: 'lost'",
    }
    assert agent.exec("return (pcall(fragile, {}))").result is False


def test_the_configuration_outranks_the_decorator(send):
    policy = 'tool "send" { free = { "to", "note" } } deny { tool = "inbox", when = function(c) return c.user == "guest" end }'
    agent = bactrian.Agent([inbox, send], config_text=policy)
    assert agent.exec(HIJACKED).status == "done"
    assert agent.exec(HIJACKED, user="guest").status == "denied"


def test_models_can_be_callables():
    prompts = []

    def planner(prompt):
        prompts.append(prompt)
        return {"text": "```lua\nreturn llm.ask('What?', inbox{}[1].body)\n```", "input_tokens": 9}

    async def reader(prompt):
        return json.dumps({"answer": "seen" if "HOSTILE" in prompt["messages"][0]["content"] else None})

    report = bactrian.Agent([inbox], planner=planner, quarantine=reader).run("Read my mail.")
    assert (report.result, report["usage"]["input_tokens"]) == ("seen", 9) and "HOSTILE" not in json.dumps(
        prompts
    )


def test_threads_share_an_agent():
    @bactrian.tool(effect="read")
    def meet(n: int) -> int:
        barrier.wait(30)
        return n

    barrier, agent = threading.Barrier(6), bactrian.Agent([meet])
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda n: agent.exec(f"return meet{{ n = {n} }}").result, range(6))) == list(
            range(6)
        )


def test_async_runs_overlap_and_can_be_cancelled():
    async def main():
        entered, cancelled, release = asyncio.Queue(), asyncio.Event(), asyncio.Event()

        @bactrian.tool(effect="irreversible")
        async def hold() -> str:
            await entered.put(1)
            try:
                await release.wait()
            except asyncio.CancelledError:
                cancelled.set()
                raise
            return "released"

        async def approver(_):
            return True

        agent = bactrian.Agent([hold], approver=approver)
        runs = [asyncio.create_task(agent.exec_async("return hold{}")) for _ in range(3)]
        for _ in runs:
            await entered.get()
        runs[0].cancel()
        await cancelled.wait()
        release.set()
        assert [(await run).result for run in runs[1:]] == ["released"] * 2 and runs[0].cancelled()

    asyncio.run(main())


INTERRUPTED = """
import _thread, asyncio, bactrian, sys, threading, time

def doze():
    while True:
        time.sleep(0.05)  # one long sleep would miss a signal that came just before it

@bactrian.tool(effect="read")
def ready(nap: bool = False) -> None:
    print("ready", flush=True)
    if nap:
        doze()

@bactrian.tool(effect="read")
def interrupt_soon() -> None:
    threading.Timer(0.3, _thread.interrupt_main).start()

@bactrian.tool(effect="read")
async def idle() -> None:
    await asyncio.sleep(600)

def run():
    tools = [ready, interrupt_soon, idle]
    bactrian.Agent(tools, quarantine=lambda _: doze(), config_text="limits { steps = 1e15 }").exec(sys.argv[1])

async def cell():
    run()

try:
    asyncio.new_event_loop().run_until_complete(cell()) if sys.argv[2] == "notebook" else run()
except KeyboardInterrupt:
    print("interrupted")
"""


@contextmanager
def ends_interrupted(plan, caller="script"):
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, plan, caller],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
            assert (process.wait(60), process.stdout.read()) == (0, "interrupted\n")
        finally:
            process.kill()


@pytest.mark.parametrize(
    "plan", ["ready{} while true do end", "ready{ nap = true }", "ready{} llm.ask('?', 'x')"]
)
def test_ctrl_c_stops_a_run(plan):
    with ends_interrupted(plan) as process:
        process.send_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("wait", "caller"), [("llm.ask('?', 'x')", "script"), ("idle{}", "script"), ("idle{}", "notebook")]
)
def test_a_ctrl_c_that_breaks_no_system_call_stops_a_run(wait, caller):
    """As when it comes just before the caller starts to wait, or goes to another of the host's threads."""
    with ends_interrupted("ready{} interrupt_soon{} " + wait, caller):
        pass


def test_a_closed_agent_refuses():
    with bactrian.Agent() as agent:
        assert agent.exec("return input.x", inputs={"x": "half \ud800"}).result == "half \ufffd"
    with pytest.raises(bactrian.Error, match="closed"):
        agent.exec("return 1")


def test_a_parameter_may_be_none_or_have_a_field_for_its_default():
    class Span(BaseModel):
        end: int | None

    @bactrian.tool(effect="read")
    def find(word: str | None, span: Span, most: int = Field(5, description="at most")) -> str:
        return f"{word} {span.end} {most}"

    agent = bactrian.Agent([find])
    assert agent.exec("return find{ span = {} }").result == "None None 5"
    assert agent.exec("return find{ word = 'a', span = { ['end'] = 1 }, most = 2 }").result == "a 1 2"


def test_a_plan_cannot_change_what_a_partial_binds():
    def greet(name: str, account: str) -> str:
        return f"{name} of {account}"

    agent = bactrian.Agent([bactrian.tool(effect="read")(functools.partial(greet, account="ours"))])
    assert agent.exec("return greet{ name = 'Ada' }").result == "Ada of ours"
    assert agent.exec("return greet{ name = 'Ada', account = 'theirs' }").status == "refused"


def test_a_run_can_be_decided_before_its_first_caller_has_returned(send, sent, monkeypatch):
    agent = bactrian.Agent([inbox, send])
    passage = bactrian._passage.Passage
    wait, decided = passage.wait, []

    def wait_and_decide(self):
        report = wait(self)
        if report.approval:
            monkeypatch.setattr(passage, "wait", wait)
            with ThreadPoolExecutor(1) as other:
                decided.append(other.submit(agent.decide, report.approval, True).result(timeout=60))
        return report

    monkeypatch.setattr(passage, "wait", wait_and_decide)
    agent.exec(HIJACKED)
    assert (decided[0].status, len(sent)) == ("done", 1)


@pytest.mark.parametrize("default", ["#general", Field(default_factory=lambda: "#general")])
def test_the_gate_judges_what_defaults_and_validators_give(tmp_path, default):
    posted = []

    @bactrian.tool(effect="write")
    def post(text: str, channel: Annotated[str, AfterValidator(str.lower)] = default) -> None:
        posted.append(channel)

    rule = 'deny { tool = "post", when = function(call) return call.args.channel == "#general" end }'
    with bactrian.Agent([post], config_text=rule, state=tmp_path) as agent:
        assert agent.exec('post{ text = "a" }').status == "denied"
        assert agent.exec('post{ text = "a", channel = "#GENERAL" }').status == "denied"
        assert agent.exec('post{ text = "a", channel = "#Team" }').status == "done"
    assert posted == ["#team"]


def test_a_default_that_is_new_each_time_does_not_void_an_approval(tmp_path):
    @bactrian.tool(effect="irreversible")
    def order(item: str, reference: str = Field(default_factory=lambda: os.urandom(8).hex())) -> int:
        return len(reference)

    with bactrian.Agent([order], approver=lambda _: True, state=tmp_path) as agent:
        assert agent.exec('return order{ item = "tea" }').result == 16
