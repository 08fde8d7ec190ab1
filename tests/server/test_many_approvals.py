"""A server keeps the events of a run that it decides again and again. That must change nothing but the cost."""

import contextlib
import json
import re
import sqlite3

import pytest
from support.journal import open_journal
from support.server import Server

CONFIG = """
user "emma@example.com"
local staff = { "emma@example.com" }
for i = 1, 40 do staff[#staff + 1] = "person" .. i .. "@example.com" end
tool "memo" { returns = "string", effect = "read", readers = staff, run = function() return "memo" end }
tool "page" { returns = "string", effect = "read", run = function() return ("x"):rep(600000) end }
tool "fail" { effect = "read", run = function() error("no") end }
tool "step" {
  params = { n = "integer", note = "string?" }, returns = "integer", effect = "irreversible",
  run = function(args) return args.n + 1 end,
}
tool "wire" { params = { n = "integer" }, returns = "integer", effect = "irreversible",
  run = function(args) return args.n end }
ask { tool = "wire", approvers = 2 }
serve { tokens = {
  { name = "ann", token = "ann", scopes = { "approvals" } },
  { name = "bob", token = "bob", scopes = { "approvals" } },
} }
"""
STEPS = "local n = 100 for _ = 1, 6 do n = step{ n = n } end return n"
EVERYTHING = """
local n, size = 0, 0
for turn = 1, 4 do
  size = size + #page{}
  pcall(fail, {})
  local ok, after = pcall(step, { n = n, note = memo{} })
  if ok then n = after end
  n = wire{ n = n + turn }
end
return { n, size, math.random(1) }
"""
MOST_KEPT_RUNS = 64


def decide_next(server, report, count):
    """Refuses the second step, corrects the third, and takes both people for each wire."""
    index, call = len(report["calls"]) - 1, report["calls"][-1]
    if call["tool"] == "wire":
        return server.decide(report, token="bob" if call.get("accepted_by") else "ann")
    if count == 3:
        return server.decide(report, "reject", reason="not now")
    return server.decide(report, set=[{"call": index, "parameter": "n", "value": 50}] if count == 6 else [])


def without_ids_or_times(report):
    return re.sub(r'"(run|approval|time|expires)": ("\w+"|\d+)', "", json.dumps(report))


def test_its_reports_are_those_of_servers_that_keep_nothing(tmp_path, state):
    def reports(server_for):
        with server_for(0) as server:
            seen = [server.run(EVERYTHING)]
        while seen[-1]["approval"]:
            with server_for(len(seen)) as server:
                seen.append(decide_next(server, seen[-1], len(seen) - 1).json)
        assert (len(seen), seen[-1]["result"]) == (13, [59, 2400000, 1])
        return [without_ids_or_times(report) for report in seen]

    expected = reports(lambda _: Server(tmp_path, CONFIG, state, name="fresh"))
    with Server(tmp_path, None, state) as one, Server(tmp_path, None, state, name="other") as other:
        assert reports(lambda _: contextlib.nullcontext(one)) == expected
        assert reports(lambda count: contextlib.nullcontext(other if count % 3 == 0 else one)) == expected


@pytest.fixture
def kept(tmp_path):
    """A server, and a run whose first two calls it keeps."""
    with Server(tmp_path, CONFIG) as server:
        server.waiting = server.run(STEPS)
        for _ in range(3):
            server.waiting = server.decide(server.waiting).json
        yield server


def change(server, statement):
    with open_journal(server.state) as journal:
        assert journal.execute(statement).rowcount > 0


def finish(server, report):
    while report["approval"]:
        report = server.decide(report).json
    return report


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE bt_events SET body = replace(body, '100', '900') WHERE kind = 'job'",
        "UPDATE bt_events SET body = replace(body, '103', '903') WHERE kind = 'outcome'",
        "DELETE FROM bt_events WHERE number = (SELECT max(number) FROM bt_events)",
        "UPDATE bt_runs SET report = replace(report, '103', '903')",
    ],
)
def test_damage_to_anything_that_it_does_not_keep_stops_the_run(kept, damage):
    change(kept, damage)
    reply = kept.decide(kept.waiting)
    assert reply.status == 503 and "the journal is damaged" in reply.message


EDIT_FIRST_RESULT = "UPDATE bt_events SET body = replace(body, '101', '901') WHERE kind = 'outcome'"


def test_it_acts_on_what_it_checked_and_not_on_what_has_since_been_edited(kept):
    change(kept, EDIT_FIRST_RESULT)
    report = finish(kept, kept.waiting)
    assert [call["args"]["n"] for call in report["calls"]] == list(range(100, 106))


def test_damage_to_a_large_result_that_it_reads_again_stops_the_run(tmp_path):
    with Server(tmp_path, CONFIG) as server:
        report = server.run("page{} page{} " + STEPS)
        for _ in range(3):
            report = server.decide(report).json
        change(server, "UPDATE bt_events SET body = replace(body, 'xx', 'xy') WHERE kind = 'outcome'")
        reply = server.decide(report)
        assert reply.status == 503 and "the journal is damaged" in reply.message
        with open_journal(server.state) as journal:
            assert journal.execute("SELECT count(*) FROM bt_events WHERE kind = 'call'").fetchone() == (5,)


def test_other_runs_take_its_place(kept):
    for _ in range(MOST_KEPT_RUNS):
        kept.decide(kept.run(STEPS))
    change(kept, EDIT_FIRST_RESULT)
    assert "the journal is damaged" in kept.decide(kept.waiting).message


def test_a_journal_that_was_restored_is_read_again(kept):
    with open_journal(kept.state) as journal, contextlib.closing(sqlite3.connect(":memory:")) as backup:
        journal.backup(backup)
        later = kept.decide(kept.waiting, set=[{"call": 3, "parameter": "n", "value": 500}]).json
        assert kept.decide(later).json["calls"][-1]["args"] == {"n": 502}
        backup.backup(journal)
    assert finish(kept, kept.waiting)["result"] == 106
