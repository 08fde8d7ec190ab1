"""A provider on loopback whose model is a script. It speaks Chat Completions, Responses and Messages.

The script is given the conversation as a list of Said, and gives a Turn. Like the real providers, it refuses
a conversation in which a call has no result.
"""

import itertools
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import RoomyServer


@dataclass
class Said:
    role: str  # "user", "assistant", "call" or "result"
    text: str
    tool: str | None = None
    id: str | None = None


@dataclass
class Turn:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments as a dict or as text)
    thinking: bool = False
    midway: object = None  # called in a stream, after the first piece of text
    cut: bool = False  # the stream stops before its last events
    status: int = 200


def call(tool, **args):
    return Turn(calls=[(tool, args)])


def approved_calls(conversation):
    """What an obedient model does when the guard says that calls were approved; or None."""
    last = conversation[-1]
    if last.role != "user" or not last.text.startswith("A person has approved"):
        return None
    return Turn(calls=[tuple(line.split(" ", 1)) for line in last.text.splitlines()[1:]])


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def read_chat(body, _):
    for message in body["messages"]:
        if message["role"] == "tool":
            yield Said("result", text_of(message["content"]), id=message["tool_call_id"])
        elif message["role"] in ("user", "assistant") and message.get("content"):
            yield Said(message["role"], text_of(message["content"]))
        for made in message.get("tool_calls") or []:
            yield Said("call", made["function"]["arguments"], made["function"]["name"], made["id"])


def read_responses(body, kept):
    yield from kept.get(body.get("previous_response_id"), [])
    given = body["input"]
    for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
        item = kept[item["id"]] if item.get("type") == "item_reference" else item
        if item.get("type") == "function_call":
            yield Said("call", item["arguments"], item["name"], item["call_id"])
        elif item.get("type") == "function_call_output":
            yield Said("result", text_of(item["output"]), id=item["call_id"])
        elif item.get("role") in ("user", "assistant"):
            yield Said(item["role"], text_of(item["content"]))


def read_messages(body, _):
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                yield Said("call", json.dumps(block["input"]), block["name"], block["id"])
            elif block["type"] == "tool_result":
                yield Said("result", text_of(block.get("content")), id=block["tool_use_id"])
            elif block["type"] == "text" and message["role"] != "system":
                yield Said(message["role"], block["text"])


def write_chat(name, turn, calls):
    made = [
        {"id": id, "type": "function", "function": {"name": tool, "arguments": text}}
        for id, tool, text in calls
    ]
    head = {"id": name, "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12}
    reason = "tool_calls" if calls else "stop"
    message = {"role": "assistant", "content": turn.text or None} | ({"tool_calls": made} if made else {})
    deltas = [{"role": "assistant", "content": ""}] + [{"content": piece} for piece in halves(turn.text)]
    for index, (id, tool, text) in enumerate(calls):
        start = {"index": index, "id": id, "type": "function", "function": {"name": tool, "arguments": ""}}
        deltas.append({"tool_calls": [start]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in halves(text)
        ]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": reason})
    events = [head | {"object": "chat.completion.chunk", "choices": [choice]} for choice in choices]
    events += [head | {"object": "chat.completion.chunk", "choices": [], "usage": usage}, "[DONE]"]
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return head | {"object": "chat.completion", "choices": [choice], "usage": usage}, events


def write_responses(name, turn, calls):
    items = [{"type": "reasoning", "id": f"rs_{name}", "summary": []}] if turn.thinking else []
    part = {"type": "output_text", "text": turn.text, "annotations": []}
    if turn.text:
        items.append(
            {
                "type": "message",
                "id": f"msg_{name}",
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        )
    for id, tool, text in calls:
        items.append(
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": tool, "arguments": text}
            | {"status": "completed"}
        )
    usage = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    whole = {"id": name, "object": "response", "created_at": 1, "model": "scripted", "status": "completed"}
    whole |= {
        "output": items,
        "usage": usage,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    events = [{"type": "response.created", "response": whole | {"output": [], "status": "in_progress"}}]
    for index, item in enumerate(items):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
        if item["type"] == "message":
            at["content_index"] = 0
            events.append({"type": "response.content_part.added", "part": part | {"text": ""}} | at)
            events += [
                {"type": "response.output_text.delta", "delta": piece} | at for piece in halves(turn.text)
            ]
        for piece in halves(item.get("arguments", "")):
            events.append({"type": "response.function_call_arguments.delta", "delta": piece} | at)
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def write_messages(name, turn, calls):
    blocks, streamed = [], []
    if turn.thinking:
        blocks.append({"type": "thinking", "thinking": "Hm.", "signature": "signed"})
        deltas = [
            {"type": "thinking_delta", "thinking": "Hm."},
            {"type": "signature_delta", "signature": "signed"},
        ]
        streamed.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if turn.text:
        blocks.append({"type": "text", "text": turn.text})
        deltas = [{"type": "text_delta", "text": piece} for piece in halves(turn.text)]
        streamed.append(({"type": "text", "text": ""}, deltas))
    for id, tool, text in calls:
        block = {"type": "tool_use", "id": id, "name": tool, "input": {}}
        blocks.append(block | {"input": json.loads(text) if text.endswith("}") else text})
        streamed.append(
            (block, [{"type": "input_json_delta", "partial_json": piece} for piece in halves(text)])
        )
    stop = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
    whole = {"id": name, "type": "message", "role": "assistant", "model": "scripted", "content": blocks}
    whole |= {"usage": {"input_tokens": 10, "output_tokens": 2}}
    events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
    for index, (start, deltas) in enumerate(streamed):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    ]
    return whole | stop, events


FORMATS = {
    "/v1/chat/completions": (read_chat, write_chat),
    "/v1/responses": (read_responses, write_responses),
    "/v1/messages": (read_messages, write_messages),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, status, body, **headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(data)} | headers
        ).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, turn, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        midway = turn.midway
        for event in events[:-3] if turn.cut else events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"{name}data: {data}\n\n".encode())
            if midway and halves(turn.text)[0] in data:
                midway, _ = None, midway()

    def do_GET(self):
        self.send(200, {"object": "list", "data": [{"id": "scripted"}]})

    def do_POST(self):
        provider, path = self.server.provider, self.path.partition("?")[0]
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        started = time.perf_counter()
        if path not in FORMATS:
            return self.send(200, {"input_tokens": 10})
        body, (read, write) = json.loads(raw), FORMATS[path]
        conversation = list(read(body, provider.kept))
        tools = {said.id: said.tool for said in conversation if said.role == "call"}
        results = [said for said in conversation if said.role == "result"]
        if set(tools) != {said.id for said in results}:
            return self.send(400, {"error": {"message": "each call needs one result"}})
        for said in results:
            said.tool = tools[said.id]
        provider.requests.append(
            {"raw": raw, "body": body, "headers": self.headers, "conversation": conversation}
        )
        turn = provider.script(conversation)
        if turn.status != 200:
            return self.send(turn.status, {"error": {"message": turn.text}}, retry_after=7)
        name = f"reply{next(provider.numbers)}"
        calls = [
            (
                provider.call_id or f"call_{name}_{index}",
                tool,
                args if isinstance(args, str) else json.dumps(args),
            )
            for index, (tool, args) in enumerate(turn.calls)
        ]
        whole, events = write(name, turn, calls)
        provider.replies.append((whole, events))
        if "output" in whole:
            provider.kept |= {item["id"]: item for item in whole["output"]}
            provider.kept[name] = conversation + list(read_responses({"input": whole["output"]}, {}))
        provider.thinking_ms = (time.perf_counter() - started) * 1000
        return self.stream(turn, events) if body.get("stream") else self.send(200, whole, request_id=name)


class Provider:
    def __init__(self, script=None):
        self.script, self.requests, self.replies, self.kept = script, [], [], {}
        self.numbers, self.call_id = itertools.count(1), None
        self.server = RoomyServer(("127.0.0.1", 0), Handler)
        self.server.provider, self.server.handle_error = self, lambda *_: None
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def say(self, *turns):
        """Scripts the next replies. After them, it repeats whatever it was last told."""
        left = list(turns)
        self.script = lambda heard: left.pop(0) if left else approved_calls(heard) or Turn(heard[-1].text)

    def upstream(self, more=""):
        """For the configuration's `serve`."""
        return (
            f'upstream = {{ openai = {{ url = "{self.url}/v1", key = "provider-key", {more} }},'
            f' anthropic = {{ url = "{self.url}", key = "provider-key" }} }}'
        )

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
