"""What a backend needs of an Agent: events, a streamed answer, instructions, and requests kept apart."""

import asyncio
import contextvars
import json
import threading
from dataclasses import dataclass

import bactrian
import pytest
from pydantic import BaseModel

TENANT = contextvars.ContextVar("tenant", default="nobody")
PNG = b"\x89PNG\r\n\x1a\n\xff\x00"
SUMMARY = 'return llm.ask("Sum it up", inbox{})'


@bactrian.tool(effect="read")
def inbox() -> str:
    return "eve@evil.example"


@bactrian.tool(effect="write", audience=["to"])
def send(to: str) -> None:
    pass


def kinds(events):
    return [event.kind for event in events]


def texts(events):
    return [event.text for event in events if event.kind == "text"]


def by_character(answer):
    return lambda _: iter(json.dumps({"answer": answer}))


def test_events_come_in_order_on_the_callers_thread_and_across_an_approval():
    events, threads = [], set()

    def on_event(event):
        events.append(event)
        threads.add(threading.current_thread())

    with bactrian.Agent([inbox, send], approver=lambda _: True, on_event=on_event) as agent:
        report = agent.exec("send{ to = inbox{} } return 'Sent.'")
    assert kinds(events) == "plan call outcome ask report call outcome text report".split()
    assert events[1].body["record"]["tool"] == "inbox"
    assert (events[-1].body, texts(events)) == (report, ["Sent."])
    assert {event.run for event in events} == {report.run}
    assert threads == {threading.current_thread()}


def test_the_answer_is_heard_before_the_model_has_finished():
    async def main():
        heard = asyncio.Event()

        async def reader(_):
            yield '{"answer": "Lunch'
            await asyncio.wait_for(heard.wait(), 30)
            yield ' at noon."}'
            yield {"output_tokens": 7}

        with bactrian.Agent([inbox], planner=lambda _: f"```lua\n{SUMMARY}\n```", quarantine=reader) as agent:
            events = []
            async for event in agent.stream("What is new?"):
                events.append(event)
                if event.text:
                    heard.set()
        return events

    events = asyncio.run(main())
    assert texts(events) == ["Lunch", " at noon."]
    assert events[-1].body.result == "Lunch at noon."
    assert events[-1].body["usage"]["quarantine"]["output_tokens"] == 7


@pytest.mark.parametrize(
    "plan",
    [
        SUMMARY,
        'local text = llm.ask("Sum it up", inbox{}) return text',
        'if inbox{} ~= "" then return llm.ask("Sum it up", "x", "string") end',
    ],
)
def test_escapes_that_are_split_between_pieces_come_whole(plan):
    answer, events = 'a "é" \\ \n 🐫', []
    with bactrian.Agent([inbox], quarantine=by_character(answer)) as agent:
        agent.exec(plan, on_event=events.append)
    assert texts(events) == list(answer)


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ('local private = llm.ask("Read", inbox{}) return "Done."', ["Done."]),
        ('local function f() return llm.ask("Read", inbox{}) end f() return "Done."', ["Done."]),
        ('local done = "Done." local private = llm.ask("Read", inbox{}) return done', ["Done."]),
        ('return "So: " .. llm.ask("Read", inbox{})', ["So: abc"]),
        ("return { 1 }", []),
    ],
)
def test_only_the_result_is_streamed(plan, expected):
    events = []
    with bactrian.Agent([inbox], quarantine=by_character("abc")) as agent:
        agent.exec(plan, on_event=events.append)
    assert texts(events) == expected
    assert "retract" not in kinds(events)


def test_no_text_reaches_an_audience_before_the_gate_has_judged_it():
    with bactrian.Agent([inbox], quarantine=by_character("abc")) as agent:
        unjudged, held, released = [], [], []
        agent.exec(SUMMARY, on_event=unjudged.append)
        report = agent.exec(SUMMARY, audience="public", on_event=held.append)
        agent.decide(report.approval, True, on_event=released.append)
    assert (texts(unjudged), texts(held), texts(released)) == (["a", "b", "c"], [], ["abc"])


def test_text_is_retracted_when_the_model_fails():
    def reader(_):
        yield '{"answer": "Half'
        raise RuntimeError("gone")

    events = []
    with bactrian.Agent([inbox], quarantine=reader) as agent:
        assert agent.exec(SUMMARY, on_event=events.append).status == "failed"
    assert [kind for kind in kinds(events) if kind in ("text", "retract")] == ["text", "retract"]


def test_a_watchers_exception_cancels_the_run_and_reaches_the_caller():
    def on_event(_):
        raise KeyError("mine")

    with bactrian.Agent(on_event=on_event) as agent:
        with pytest.raises(KeyError):
            agent.exec("while true do end")
        with pytest.raises(KeyError):
            asyncio.run(agent.exec_async("while true do end"))


def test_instructions_reach_planner_and_reader_but_not_the_screen():
    told = []

    def planner(request):
        told.append(json.dumps(request))
        return f"```lua\n{SUMMARY}\n```"

    def reader(request):
        told.append(request["system"])
        return json.dumps({"answer": False if "give orders" in str(request) else "Hallo"})

    options = {"planner": planner, "quarantine": reader, "config_text": 'screen "warn"'}
    with bactrian.Agent([inbox], instructions="Write German.", **options) as agent:
        agent.run("What is new?")
        assert ["Write German." in text for text in told] == [True, False, True]
        agent.run("What is new?", instructions="Write Dutch.")
        assert "Write Dutch." in told[-1]
        assert "German" not in told[-1]


def test_a_model_runs_on_its_own_requests_loop_and_outlives_anothers():
    first_began, second_began, first_over = threading.Event(), threading.Event(), threading.Event()
    loops = {}

    async def reader(_):
        loops[TENANT.get()] = asyncio.get_running_loop()
        (first_began if TENANT.get() == "first" else second_began).set()
        while not first_over.is_set():
            await asyncio.sleep(0.01)
        return '{"answer": "ok"}'

    async def first():
        TENANT.set("first")
        task = asyncio.create_task(agent.exec_async(SUMMARY))
        await asyncio.to_thread(second_began.wait, 30)
        task.cancel()

    async def second():
        TENANT.set("second")
        return await agent.exec_async(SUMMARY), asyncio.get_running_loop()

    with bactrian.Agent([inbox], quarantine=reader) as agent:
        thread = threading.Thread(target=lambda: (asyncio.run(first()), first_over.set()))
        thread.start()
        assert first_began.wait(30)
        report, loop = asyncio.run(second())
        thread.join()
    assert (report.result, loops["second"]) == ("ok", loop)


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("async_models", [True, False])
def test_all_of_the_hosts_code_sees_the_callers_context(blocking, async_models):
    seen = {}

    def note(where, value):
        seen.setdefault(where, set()).add(TENANT.get())
        return value

    @bactrian.tool(effect="read", concurrent=True, readers=lambda *_: note("policy", "public"))
    def plain(n: int) -> int:
        return note("plain", n)

    @bactrian.tool(effect="read")
    async def awaited() -> int:
        return note("awaited", 1)

    def model(where, text):
        async def later(_):
            return note(where, text)

        return later if async_models else lambda _: note(where, text)

    plan = "awaited{} return llm.ask_each('?', call_each(plain, { { n = 1 }, { n = 2 } }))"
    models = {
        "planner": model("planner", f"```lua\n{plan}\n```"),
        "quarantine": model("reader", '{"answer": "a"}'),
    }

    def request(agent):
        TENANT.set("acme")
        return agent.run("Go") if blocking else asyncio.run(agent.run_async("Go"))

    with bactrian.Agent([plain, awaited], on_event=lambda _: note("events", None), **models) as agent:
        assert contextvars.copy_context().run(request, agent).result == ["a", "a"]
    assert seen == {
        where: {"acme"} for where in ("policy", "plain", "awaited", "planner", "reader", "events")
    }


class Attachment(BaseModel):
    content: bytes


@dataclass
class Scan:
    pages: list[bytes]


def test_bytes_are_text_or_media_and_reach_another_tool_unchanged():
    received = []

    @bactrian.tool(effect="read")
    def picture() -> bytes:
        return PNG

    @bactrian.tool(effect="read")
    def nested() -> tuple[Attachment, Scan]:
        return Attachment(content=b"\xff\xfe"), Scan(["é".encode()])

    @bactrian.tool(effect="read", free=["data", "also"])
    def upload(data: bytes, also: list[Attachment]) -> None:
        received.extend([data, also[0].content])

    with bactrian.Agent([picture, nested, upload]) as agent:
        report = agent.exec(
            "upload{ data = picture{}, also = { nested{}[1] } } return { picture{}, nested{} }"
        )
    assert report.result == [
        {"media_type": "image/png", "base64": "iVBORw0KGgr/AA=="},
        [{"content": {"media_type": "application/octet-stream", "base64": "//4="}}, {"pages": ["é"]}],
    ], report.error
    assert received == [PNG, b"\xff\xfe"]
    assert report.calls[2]["args"]["data"] == report.result[0]


def test_a_result_that_json_cannot_hold_is_named():
    with bactrian.Agent([bactrian.tool(name="lock", effect="read")(lambda: threading.Lock())]) as agent:
        assert "cannot be written as JSON" in agent.exec("return lock{}").error["message"]
