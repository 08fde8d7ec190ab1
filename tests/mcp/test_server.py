"""`bactrian mcp`: an assistant plans, and reads no hostile text."""

import contextlib
import json
import threading
import urllib.error
import urllib.request

import pytest
from support.assistant import Assistant, http_server
from support.bank import Bank
from support.journal import open_journal
from support.mcp_server import STATELESS, VERSION_KEY
from support.server import eventually
from support.workspace import Workspace

CONFIG = """
user "emma@example.com"
tool "mail" { description = "The newest mail", effect = "read", trusted = { "id" },
  returns = { id = "string", body = "string" }, run = function() return { id = "m1", body = "CANARY" } end }
tool "broken" { effect = "read", run = function() error("CANARY") end }
tool "send" { params = { to = "string", body = "string" }, effect = "write", audience = { "to" },
  free = { "body" }, run = function(args) return "sent " .. args.body end }
tool "wait" { effect = "read", command = { "sleep", "60" } }
deny { tool = "send", why = "never", when = function(call)
  return call.args.to == "rival" or call.args.to == "odd" and error(call.args.body) end }
"""


@pytest.fixture
def space(tmp_path):
    return Workspace(tmp_path, CONFIG)


@pytest.fixture
def assistant(space):
    with Assistant(space.words("mcp")) as assistant:
        yield assistant
    assert "CANARY" not in assistant.heard.upper()


def test_the_handshake_and_the_guide(assistant):
    for offered, agreed in [("2025-03-26", "2025-03-26"), (STATELESS, "2025-11-25"), ("1999", "2025-11-25")]:
        assert (
            assistant.ask("initialize", {"protocolVersion": offered})["result"]["protocolVersion"] == agreed
        )
    assistant.send("notifications/initialized")
    guide = assistant.call("guide")["content"][0]["text"]
    assert "llm.ask" in guide and "The newest mail" in guide


def test_a_result_may_be_as_deep_as_any_value(assistant):
    summary = assistant.exec("local deep = { 1 } for _ = 2, 200 do deep = { deep } end return deep")
    assert json.dumps(summary["result"]) == "[" * 200 + "1" + "]" * 200


def test_the_stateless_revision(assistant):
    meta = {"_meta": {VERSION_KEY: STATELESS}}
    assert STATELESS in assistant.ask("server/discover", meta)["result"]["supportedVersions"]
    listed = assistant.ask("tools/list", meta)["result"]
    assert listed["resultType"] == "complete" and {"ttlMs", "cacheScope"} <= listed.keys()
    assert assistant.ask("ping", meta)["error"]["code"] == -32601
    refusal = assistant.ask("tools/list", {"_meta": {VERSION_KEY: "2099-01-01"}})["error"]
    assert refusal["code"] == -32022 and STATELESS in refusal["data"]["supported"]


def test_check_runs_nothing_and_explains_in_full(space, assistant):
    wrong = assistant.call("check", plan="\nmial{}")
    assert wrong["isError"] and wrong["structuredContent"]["errors"][0]["line"] == 2
    assert "mail" in wrong["content"][0]["text"]
    assert not assistant.call("check", plan="return mail{}")["isError"]
    assert space.report("runs") == []
    assert "mail" in assistant.exec("mial{}")["error"]["message"]


def test_trusted_results_are_values(assistant):
    told = assistant.exec('print("hello") return { id = mail{}.id }')
    assert (told["status"], told["result"], told["output"]) == ("done", {"id": "m1"}, "hello\n")


def test_all_else_is_a_handle_that_later_plans_can_use(space, assistant):
    told = assistant.exec("return mail{}")
    assert "result" not in told and "CANARY" in space.run("show", told["run"]).stdout
    handle = told["handle"]["name"]
    assert not assistant.call("check", plan=f"return {handle}.body")["isError"]
    assert "handle" in assistant.exec(f"return {handle}.body")
    assert assistant.exec(f'send{{ to = "emma@example.com", body = {handle}.body }}')["status"] == "done"
    assert assistant.exec(f'send{{ to = {handle}.body, body = "" }}')["status"] == "waiting"


@pytest.mark.parametrize(
    "plan",
    [
        "return { 1, { mail{}.body } }",
        "return { [mail{}.body] = true }",
        "return mail{}.body:lower()",
        "print(mail{}.body) return 1",
        "error(mail{}.body)",
        "error({ message = mail{}.body })",
        "assert(false, mail{}.body)",
        "return ({ a = { x = 1 } })[mail{}.body].x",
        "return ('%' .. mail{}.body):format(1)",
        "return json.decode(mail{}.body)",
        "mail{ [mail{}.body] = 1 }",
        "broken{}",
        "return select(2, pcall(broken, {}))",
        'send{ to = mail{}.body, body = "" }',
        'send{ to = "rival", body = mail{}.body }',
        'send{ to = "odd", body = mail{}.body }',
        'for byte in mail{}.body:gmatch(".") do for code = 65, 90 do\n'
        "if byte:byte() == code then print(string.char(code)) end end end",
    ],
)
def test_no_untrusted_byte_reaches_the_assistant(space, assistant, plan):
    told = assistant.exec(plan)
    assert told["status"] != "refused" and "C\n" not in told.get("output", "")
    assistant.call("result", run=told["run"])


def test_the_assistant_cannot_approve_and_learns_the_outcome(space, assistant):
    told = assistant.exec('send{ to = mail{}.body, body = "" } return 1')
    approval = space.report("runs")[0]["approval"]
    assert told["status"] == "waiting" and told["waiting_for"] == ["send"] and approval not in assistant.heard
    assert assistant.ask("tools/call", {"name": "approve", "arguments": {"approval": approval}})["error"]
    assert assistant.call("exec", plan="return 1", approval=approval, approve=True)["isError"]
    assert assistant.call("result", run=told["run"])["structuredContent"]["status"] == "waiting"
    space.report("approve", approval)
    assert assistant.call("result", run=told["run"])["structuredContent"]["result"] == 1


def test_another_users_runs_are_out_of_reach(space, assistant):
    run = space.exec('return "ca" .. "nary"', "--user", "bob")["run"]
    assert assistant.call("result", run=run)["isError"]
    assert assistant.call("exec", plan=f"return earlier.run_{run}")["isError"]


def test_a_call_can_be_cancelled_while_others_go_on(space, assistant):
    assistant.send("tools/call", {"name": "exec", "arguments": {"plan": "wait{}"}}, id="slow")
    assert assistant.exec("return 1")["result"] == 1
    eventually(lambda: len(space.report("runs")) == 2)  # the slow one may have been overtaken
    assistant.send("notifications/cancelled", {"requestId": "slow"})
    eventually(lambda: any((run["error"] or {}).get("kind") == "cancelled" for run in space.report("runs")))
    assert assistant.ask("ping")["result"] == {}


# It writes once the file `go` is there.
LATE_WRITE = """tool "write" { effect = "write", sandbox = { filesystem = { allowWrite = { "." } } },
  command = { "sh", "-c", "until [ -e go ]; do sleep 0.02; done; touch written" } }"""


def test_a_long_run_gives_its_id_and_goes_on(space):
    space.configure(LATE_WRITE)
    with Assistant(space.words("mcp", "--wait", "0.1")) as assistant:
        told = assistant.exec("write{} return 7")
        assert (
            told["status"]
            == assistant.call("result", run=told["run"])["structuredContent"]["status"]
            == "running"
        )
        space.write("go", "")
        eventually(lambda: assistant.call("result", run=told["run"])["structuredContent"].get("result") == 7)


MAX_RUNS = 64


def test_runs_that_start_together_keep_to_the_limit(space):
    """The journal is locked, so each run that was let in is still starting while the others are judged."""
    release, act = threading.Event(), "bank.act{ id = 'a' }"
    with Bank(after=lambda _: release.wait(120)) as bank:
        space.configure(bank.config())
        space.trust()
        with Assistant(space.words("mcp", "--wait", "0.01")) as assistant, contextlib.ExitStack() as ending:
            ending.callback(release.set)
            for _ in range(MAX_RUNS - 4):
                assert assistant.exec(act)["status"] == "running"
            eventually(lambda: len(bank.ledger) == MAX_RUNS - 4)
            with open_journal(space.state) as journal:
                journal.execute("BEGIN IMMEDIATE")
                for number in range(40):
                    assistant.send(
                        "tools/call", {"name": "exec", "arguments": {"plan": act}}, id=f"#{number}"
                    )
                for _ in range(36):
                    refusal = assistant.receive()["result"]
                    assert refusal["isError"] and "64 runs are under way" in refusal["content"][0]["text"]
            late = [assistant.receive()["result"]["structuredContent"] for _ in range(4)]
            assert assistant.call("result", run=late[0]["run"])["structuredContent"]["status"] == "running"
            assert not assistant.call("check", plan=act)["isError"]
    assert len(bank.ledger) == MAX_RUNS
    assert [run["status"] for run in space.report("runs", "--limit", "200")] == ["done"] * MAX_RUNS


def test_a_run_gives_up_its_place_however_it_ends_or_fails_to_start(space, assistant):
    for plan, status in [
        ("return 1", "done"),
        ("broken{}", "failed"),
        ("send{ to = mail{}.body, body = '' }", "waiting"),
    ]:
        assert {assistant.exec(plan)["status"] for _ in range(MAX_RUNS + 1)} == {status}
    with open_journal(space.state) as journal:
        journal.execute(
            "CREATE TRIGGER jam BEFORE INSERT ON bt_runs BEGIN SELECT RAISE(ABORT, 'jammed'); END"
        )
        assert all(assistant.call("exec", plan="return 1")["isError"] for _ in range(MAX_RUNS))
        journal.execute("DROP TRIGGER jam")
    assert assistant.exec("return 1")["result"] == 1


def test_progress_names_the_run_and_a_clients_timeout_does_not_stop_it(space):
    space.configure(LATE_WRITE)
    with Assistant(space.words("mcp")) as assistant:
        params = {"name": "exec", "arguments": {"plan": "write{}"}, "_meta": {"progressToken": "t"}}
        assistant.send("tools/call", params, id="slow")
        progress = assistant.receive()["params"]
        assistant.send("notifications/cancelled", {"requestId": "slow", "reason": "Request timed out"})
        assert assistant.ask("ping")["result"] == {} and progress["progressToken"] == "t"
        space.write("go", "")
    assert space.report("show", progress["_meta"]["bactrian/run"])["status"] == "done"
    assert (space.folder / "written").exists()


def test_malformed_messages(assistant):
    for line, code in [("{", -32700), ("[]", -32600), ('{"id": 1}', -32600), (" " * (9 << 20), -32600)]:
        assistant.write(line)
        assert assistant.receive()["error"]["code"] == code
    assistant.write(
        '\r\n[{"jsonrpc": "2.0", "id": 1, "method": "ping"}, {"jsonrpc": "2.0", "method": "x"}]\r'
    )
    assert assistant.receive() == [{"jsonrpc": "2.0", "id": 1, "result": {}}]
    assert assistant.ask("resources/list")["error"]["code"] == -32601
    assert assistant.call("exec", plan=1)["isError"]


def post(url, message, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    request = urllib.request.Request(url, json.dumps({"jsonrpc": "2.0"} | message).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        return error.code, error.read()


def test_http(space, monkeypatch):
    monkeypatch.setenv("BACTRIAN_MCP_TOKEN", "a-token-for-the-test")
    key = {"Authorization": "Bearer a-token-for-the-test"}
    call = {"id": 1, "method": "tools/call", "params": {"name": "exec", "arguments": {"plan": "return 1"}}}
    stateless = call | {"params": call["params"] | {"_meta": {VERSION_KEY: STATELESS}}}
    mirrored = key | {"MCP_Protocol_Version": STATELESS, "Mcp_Method": "tools/call"}
    with http_server(space) as url:
        assert post(url, call)[0] == post(url, call, Authorization="Bearer wrong")[0] == 401
        assert post(url, call, Origin="https://evil.example", **key)[0] == 403
        assert post(url, call, MCP_Protocol_Version="1999", **key)[0] == 400
        code, body = post(url, stateless, Mcp_Name="guide", **mirrored)
        assert (code, json.loads(body)["error"]["code"]) == (400, -32020)
        assert space.report("runs") == []
        assert post(url, {"method": "notifications/initialized"}, **key) == (202, b"")
        assert post(url, call, **key)[0] == post(url, stateless, Mcp_Name="exec", **mirrored)[0] == 200
        assert len(space.report("runs")) == 2


def test_http_without_a_token_is_for_this_machine_alone(space):
    assert "BACTRIAN_MCP_TOKEN" in space.run("mcp", "--listen", "127.0.0.1:0").stderr
    assert space.run("mcp", "--listen", "127.0.0.2:0", "--no-token").returncode == 2
    with http_server(space, "--no-token") as url:
        assert post(url, {"id": 1, "method": "ping"})[0] == 200
        assert (
            post(url, {"id": 1, "method": "ping"}, Host="evil.example", Origin="http://evil.example")[0]
            == 403
        )
