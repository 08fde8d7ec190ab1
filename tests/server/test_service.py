"""Bad requests, overload, shutdown, takeover, the webhook and the API's description."""

import base64
import contextlib
import hmac
import json
import queue
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from openapi_spec_validator import validate
from support import ROOT
from support.server import API, ASKS_ONCE, CLIENT, OFFICE, Server, check_schema, eventually

SLOW = 'return llm.ask("When?", "text")'


def test_the_description_is_valid_and_has_every_route(tmp_path):
    validate(API)
    routed = set(re.findall(r'\{"([A-Z]+)", "(/[^"]*)"', (ROOT / "server/routes.c").read_text()))
    assert routed == {(method.upper(), path) for path, methods in API["paths"].items() for method in methods}
    with Server(tmp_path) as server:
        assert server.get("/openapi.json", token=None).json == API
        assert server.get("/healthz", token=None).json["status"] == "ok"


def test_malformed_input_names_its_cause(tmp_path):
    bodies = [
        ('{"plan": ', "not JSON"),
        ("[]", "JSON object"),
        ("", "either `request` or `plan`"),
        ('{"plan": "a", "request": "b"}', "either `request` or `plan`"),
        ('{"plan": "a", "plan": "b"}', "plan"),
        ('{"plan": 1}', "plan"),
        ('{"plan": "a", "input": {}}', "inputs"),
        ('{"plan": "a", "wait": "no"}', "wait"),
        ('{"plan": "a", "secrets": {"a": 1}}', "secret"),
        ('{"plan": "a", "user": "a\\u0000b"}', "NUL"),
        (json.dumps({"plan": "a", "user": "u" * 2000}), "256 bytes"),
        ('{"inputs": ' + "[" * 100000, "not JSON"),
    ]
    with Server(tmp_path) as server:
        for body, words in bodies:
            reply = server.post("/v1/runs", body)
            assert (reply.status, words in reply.message) == (400, True), reply.text
        for query in ("limit=0", "limit=x", "status=odd", "user=%ff", "before=%ff"):
            reply = server.get(f"/v1/runs?{query}")
            assert (reply.status, query.partition("=")[0] in reply.message) == (400, True), reply.text
        assert server.get("/v2/runs").status == 404
        assert server.call("PUT", "/v1/runs").headers["Allow"] == "POST, GET"
        assert server.get("/v1/runs").json["runs"] == []
        assert (
            server.post("/v1/runs", b'\xef\xbb\xbf{"plan": "return 1", "user": null}\r\n').json["result"] == 1
        )


def test_oversized_bodies_are_refused(tmp_path):
    with Server(tmp_path, "serve { max_body = 2000 }") as server:
        fits = '{"plan": "return 1"}'.ljust(2000)
        assert server.post("/v1/runs", fits).status == 200
        for body in (fits + " ", b" " * 8_000_000, iter([fits.encode(), b" "])):
            assert server.post("/v1/runs", body).status == 413
        assert server.post("/v1/runs", headers={"Content-Length": str(10**12)}).status == 413


def test_slow_clients_are_refused(tmp_path):
    with Server(tmp_path, "serve { client_seconds = 3 }") as server:
        start = f"POST /v1/runs HTTP/1.1\r\nAuthorization: Bearer {CLIENT}\r\n"

        def drip(opening):
            with socket.create_connection(("127.0.0.1", server.port), timeout=0.1) as slow:
                slow.sendall(opening.encode())
                for _ in range(600):
                    with contextlib.suppress(TimeoutError):
                        return slow.recv(100)
                    with contextlib.suppress(OSError):
                        slow.sendall(b"a")
            return None

        with ThreadPoolExecutor(2) as pool:
            refusals = pool.map(drip, [start + "X-Slow: ", start + "Content-Length: 1000\r\n\r\n"])
            assert [refusal[:12] for refusal in refusals] == [b"HTTP/1.1 408"] * 2


def test_overload_is_refused_and_one_user_cannot_cause_it(tmp_path, slow_model):
    with Server(tmp_path, slow_model.config() + "serve { max_runs = 4 }") as server:
        replies = [server.post("/v1/runs", {"plan": SLOW, "user": user, "wait": False}) for user in "aaaabc"]
        assert [reply.status for reply in replies] == [202, 202, 202, 429, 202, 503]
        assert replies[-1].headers["Retry-After"] == "1"
        assert server.metric("bactrian_runs_active") == 4
        slow_model.release.set()
        eventually(lambda: server.metric("bactrian_runs_active") == 0)
        assert (
            server.metric('bactrian_runs_total{status="done"}')
            == server.metric("bactrian_run_seconds_count")
            == 4
        )
        assert server.metric('bactrian_http_replies_total{code="429"}') == 1


def test_a_greedy_or_crashing_run_takes_no_other_with_it(tmp_path, slow_model):
    config = """limits { steps = 2e6, memory = 8e6 }
    tool "crash" { effect = "read", command = { "sh", "-c", "kill -SEGV $$" } }"""
    plans = {
        "while true do end": "limit",
        "local s = 'x' while true do s = s .. s end": "limit",
        "local function f() return 1 + f() end return f()": "limit",
        "local function f(s) return (s:gsub('.', f)) end return f('x')": "limit",
        "crash{}": "tool",
    }
    with Server(tmp_path, config + slow_model.config()) as server:
        bystander = server.run(SLOW, wait=False)
        assert {plan: server.run(plan)["error"]["kind"] for plan in plans} == plans
        slow_model.release.set()
        assert server.settled(bystander)["result"] == "late"


def test_sigterm_drains(tmp_path, slow_model):
    with Server(tmp_path, slow_model.config()) as server, ThreadPoolExecutor(1) as pool:
        awaited, detached = pool.submit(server.run, SLOW), server.run(SLOW, wait=False)
        eventually(lambda: len(slow_model.reader_requests) == 2)
        server.process.terminate()
        eventually(server.refuses_connections)
        slow_model.release.set()
        assert awaited.result()["result"] == "late"
        assert server.process.wait(60) == 0
    with Server(tmp_path, None) as server:
        assert server.report(detached)["result"] == "late"
        assert len(slow_model.reader_requests) == 2


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_another_replica_takes_over(tmp_path, state, slow_model, ending):
    config, quick = (
        OFFICE + slow_model.config() + "serve { drain_seconds = 0 }",
        {"BACTRIAN_LEASE_SECONDS": "2"},
    )
    with (
        Server(tmp_path, config, state, quick) as first,
        Server(tmp_path, None, state, quick, "second") as second,
    ):
        report = first.run(f'send{{ to = "noah@example.com", body = "hi" }} {SLOW}', wait=False)
        eventually(lambda: slow_model.reader_requests)
        getattr(first.process, ending)()
        first.process.wait()
        slow_model.release.set()
        report = second.settled(report)
        assert (report["result"], len(report["calls"])) == ("late", 1)
        assert second.metric("bactrian_takeovers_total") == 1


def test_a_signed_webhook_is_retried_until_it_is_taken(tmp_path):
    received, codes = queue.Queue(), iter([500, 204])

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.put((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(next(codes))
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=lambda: [receiver.handle_request() for _ in range(2)], daemon=True).start()
        secret = base64.b64encode(b"key").decode()
        hook = f'url = "http://127.0.0.1:{receiver.server_port}/", secret = "whsec_{secret}"'
        with Server(
            tmp_path, OFFICE + f'serve {{ url = "https://example.com/b", webhook = {{ {hook} }} }}'
        ) as server:
            server.run("return 1")
            report = server.run(ASKS_ONCE)
            for headers, body in (received.get(timeout=60), received.get(timeout=60)):
                signed = f"{report['approval']}.{headers['webhook-timestamp']}.".encode() + body
                assert (
                    headers["webhook-signature"]
                    == "v1," + base64.b64encode(hmac.digest(b"key", signed, "sha256")).decode()
                )
                assert headers["webhook-id"] == report["approval"]
                assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300
                check_schema(json.loads(body), API["components"]["schemas"]["Waiting"])
                assert json.loads(body)["data"]["url"] == f"https://example.com/b/#{report['run']}"
                assert b"evil" not in body
            eventually(lambda: server.metric('bactrian_webhooks_total{outcome="sent"}') == 1)
