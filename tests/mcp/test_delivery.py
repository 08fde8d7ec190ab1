"""A call reaches its server at most once, whatever becomes of the connection or the session."""

import contextlib
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.loopback import serving
from support.mcp_http import JSON, Remote, definition, text
from support.server import Server, eventually
from support.workspace import Workspace

SEATS = 64


def declaration(site, keys="", server_keys=""):
    return f"""user "emma" mcp "bank" {{ url = "{site.url}/mcp", {server_keys}
      tools = {{ pay = {{ effect = "write", audience = "user", {keys} }} }} }}"""


@contextlib.contextmanager
def bank(tmp_path, call, keys="", server_keys=""):
    remote = Remote([definition("pay", "id")], call)
    with serving(remote) as site:
        space = Workspace(tmp_path, declaration(site, keys, server_keys))
        space.trust()
        yield space, remote


def hang_up(name, arguments, request):
    request.connection.shutdown(socket.SHUT_RDWR)


def test_a_reused_connection_that_closes_unanswered_carries_one_call(tmp_path):
    with bank(tmp_path, hang_up) as (space, remote):
        assert space.exec("bank.pay{ id = 1 }")["status"] != "done"
    assert remote.names() == ["pay"]


def test_each_call_bears_its_own_key(tmp_path):
    with bank(tmp_path, lambda *_: text("paid")) as (space, remote):
        space.result("bank.pay{ id = 1 } bank.pay{ id = 1 }")
    first, second = (call["_meta"]["bactrian/idempotencyKey"] for call in remote.calls)
    assert first and second and first != second


def sdk_refusal(message):
    return json.dumps({"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}).encode()


@pytest.mark.parametrize(
    "lost",
    [
        (404, b""),
        (400, sdk_refusal("Bad Request: No valid session ID provided"), JSON),
        (400, sdk_refusal("Bad Request: Server not initialized"), JSON),
        (400, b"Invalid or missing session ID"),
    ],
)
def test_a_lost_session_is_renewed(tmp_path, lost):
    def pay_and_restart(*_):
        remote.live.clear()
        return text("paid")

    with bank(tmp_path, pay_and_restart) as (space, remote):
        remote.lost = lost
        assert space.result("return { bank.pay{ id = 1 }, bank.pay{ id = 2 } }") == ["paid", "paid"]
    assert [call["arguments"]["id"] for call in remote.calls] == [1, 2]


def test_any_other_400_is_not_sent_again_and_the_next_call_works(tmp_path):
    def refuse_once(name, arguments, request):
        return request.reply(400, b"no") if len(remote.calls) == 1 else text("paid")

    with bank(tmp_path, refuse_once) as (space, remote):
        plan = "return { (pcall(bank.pay, { id = 1 })), (pcall(bank.pay, { id = 2 })) }"
        assert space.result(plan) == [False, True]
    assert [call["arguments"]["id"] for call in remote.calls] == [1, 2]


def test_a_remote_server_is_reached_through_a_proxy(tmp_path):
    remote = Remote([definition("pay", "id")], lambda *_: text("paid"))
    with serving(lambda request: request.reply(500)) as direct, serving(remote) as proxy:
        space = Workspace(tmp_path, declaration(direct, server_keys=f'proxy = "{proxy.url}",'))
        space.trust()
        assert space.result("return bank.pay{}") == "paid"
    assert not direct.seen and {path for _, path, _ in proxy.seen} == {f"{direct.url}/mcp"}


def test_users_past_the_last_seat_wait_their_turn(tmp_path):
    full = threading.Event()

    def hold(*_):
        full.wait()
        return text("paid")

    with bank(tmp_path, hold) as (space, remote), Server(space.folder, None, space.state) as server:
        with ThreadPoolExecutor(SEATS + 4) as pool:
            reports = pool.map(lambda n: server.run("return bank.pay{}", user=f"u{n}"), range(SEATS + 4))
            try:
                eventually(
                    lambda: (
                        len(remote.calls) == SEATS and len(space.report("runs", "--limit", "0")) == SEATS + 4
                    )
                )
                assert len(remote.calls) == SEATS
            finally:
                full.set()
        assert [report["result"] for report in reports] == ["paid"] * (SEATS + 4)


RETRIES = "for _ = 1, 3 do if pcall(bank.pay, { id = 1 }) then break end end"


def awaits_doubt(report):
    return report["status"] == "waiting" and any(call.get("in_doubt") for call in report["calls"])


def refusal(code, **more):
    return lambda *_: {"error": {"code": code, "message": "no"} | more}


@pytest.mark.parametrize(
    "answer",
    [
        hang_up,
        lambda name, arguments, request: request.reply(502),
        lambda name, arguments, request: request.reply(200, b"{", JSON),
        refusal(-32001),
    ],
    ids=["lost", "gateway", "unreadable", "timed out behind a gateway"],
)
def test_a_write_with_no_answer_is_in_doubt_and_its_retry_asks(tmp_path, answer):
    with bank(tmp_path, answer) as (space, remote):
        assert awaits_doubt(space.exec(RETRIES))
    assert remote.names() == ["pay"]


def test_a_write_that_times_out_is_in_doubt_and_its_retry_asks(tmp_path):
    def wait_for_hang_up(name, arguments, request):
        request.rfile.read()

    with bank(tmp_path, wait_for_hang_up) as (space, remote):
        config = space.read("bactrian.lua")
        for seconds in (0.5, 5, 50):  # on a busy machine, the time may be up before the call is sent
            space.configure(config.replace("tools =", f"timeout = {seconds}, tools ="))
            report = space.exec(RETRIES)
            if report["status"] != "done":
                break
        assert awaits_doubt(report)
        eventually(remote.names)
    assert remote.names() == ["pay"]


@pytest.mark.parametrize(
    "answer",
    [
        refusal(-32602),
        lambda *_: text("no") | {"isError": True},
        lambda name, arguments, request: request.reply(429),
    ],
)
def test_a_write_that_was_refused_is_not_in_doubt(tmp_path, answer):
    with bank(tmp_path, answer) as (space, remote):
        assert space.exec(RETRIES)["status"] == "done"
    assert remote.names() == ["pay"] * 3


def test_an_idempotent_call_is_sent_again_under_the_same_key(tmp_path):
    def lose_the_first(*call):
        return hang_up(*call) if len(remote.calls) == 1 else text("paid")

    with bank(tmp_path, lose_the_first, "idempotent = true") as (space, remote):
        assert space.exec(RETRIES)["status"] == "done"
    first, second = remote.calls
    assert first == second


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (refusal(-32000, data={"code": "no_funds"}), "no_funds"),
        (refusal(-32602), "-32602"),
        (lambda *_: text({"error": {"code": "no_funds"}}) | {"isError": True}, "no_funds"),
        (lambda *_: text("Error executing tool pay: no_funds: 3 short") | {"isError": True}, "no_funds"),
        (refusal(-32000, data={"code": "HOSTILE"}), "none"),
        (lambda *_: text("it was not no_funds") | {"isError": True}, "none"),
    ],
)
def test_a_declared_error_code_reaches_the_plan(tmp_path, answer, code):
    with bank(tmp_path, answer, 'errors = { "no_funds", "-32602" }') as (space, _):
        assert space.result('local _, _, code = pcall(bank.pay, {}) return code or "none"') == code
