"""What a request costs does not follow the size of what it does not use."""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.journal import open_journal
from support.project import Project
from support.server import ASKS_ONCE, CLIENT, OFFICE, Server

MANY_CALLS = 'for _ = 1, 200 do inbox{} end send{ to = inbox{}[2].from, body = "hello" }'
SMALL_LIMIT = """limits { memory = 16e6 }
tool "rows" { effect = "read", command = { "cat", "rows.json" } }"""
EMPTY_RECORDS = json.dumps([{}] * 2_600_000, separators=(",", ":"))


@contextlib.contextmanager
def unreadable(server, table, column, rows):
    """While a stored text is not JSON, whatever reads it fails."""
    with open_journal(server.state) as journal:
        assert journal.execute(f"UPDATE {table} SET {column} = '!' || {column} WHERE {rows}").rowcount
        yield
        journal.execute(f"UPDATE {table} SET {column} = substr({column}, 2) WHERE {rows}")


def test_a_list_reads_neither_the_inputs_nor_the_calls_of_a_large_run(tmp_path):
    with Server(tmp_path) as server:
        report = server.run(MANY_CALLS, inputs={"text": "x" * 100_000})
        with (
            unreadable(server, "bt_events", "body", "number = 0"),
            unreadable(server, "bt_briefs", "body", "part = 'whole report'"),
        ):
            assert server.get("/v1/runs?detail=full").status == 503
            (listed,) = server.get("/v1/runs").json["runs"]
        assert (listed["approval"], listed["outline"]["calls"]) == (report["approval"], 202)
        assert "calls" in listed["omitted"] and listed["outline"]["awaiting"] == ["send"]
        assert len(server.get("/v1/runs?detail=full").json["runs"][0]["calls"]) == 202


def test_a_follower_reads_nothing_of_a_run_in_which_nothing_happens(tmp_path):
    with Server(tmp_path) as server, contextlib.closing(server.connect()) as connection:
        report = server.run(MANY_CALLS)
        path = f"/v1/runs/{report['run']}/events?follow=true"
        connection.request("GET", path, headers={"Authorization": f"Bearer {CLIENT}"})
        stream = connection.getresponse()
        assert b"event: report\n" in stream
        with (
            unreadable(server, "bt_events", "body", 1),
            unreadable(server, "bt_briefs", "body", "part = 'whole report'"),
        ):
            time.sleep(0.6)
        server.decide(report)
        assert json.loads(stream.read().rpartition(b"data: ")[2])["status"] == "done"


def test_json_of_too_many_values_is_refused_wherever_it_comes_in(tmp_path):
    (tmp_path / "rows.json").write_text(EMPTY_RECORDS)
    with Server(tmp_path, OFFICE + SMALL_LIMIT) as server:
        reply = server.post("/v1/runs", f'{{"plan": "return 1", "inputs": {{"a": {EMPTY_RECORDS}}}}}')
        assert (reply.status, "limits.memory" in reply.message) == (413, True)
        assert "limits.memory" in server.run("return #rows{}")["error"]["message"]
        records = [{"id": number, "ok": True} for number in range(20_000)]
        assert server.run("return #input.a", inputs={"a": records})["result"] == len(records)


@pytest.mark.parametrize("command", ["exec", "check", "approve"])
def test_the_command_refuses_such_a_file_as_it_reads_it(tmp_path, command):
    project = Project(tmp_path, SMALL_LIMIT)
    (tmp_path / "rows.json").write_text(EMPTY_RECORDS)
    if command == "approve":
        words = ["any", "--done", "--result", "@rows.json"]
    else:
        words = [project.plan("return 1"), "--input", "a=@rows.json"]
    message = project.json(command, *words)["error"]["message"]
    assert "rows.json" in message and "limits.memory" in message


@pytest.mark.heavy
def test_refusing_it_takes_under_five_times_the_limit(tmp_path):
    (tmp_path / "rows.json").write_text(EMPTY_RECORDS)
    with Server(tmp_path, SMALL_LIMIT) as server:
        assert (
            server.post("/v1/runs", f'{{"plan": "return 1", "inputs": {{"a": {EMPTY_RECORDS}}}}}').status
            == 413
        )
        assert server.run("return #rows{}")["status"] == "failed"
        assert server.peak_bytes() < 5 * 16e6


KEEPS = """
local count, seen = 0, { "from the start" }
tool "keep" { params = { text = "string" }, effect = "read", run = function(args)
  local before = { count, #seen, seen[1], stray or false, string.stray or false, getmetatable(seen) or false }
  count, seen[1], stray, string.stray = count + 1, args.text, args.text, args.text
  for i = 2, 5000 do seen[i] = args.text .. i end
  setmetatable(seen, { __gc = function() end })
  collectgarbage()
  return { before = before, drawn = math.random(1 << 50), early = early }
end }
"""


@pytest.mark.parametrize("start", ["early = 0", "early = math.random(1 << 50)"])
def test_a_configuration_that_is_reused_carries_nothing_from_run_to_run(tmp_path, start):
    with Server(tmp_path, start + KEEPS) as server, ThreadPoolExecutor(4) as pool:
        plans = [f"return keep{{ text = 'secret {number}' }}" for number in range(20)]
        results = [report["result"] for report in pool.map(server.run, plans)]
    assert [result["before"] for result in results] == [[0, 1, "from the start", False, False, False]] * 20
    assert len({result["drawn"] for result in results}) == 20
    assert len({result["early"] for result in results}) == (20 if "random" in start else 1)


def test_configurations_that_are_loaded_in_one_second_draw_different_numbers(tmp_path):
    config = """local early = math.random(1 << 50)
      tool "drawn" { effect = "read", run = function() return early end }"""
    with Server(tmp_path, config) as server:
        assert len({server.run("return drawn{}")["result"] for _ in range(200)}) == 200


@pytest.mark.heavy
def test_a_replay_does_not_hold_the_results_that_the_plan_dropped(tmp_path):
    page = 'tool "page" { returns = "string", effect = "read", run = function() return ("x"):rep(2e6) end }'
    with Server(tmp_path, OFFICE + SMALL_LIMIT + page) as server:
        report = server.run("for _ = 1, 100 do page{} end " + ASKS_ONCE)
    with Server(tmp_path, None) as server:
        at_rest = server.peak_bytes()
        assert server.decide(report).json["status"] == "done"
        assert server.peak_bytes() - at_rest < 2 * 16e6
