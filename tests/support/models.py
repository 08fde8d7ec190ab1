"""Scripted stand-ins for hosted models, on loopback. They are test doubles: they think nothing.

with ScriptedModels(plans=["return 1"], answers=["noon"]) as models:
    config = models.config() + 'tool "x" { ... }'
    ...
    assert "secret" not in models.planner_text()
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.certificates import self_signed
from tests.support.loopback import RoomyServer

PLANNER, READER = "scripted-planner", "scripted-reader"
IDENTITY = {"id": "1", "model": "scripted"}


@dataclass
class Text:
    """In a script: the model's text as it is, with no fence or {"answer": ...} put round it."""

    text: str
    stop: str | None = None  # the provider's stop or finish reason


@dataclass
class Http:
    """In a script: a whole HTTP response. Status 0 closes the connection without one."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict  # by lower-case name
    body: dict
    port: int  # the client's, which tells connections apart

    @property
    def text(self):
        """Everything that the model was told."""
        system = self.body.get("system") or self.body.get("systemInstruction", {}).get("parts", "")
        contents = [system, *(turn.get("content", turn.get("parts")) for turn in self.turns)]
        return "\n".join(c if isinstance(c, str) else "".join(p.get("text", "") for p in c) for c in contents)

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input") or self.body["contents"]


def openai_reply(reply):
    choice = {"index": 0, "message": {"role": "assistant", "content": reply.text, "refusal": None}}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 4}}
    choices = [choice | {"finish_reason": reply.stop or "stop"}]
    whole = {"object": "chat.completion", "created": 1, "system_fingerprint": None, "choices": choices}
    return IDENTITY | whole | {"usage": usage | {"total_tokens": 15}}


def anthropic_reply(reply):
    content = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "s"},
        {"type": "text", "text": reply.text},
    ]
    usage = {"input_tokens": 6, "cache_read_input_tokens": 4, "cache_creation_input_tokens": None}
    usage["output_tokens"] = 5
    whole = {"type": "message", "role": "assistant", "content": content, "usage": usage}
    return IDENTITY | whole | {"stop_reason": reply.stop or "end_turn"}


def responses_reply(reply):
    def message(text, phase):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        identity = {"id": phase, "type": "message", "role": "assistant", "status": "completed"}
        return identity | {"phase": phase, "content": content}

    thoughts = {"id": "1", "type": "reasoning", "summary": []}
    output = [thoughts, message("Hmm.", "commentary"), message(reply.text, "final_answer")]
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    usage["input_tokens_details"] = {"cached_tokens": 4, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    ending = {"status": "incomplete", "incomplete_details": {"reason": reply.stop}} if reply.stop else {}
    return {
        **IDENTITY,
        "object": "response",
        "created_at": 1,
        "tools": [],
        "tool_choice": "none",
        "parallel_tool_calls": False,
        "status": "completed",
        "error": None,
        "output": output,
        "usage": usage,
    } | ending


def gemini_reply(reply):
    content = {"role": "model", "parts": [{"text": "Hmm.", "thought": True}, {"text": reply.text}]}
    usage = {"promptTokenCount": 10, "cachedContentTokenCount": 4}
    usage |= {"candidatesTokenCount": 3, "thoughtsTokenCount": 2}
    return {
        "candidates": [{"content": content, "finishReason": reply.stop or "STOP"}],
        "usageMetadata": usage,
    }


def reply_for(path, reply):
    formats = {"/responses": responses_reply, ":generateContent": gemini_reply}
    formats |= dict.fromkeys(["/messages", ":rawPredict", "/invoke"], anthropic_reply)
    return next((write for end, write in formats.items() if path.endswith(end)), openai_reply)(reply)


class ScriptedModels(RoomyServer):
    """Serves each wire format, chosen by the path. Each reply uses 10 input and 5 output tokens.

    `plans` and `answers` are lists, used in order with the last repeating, or functions of the Request.
    A function may block, to play a slow model.
    """

    def __init__(self, plans=("return nil",), answers=(None,)):
        super().__init__(("127.0.0.1", 0), Handler)
        self.plans = plans if callable(plans) else list(plans)
        self.answers = answers if callable(answers) else list(answers)
        self.planner_requests, self.reader_requests = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gives up is part of many tests."""

    def settings(self, name, provider="openai"):
        return {"model": f"{provider}:{name}", "url": self.url}

    def config(self, provider="openai", extra=""):
        """The `planner` and `quarantine` lines of a configuration. `extra` is more keys for both."""
        return "".join(
            f'{role} {{ model = "{provider}:{name}", url = "{self.url}", {extra} }}\n'
            for role, name in (("planner", PLANNER), ("quarantine", READER))
        )

    def tunnel_as(self, host, folder):
        """Makes this a proxy whose tunnels all end here, as `host`. Gives the certificate to trust."""
        certificate, self.tls = self_signed(folder, f"DNS:{host}")
        return certificate

    def planner_text(self):
        return "\n".join(request.text for request in self.planner_requests)

    def respond(self, request):
        name = request.body.get("model")  # under any other name, the planner is told by its guide
        planning = name == PLANNER or (name != READER and "You turn the user's request" in request.text)
        script = self.plans if planning else self.answers
        with self.lock:
            (self.planner_requests if planning else self.reader_requests).append(request)
            if not callable(script):
                step = script.pop(0) if len(script) > 1 else script[0]
        if callable(script):
            step = script(request)
        if isinstance(step, Http):
            return step
        if not isinstance(step, Text):
            step = Text(f"```lua\n{step}\n```" if planning else json.dumps({"answer": step}))
        return Http(200, reply_for(request.path, step))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as tunnel:
            Handler(tunnel, self.client_address, self.server)
        self.close_connection = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.respond(Request(self.path, headers, body, self.client_address[1]))
        if reply.status == 0:
            self.close_connection = True
            return
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        fields = {"Content-Type": "application/json", "Content-Length": len(content)} | reply.headers
        for name, value in fields.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
