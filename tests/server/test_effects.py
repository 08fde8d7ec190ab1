"""The ways in which an effect could happen twice, each seen from a ledger outside the runtime."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.bank import Bank, trusted
from support.journal import open_journal
from support.server import Server, eventually

TOOLS = """
user "ada@example.com"
tool "payee" { returns = "string", effect = "read", trusted = true, readers = "public", run = function() return "account-1111" end }
tool "confirm" { effect = "irreversible", run = function() end }
"""
RETRIES = "for _ = 1, 3 do if pcall(bank.act, { id = 'order' }) then return 'paid' end end"


def serve(folder, bank, state=None, **keys):
    trusted(folder / "bactrian.lua", TOOLS + bank.config(**keys))
    return Server(folder, None, state, {"BACTRIAN_LEASE_SECONDS": "2"})


def hang_up(_):
    raise ConnectionError


def test_an_approved_call_is_sent_once_though_its_reused_connection_closes(tmp_path):
    with Bank() as bank, serve(tmp_path, bank, effect="irreversible") as server:
        assert server.decide(server.run("bank.act{ id = 'first' }")).json["status"] == "done"
        bank.after = hang_up
        report = server.decide(server.run("bank.act{ id = 'second' }")).json
        assert bank.ledger == ["first", "second"] and report["calls"][0]["in_doubt"]


@pytest.mark.parametrize("fault", ["timeout", "lost connection"])
def test_a_plan_that_retries_an_unanswered_write_must_ask(tmp_path, fault):
    release = threading.Event()
    seconds = 4 if fault == "timeout" else 60  # which must also do for the handshake
    with Bank() as bank, serve(tmp_path, bank, server=f"timeout = {seconds}") as server:
        bank.after = hang_up if fault == "lost connection" else lambda _: release.wait(60)
        report = server.run(RETRIES)
        release.set()
        assert (report["status"], report["calls"][-1]["in_doubt"]) == ("waiting", True)
        assert server.decide(report, done=True).json["result"] == "paid"
        assert bank.ledger == ["order"]


def test_a_command_that_is_stopped_is_in_doubt_and_one_that_admits_failure_is_not(tmp_path):
    config = """for name, seconds in pairs { act = 60, act_briefly = 3 } do
      tool(name) { params = { how = "string" }, effect = "write", free = { "how" }, returns = "integer",
        command = function(args) return { "sh", "-c", "echo >>out/log; " .. args.how } end,
        sandbox = { filesystem = { allowWrite = { "out" } }, limits = { seconds = seconds } } }
      allow { tool = name }
    end"""
    (tmp_path / "out").mkdir()
    with Server(tmp_path, config) as server:
        for how, times in [("sleep 60", 1), ("kill -9 $$", 1), ("echo nonsense", 1), ("exit 1", 3)]:
            (tmp_path / "out/log").write_text("")
            tool = "act_briefly" if how == "sleep 60" else "act"
            report = server.run(f"for _ = 1, 3 do pcall({tool}, {{ how = '{how}' }}) end")
            assert (tmp_path / "out/log").read_text().count("\n") == times, how
            assert bool(report["calls"][-1].get("in_doubt")) == (times == 1), how


@pytest.mark.heavy
def test_a_replica_that_thaws_after_its_intent_sends_nothing(tmp_path, postgres):
    state = postgres.new_database()
    with (
        Bank() as bank,
        serve(tmp_path, bank, state) as frozen,
        Server(tmp_path, None, state, {"BACTRIAN_LEASE_SECONDS": "2"}, "other") as other,
        ThreadPoolExecutor(1) as pool,
    ):

        def freeze_while_connecting(message):
            intents = "SELECT count(*) FROM bt_events WHERE kind = 'call'"
            if message["method"] == "initialize" and postgres.sql(state, intents) == "1":
                bank.before = lambda _: None
                frozen.freeze()

        bank.before = freeze_while_connecting
        answer = pool.submit(frozen.run, "bank.act{ id = 'once' }")
        try:
            (doubted,) = eventually(lambda: other.get("/v1/runs?status=waiting").json["runs"])
            assert bank.ledger == [] and other.decide(doubted).json["status"] == "done"
        finally:
            frozen.thaw()
        assert answer.result()["status"] == "done"
        assert bank.ledger == ["once"]


DAMAGE = {
    "lost tail": "DELETE FROM bt_events WHERE number > 10",
    "flipped bit": "UPDATE bt_events SET body = replace(body, 'account-1111', 'account-1113')",
    "edited job": "UPDATE bt_events SET body = replace(body, '1, 10', '1, 11') WHERE number = 0",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_does_nothing_more(tmp_path, state, request, damage):
    plan = "for i = 1, 10 do bank.act{ id = 'k' .. i } end local to = payee{} confirm{} bank.act{ id = to }"
    with Bank() as bank, serve(tmp_path, bank, state) as server:
        report = server.run(plan)
        if isinstance(state, str):
            request.getfixturevalue("postgres").sql(state, DAMAGE[damage])
        else:
            with open_journal(state) as journal:
                journal.execute(DAMAGE[damage])
        for reply in (server.decide(report), server.post(f"/v1/runs/{report['run']}/resume")):
            assert (reply.status, report["run"] in reply.message) == (503, True), reply.text
        assert len(bank.ledger) == 10
