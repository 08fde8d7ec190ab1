"""A replay reads old asks in outline and shares the values that events repeat, and a large report is stored apart from
its run. None of that may change what a run does, or what is shown of it."""

import json

import pytest
from support.journal import open_journal
from support.project import Project

STAFF = """
local staff = {} for i = 1, 40 do staff[i] = "person" .. i .. "@example.com" end
tool "memo" { returns = "string", effect = "read", readers = staff, run = function() return "x" end }
logged("file", { params = { text = "string", n = "integer" }, effect = "irreversible" })
"""
READS = "for _ = 1, 130 do code{} end "  # over two pages of events, and over 16 KB of report


@pytest.fixture
def stored(tmp_path, state):
    project = Project(tmp_path / "project", state=state)
    project.extend(STAFF)
    return project


def exported(project, wanted):
    lines = map(json.loads, project.cli("audit").stdout.splitlines())
    return [line for line in lines if line["type"] == wanted]


def test_decisions_keep_their_meaning_after_later_asks(stored):
    stored.extend("approvals { batch = 1 }")
    report = stored.exec("""local text, outcomes = memo{}, {}
    for n = 1, 6 do
      for _ = 1, 20 do code{} end
      outcomes[n] = pcall(file, { text = text, n = n })
    end
    return outcomes""")
    for command, *flags in [["approve"], ["approve", "--set", "43.n=50"], ["reject"], *[["approve"]] * 3]:
        assert "person40@example.com" in report["calls"][-1]["labels"]["text"]["readers"]
        report = stored.json(command, report["approval"], *flags)
    assert report["result"] == [True, True, False, True, True, True]
    assert [args["n"] for _, _, args in stored.log()] == [1, 50, 4, 5, 6]
    assert stored.json("replay", report["run"])["changes"] == []


def test_a_result_that_is_spelt_like_a_stored_label_is_replayed_as_it_was(stored):
    stored.extend("approvals { batch = 1 }")
    stored.exec("if memo{} == 'x' then code{} end")
    *_, call = (event["body"] for event in exported(stored, "event") if event["kind"] == "call")
    lookalike = {"control": call["record"]["control"]}
    assert lookalike["control"]["readers"] == {"set": 0}
    (stored.folder / "out/lookalike").write_text(json.dumps(lookalike))
    stored.extend(
        """tool "fetch" { returns = "any", effect = "read", command = { "cat", "out/lookalike" } }"""
    )
    report = stored.exec("""local got
    if memo{} == 'x' then got = fetch{} end
    pay{ to = 'a', sum = 1 }
    return got""")
    assert stored.json("approve", report["approval"])["result"] == lookalike


def test_a_large_report_is_whole_wherever_it_is_shown_until_it_is_pruned(stored):
    waiting = stored.exec(READS + "pay{ to = 'a', sum = 1 } return ('x'):rep(20000)")
    assert len(stored.json("show", waiting["run"])["calls"]) == 131
    done = stored.json("approve", waiting["approval"])
    (run,) = exported(stored, "run")
    for report in done, stored.json("show", done["run"]), run["report"]:
        assert (len(report["calls"]), report["result"]) == (131, "x" * 20000)
    assert stored.cli("audit", "--verify").returncode == 0
    assert stored.cli("prune", "--days", "0").returncode == 0
    assert exported(stored, "run") == []
    assert stored.cli("audit", "--verify").returncode == 0


def test_a_large_report_in_its_runs_row_carries_on(project):
    """An upgrade from format 1 leaves it there."""
    waiting = project.exec(READS + "pay{ to = 'a', sum = 1 }")
    with open_journal(project.folder / "state") as journal:
        journal.execute(
            "UPDATE bt_runs SET report = (SELECT body FROM bt_briefs WHERE part = 'whole report')"
        )
        assert journal.execute("DELETE FROM bt_briefs WHERE part = 'whole report'").rowcount == 1
    assert len(project.json("show", waiting["run"])["calls"]) == 131
    project.json("approve", waiting["approval"])
    assert (project.json("show", waiting["run"])["status"], project.effects()) == ("done", ["pay"])
    assert project.cli("audit", "--verify").returncode == 0


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE bt_briefs SET body = replace(body, 'pay', 'pan') WHERE part = 'whole report'",
        "DELETE FROM bt_briefs WHERE part = 'whole report'",
        "UPDATE bt_events SET body = replace(body, '\"verdict\"', '\"verdiet\"') WHERE number = :first_ask",
        "UPDATE bt_events SET kind = 'ask' WHERE number = :first_ask + 2",
        "UPDATE bt_events SET body = NULL WHERE number = 128",
        "UPDATE bt_events SET time = 'soon' WHERE number = 127",
        "DELETE FROM bt_events WHERE number = 128",
    ],
)
def test_damage_is_found_even_in_what_a_replay_does_not_use(project, damage):
    project.extend("approvals { batch = 1 }")
    report = project.exec(READS + "for sum = 1, 2 do pay{ to = 'a', sum = sum } end")
    report = project.json("approve", report["approval"])
    with open_journal(project.folder / "state") as journal:
        (first_ask,) = journal.execute("SELECT min(number) FROM bt_events WHERE kind = 'ask'").fetchone()
        assert journal.execute(damage, {"first_ask": first_ask}).rowcount == 1
    done = project.cli("approve", report["approval"])
    assert done.returncode != 0 and "the journal is damaged" in done.stdout + done.stderr
    assert project.effects() == ["pay"]
    assert project.cli("audit", "--verify").returncode != 0
