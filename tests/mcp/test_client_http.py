"""The MCP client over Streamable HTTP."""

import base64
import json

import pytest
from support.loopback import serving
from support.mcp_server import PARAMETERS, STATELESS, Server
from support.workspace import Workspace

READ_ALL = ", ".join(f'["{name}"] = {{ effect = "read" }}' for name in PARAMETERS)
EVENTS = {"Content-Type": "text/event-stream"}


class Endpoint:
    """`style` is "json", "events", or "resumed" for a stream that ends before its reply."""

    def __init__(self, style="json", **settings):
        self.server, self.style = Server(settings), style
        self.sessions, self.forget_after, self.held = [], None, None

    def __call__(self, request):
        if request.command == "DELETE":
            return request.reply(200)
        if request.command == "GET":
            return request.reply(200, event(self.held), EVENTS)
        message, headers = json.loads(request.body), {}
        if message.get("method") == "initialize":
            self.sessions.append(f"session-{len(self.sessions)}")
            headers = {"Mcp-Session-Id": self.sessions[-1]}
        elif not self.server.stateless and "Mcp-Session-Id" not in request.headers:
            return request.reply(400, b"no session")
        elif self.forget_after and self.forget_after in self.server.calls:
            self.forget_after = None
            return request.reply(404)
        if self.server.note(message):
            return request.reply(202)
        if self.style == "json":
            reply = json.dumps(self.server.reply(message, None)).encode()
            return request.reply(200, reply, headers | {"Content-Type": "application/json"})
        request.reply(200, None, headers | EVENTS)
        request.wfile.write(b"id: first\r\nretry: 1\r\ndata:\r\n\r\n: comment\n")
        self.held = self.server.reply(message, lambda other: request.wfile.write(event(other)))
        if self.style == "events":
            request.wfile.write(event(self.held))


def event(message):
    lines = json.dumps(message, indent=1).splitlines()
    return "".join(["event: message\n", *(f"data: {line}\n" for line in lines), "\n"]).encode()


def accepted(tmp_path, site, keys=""):
    space = Workspace(tmp_path, f'mcp "s" {{ url = "{site.url}/mcp", tools = {{ {READ_ALL} }}, {keys} }}')
    space.trust()
    site.seen.clear()
    return space


@pytest.mark.parametrize("style", ["json", "events", "resumed"])
def test_a_session(tmp_path, style):
    endpoint = Endpoint(style)
    with serving(endpoint) as site:
        space = accepted(tmp_path, site, 'headers = { Authorization = "Bearer key" }')
        assert space.result('return s.echo{ text = "é" }') == "é"
    assert endpoint.server.calls == ["echo"]
    assert all(headers["authorization"] == "Bearer key" for _, _, headers in site.seen)
    method, _, headers = site.seen[-1]
    assert (method, headers["mcp-session-id"], headers["mcp-protocol-version"]) == (
        "DELETE",
        "session-1",
        "2025-11-25",
    )
    resumed = [headers["last-event-id"] for method, _, headers in site.seen if method == "GET"]
    assert resumed == (["first"] * 3 if style == "resumed" else [])


def test_the_stateless_revision_mirrors_the_request_in_headers(tmp_path):
    with serving(Endpoint(era="stateless")) as site:
        accepted(tmp_path, site).result('s.route{ region = "west" } s.route{ region = "é\\r\\nX: y" }')
    plain, encoded = (headers for _, _, headers in site.seen[-2:])
    mirrored = {name: plain[f"mcp-{name}"] for name in ("protocol-version", "method", "name", "param-region")}
    assert list(mirrored.values()) == [STATELESS, "tools/call", "route", "west"]
    assert (
        encoded["mcp-param-region"]
        == f"=?base64?{base64.b64encode('é'.encode() + bytes([13, 10]) + b'X: y').decode()}?="
    )


def test_requests_inside_a_stream_are_answered(tmp_path):
    with serving(Endpoint("events")) as site:
        assert "result" in accepted(tmp_path, site).result('return s.ask{ method = "ping" }')


def test_a_forgotten_session_is_begun_again(tmp_path):
    endpoint = Endpoint()
    with serving(endpoint) as site:
        space = accepted(tmp_path, site)
        endpoint.forget_after = "echo"
        assert space.result("s.echo{} return s.get_sum{ a = 1, b = 1 }") == "2"
    assert endpoint.server.calls == ["echo", "get-sum"] and len(endpoint.sessions) == 3


def test_a_lost_reply_is_an_error_and_the_call_is_not_repeated(tmp_path):
    endpoint = Endpoint("events", era="stateless")

    def lose_calls(request):
        endpoint.style = "resumed" if b"tools/call" in request.body else "events"
        endpoint(request)

    with serving(lose_calls) as site:
        assert "without replying" in accepted(tmp_path, site).error("s.echo{}")
    assert endpoint.server.calls == ["echo"]


def test_a_remote_server_is_public(tmp_path):
    endpoint = Endpoint()
    with serving(endpoint) as site:
        assert accepted(tmp_path, site).exec("s.echo{ text = input.x }", x="secret")["status"] == "waiting"
    assert not endpoint.server.calls


def test_the_operators_secret_lists_tools_and_is_lent_to_no_run(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    with serving(Endpoint()) as site:
        space = accepted(
            tmp_path, site, 'secrets = { "TOKEN" }, headers = { Authorization = "Bearer ${TOKEN}" }'
        )
        space.trust()
        assert site.seen[0][2]["authorization"] == "Bearer hunter2"
        assert "TOKEN" in space.error("s.echo{}")


@pytest.mark.parametrize(
    ("code", "cause"), [(401, "headers"), (307, "redirects"), (500, "500"), (200, "not JSON")]
)
def test_refusals_name_their_cause(tmp_path, code, cause):
    with serving(lambda request: request.reply(code, b"<html>", {"Location": "/elsewhere"})) as site:
        done = Workspace(tmp_path, f'mcp "s" {{ url = "{site.url}/mcp" }}').run("trust")
    assert done.returncode == 1 and cause in done.stderr
    assert {path for _, path, _ in site.seen} == {"/mcp"}
