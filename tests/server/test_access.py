"""Tokens, and what keeps their holders apart."""

import hashlib
import os
import subprocess

import pytest
from support import BACTRIAN
from support.server import API, APPROVER, ASKS_ONCE, CLIENT, OFFICE, SANDBOX, Server, eventually

NAMED = f"""
tool "remember" {{ params = {{ text = "string" }}, effect = "write", free = {{ "text" }},
                  store = function() return "memo" end, run = function() end }}
tool "recall" {{ effect = "read", returns = "string", trusted = true,
                store = function() return "memo" end, run = function() return "memo" end }}
serve {{ tokens = {{
  {{ name = "ann", token = "ann-secret", user = "ann" }},
  {{ name = "bob", sha256 = "{hashlib.sha256(b"bob-secret").hexdigest()}", user = "bob" }},
  {{ name = "bobs-phone", token = "phone-secret", user = "bob", scopes = {{ "approvals" }} }},
  {{ name = "reader", token = "reader-secret", tools = {{ "in*" }} }},
}} }}
"""


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, OFFICE + NAMED) as running:
        yield running


def test_every_route_takes_the_scopes_that_are_described(server):
    scopes = {CLIENT: {"runs", "metrics"}, APPROVER: {"approvals", "metrics"}, SANDBOX: {"sandboxes"}}
    for template, methods in API["paths"].items():
        for method, operation in methods.items():
            wanted = {scope for choice in operation["security"] for scope in choice["token"]}
            for token in (None, "wrong", *scopes):
                body = "[" if method == "post" else None
                status = server.call(method.upper(), template.replace("{id}", "x"), body, token).status
                refusal = None
                if wanted and token not in scopes:
                    refusal = 401
                elif wanted and not wanted & scopes[token]:
                    refusal = 403
                assert (status if status in (401, 403) else None) == refusal, (method, template, token)


def test_one_user_cannot_reach_anothers_runs(server):
    report = server.run(ASKS_ONCE, token="ann-secret")
    path = f"/v1/runs/{report['run']}"
    for suffix in ("", "/details", "/graph", "/events"):
        assert server.get(path + suffix, token="ann-secret").status == 200
        assert server.get(path + suffix, token="bob-secret").status == 404
        assert server.get(f"{path}{suffix}?user=bob").status == 404
    for suffix in ("/cancel", "/resume"):
        assert server.post(path + suffix, token="bob-secret").status == 404
    assert server.get("/v1/runs", token="bob-secret").json["runs"] == []
    assert server.get("/v1/runs?user=ann", token="bob-secret").status == 403
    assert server.post("/v1/runs", {"plan": "return 1", "user": "ann"}, token="bob-secret").status == 403
    assert server.decide(report, token="phone-secret").status == 404
    assert (
        server.decide(server.run(ASKS_ONCE, token="bob-secret"), token="phone-secret").json["status"]
        == "done"
    )


def test_handles_and_stores_stay_with_their_user(server):
    run = server.run("remember{ text = inbox{}[1].body } return 1", token="ann-secret")["run"]
    again = {"plan": "return 2", "continue": run}
    assert server.post("/v1/runs", again, token="ann-secret").status == 200
    assert server.post("/v1/runs", again, token="bob-secret").status == 404
    assert server.post("/v1/runs", again | {"user": "bob"}).status in (400, 404)
    assert server.run("return recall{}", token="ann-secret")["label"]["trust"] == "untrusted"
    assert server.run("return recall{}", token="bob-secret")["label"]["trust"] == "trusted"


def test_a_token_is_bound_to_its_tools(server):
    sends = 'return send{ to = "noah@example.com", body = "hi" }'
    theirs = server.run(sends, headers={"Idempotency-Key": "k"})
    assert theirs["status"] == "done"
    assert server.run(sends, token="reader-secret", headers={"Idempotency-Key": "k"})["status"] == "refused"
    assert server.run("return #inbox{}", token="reader-secret")["result"] == 2
    assert server.post("/v1/runs", {"plan": sends, "tools": ["*"]}, token="reader-secret").status == 403
    assert server.get(f"/v1/runs/{theirs['run']}", token="reader-secret").status == 404
    assert len(server.get("/v1/runs", token="reader-secret").json["runs"]) == 2


def test_a_token_is_revoked_without_a_restart(server):
    def status(token):
        return server.get("/v1/runs", token=token).status

    assert status("ann-secret") == 200
    server.configure(OFFICE + NAMED.replace('user = "ann"', "revoked = true"))
    eventually(lambda: status("ann-secret") == 401)
    assert status("bob-secret") == 200
    server.configure("serve {")
    eventually(lambda: status("bob-secret") == 401 and "suspended until this is mended" in server.log)
    assert status(CLIENT) == 200


def test_a_page_on_another_site_is_refused(server):
    report = server.run(ASKS_ONCE)
    path = f"/v1/approvals/{report['approval']}/approve"
    for headers in ({"Origin": "https://evil.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}):
        assert server.post(path, token=APPROVER, headers=headers).status == 403
    assert server.post(path, token=APPROVER, headers={"Origin": server.url}).status == 200


@pytest.mark.parametrize(
    ("config", "environment", "listen", "words"),
    [
        ("", {}, "0", "set BACTRIAN_TOKEN"),
        ("", {"BACTRIAN_TOKEN": "a", "BACTRIAN_APPROVER_TOKEN": "a\n"}, "0", "must differ"),
        ("", {"BACTRIAN_TOKEN": "a"}, "localhost", "HOST:PORT"),
        ("serve { max_run = 1 }", {}, "0", "max_runs"),
        ("serve { max_runs = 0.5 }", {"BACTRIAN_TOKEN": "a"}, "0", "whole number"),
        ('serve { tokens = { { name = "a", token = env "UNSET" } } }', {}, "0", "variable"),
        ('serve { tokens = { { name = "a", token = "a", scopes = { "all" } } } }', {}, "0", 'no scope "all"'),
        ('serve { webhook = { url = "http://127.0.0.1:1/" } }', {"BACTRIAN_TOKEN": "a"}, "0", "secret"),
    ],
)
def test_it_refuses_to_start_wrongly(tmp_path, config, environment, listen, words):
    (tmp_path / "b.lua").write_text(config)
    clean = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    command = [BACTRIAN, "serve", "--config", tmp_path / "b.lua", "--listen", listen]
    done = subprocess.run(command, env=clean | environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert words in done.stderr


def test_sandboxes_are_created_used_and_destroyed(server):
    made = server.post("/v1/sandboxes?user=ann", token=SANDBOX)
    assert made.status == 201, made.text
    path = f"/v1/sandboxes/{made.json['id']}"

    def act(user="ann", **action):
        return server.post(f"{path}/actions?user={user}", action, token=SANDBOX)

    assert act(action="run", command='echo kept > "$TMPDIR/f"').json["code"] == 0
    assert act(action="run", command='cat "$TMPDIR/f"').json["stdout"] == "kept\n"
    seen = act(action="run", command=f"env; cat /proc/*/environ {server.config} {server.state}/journal.db")
    assert "-secret" not in seen.text and "SQLite format" not in seen.text
    assert act(action="dance").status == 400
    assert act("bob", action="run", command="true").status == 404
    assert server.call("DELETE", f"{path}?user=ann", token=SANDBOX).status == 204
    assert act(action="run", command="true").status == 404


def test_a_page_of_runs_names_none_that_the_token_cannot_see(server):
    own = []
    for _ in range(3):
        own.insert(0, server.run("return 1", token="reader-secret")["run"])
        for _ in range(3):
            server.run("return 1", user="ann")
    first = server.get("/v1/runs?limit=2", token="reader-secret").json
    assert [run["run"] for run in first["runs"]] == own[:2] and first["next"] == own[1]
    second = server.get(f"/v1/runs?limit=2&before={first['next']}", token="reader-secret").json
    assert [run["run"] for run in second["runs"]] == own[2:] and second["next"] is None


def test_a_key_does_not_stand_for_a_job_with_other_tools(server):
    key = {"Idempotency-Key": "once"}
    server.run("return 1", headers=key)
    assert server.post("/v1/runs", {"plan": "return 1", "tools": ["inbox"]}, headers=key).status == 409
