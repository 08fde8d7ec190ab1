"""A hosted reader's answer, streamed in each provider's format from a scripted server; and a real local one's."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import bactrian
import pytest
from support import CACHE
from support.models import Text, responses_reply

PLAN = 'return llm.ask("Sum it up", "data")'
PIECES = ['{"answer":', ' "Lunch', ' at noon."}']
KEY = "sk-0123456789abcdef"


def chat(pieces):
    for piece in pieces:
        yield {"choices": [{"delta": {"content": piece}, "finish_reason": None}], "usage": None}
    yield {"choices": [{"delta": {}, "finish_reason": "stop"}]}
    yield {"choices": [], "usage": {"prompt_tokens": 1103, "completion_tokens": 5}}


def messages(pieces):
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 1103, "output_tokens": 1}}}
    yield {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hmm."}}
    for piece in pieces:
        yield {"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


def responses(pieces):
    yield {"type": "response.created", "response": {"status": "in_progress", "error": None}}
    for piece in pieces:
        yield {"type": "response.output_text.delta", "delta": piece}
    usage = {"usage": {"input_tokens": 1103, "output_tokens": 5}}
    yield {"type": "response.completed", "response": responses_reply(Text("".join(pieces))) | usage}


def gemini(pieces):
    for piece in pieces:
        yield {"candidates": [{"content": {"parts": [{"text": "Hmm.", "thought": True}, {"text": piece}]}}]}
    usage = {"promptTokenCount": 1103, "candidatesTokenCount": 5}
    yield {"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, body))
        reply = self.server.replies.pop(0)
        self.send_response(reply[0] if isinstance(reply, tuple) else 200)
        self.end_headers()
        if isinstance(reply, tuple):
            self.wfile.write(json.dumps(reply[1]).encode())
            return
        for event in reply:
            self.wfile.write(f"data: {json.dumps(event)}\r\n\r\n".encode())
            if "Lunch" in json.dumps(event):
                self.server.heard_early = self.server.heard.wait(20)

    def log_message(self, *_):
        pass


def ask(provider, *replies):
    """Gives the report, the pieces of text with None for a retraction, and the server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.heard = list(replies), [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        told = []

        def on_event(event):
            if event.kind in ("text", "retract"):
                told.append(event.text or None)
                server.heard.set()

        model = {"model": f"{provider}:m", "url": f"http://127.0.0.1:{server.server_port}/v1", "key": KEY}
        with bactrian.Agent(quarantine=model) as agent:
            report = agent.exec(PLAN, on_event=on_event)
        server.shutdown()
    return report, told, server


FORMATS = [("openai", chat), ("anthropic", messages), ("openai-responses", responses), ("gemini", gemini)]


@pytest.mark.parametrize(("provider", "events"), FORMATS)
def test_the_answer_is_passed_on_as_it_comes(provider, events):
    report, told, server = ask(provider, events(PIECES))
    assert (report.result, told, server.heard_early) == ("Lunch at noon.", ["Lunch", " at noon."], True)
    assert (
        report["usage"]["quarantine"]["input_tokens"],
        report["usage"]["quarantine"]["output_tokens"],
    ) == (1103, 5)
    path, body = server.requests[0]
    assert path.endswith(":streamGenerateContent?alt=sse") if provider == "gemini" else body["stream"]


@pytest.mark.parametrize(("provider", "events"), FORMATS)
def test_a_stream_that_stops_short_is_no_answer(provider, events):
    unfinished = [
        event
        for event in events(PIECES)
        if not {"stop", "end_turn", "STOP", "completed"} & set(json.dumps(event).split('"'))
    ]
    report, told, _ = ask(provider, unfinished)
    assert (report.status, told[-1]) == ("failed", None)


def test_a_second_try_retracts_the_first():
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    report, told, _ = ask(
        "anthropic", [*list(messages(PIECES))[:4], overloaded], messages(['{"answer": "Tea"}'])
    )
    assert (report.result, told) == ("Tea", ["Lunch", None, "Tea"])


def test_a_server_that_refuses_to_stream_is_asked_for_the_whole():
    whole = {"choices": [{"message": {"content": '{"answer": "Tea"}'}, "finish_reason": "stop"}]}
    report, told, server = ask("openai", (400, {"error": "unknown field stream_options"}), (200, whole))
    assert (report.result, told) == ("Tea", ["Tea"])
    assert ["stream" in body for _, body in server.requests] == [True, False]


def test_the_key_is_struck_from_a_stream():
    _, told, _ = ask("openai", chat(['{"answer": "Lunch ' + KEY, '"}']))
    assert told == ["Lunch " + "*" * len(KEY)]


def test_thoughts_before_the_answer_are_not_passed_on():
    report, told, _ = ask("openai", chat(['<think>{"answer": "Draft"}', "</think>", '{"answer": "Tea"}']))
    assert (report.result, told) == ("Tea", ["Tea"])


@pytest.mark.heavy
def test_a_real_local_model_streams(monkeypatch):
    model = CACHE / "models/SmolLM2-135M-Instruct.gguf"
    if not model.exists():
        pytest.skip("run scripts/setup local_model")
    monkeypatch.setenv("BACTRIAN_CACHE", str(CACHE))
    plan = 'return llm.ask("Copy the sentence.", "The quick brown fox jumps over the lazy dog.")'
    events = []
    with bactrian.Agent(quarantine={"model": f"local:{model}", "context": 1024, "threads": 1}) as agent:
        report = agent.exec(plan, on_event=events.append)
    pieces = [event.text for event in events if event.text]
    assert (report.error, "".join(pieces)) == (None, report.result)
    assert len(pieces) > 1
    assert report["usage"]["quarantine"]["output_tokens"] >= len(pieces)
