"""SQLite keeps a long record compressed. Nothing that reads the journal may notice."""

import json

import pytest
from support.journal import open_journal
from support.project import Project

LONG = "é and more\n" * 30000
TOOL = 'tool "long" { returns = "string", effect = "read", command = { "cat", "out/long" } }'


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "project")
    made.extend(TOOL)
    (made.folder / "out/long").write_text(LONG)
    return made


@pytest.fixture
def waiting(project):
    report = project.exec("local text = long{} pay{ to = 'a', sum = 1 } return text")
    (project.folder / "out/long").write_text("not read again")
    return report


def query(project, sql, *values):
    with open_journal(project.folder / "state") as journal:
        return journal.execute(sql, values).fetchall()


def test_a_long_result_is_replayed_shown_and_exported_whole(project, waiting):
    text = project.json("approve", waiting["approval"])["result"]
    assert text.strip() == LONG.strip()
    for table in "bt_events", "bt_briefs":
        ((size,),) = query(project, f"SELECT max(length(body)) FROM {table} WHERE typeof(body) = 'blob'")
        assert size < 10000
    assert project.json("show", waiting["run"])["result"] == text
    export = project.cli("audit").stdout
    assert any(json.dumps(text) in json.dumps(json.loads(line).get("body")) for line in export.splitlines())
    (project.folder / "export.jsonl").write_text(export)
    assert project.cli("audit", "--verify", "export.jsonl").returncode == 0
    assert project.cli("audit", "--verify").returncode == 0


def test_a_short_record_stays_text(project):
    project.exec("return ('x'):rep(200000)")
    assert query(project, "SELECT DISTINCT typeof(body) FROM bt_events") == [("text",)]
    assert query(project, "SELECT DISTINCT typeof(body) FROM bt_briefs") == [("text",)]


@pytest.fixture
def no_library(tmp_path):
    (tmp_path / "libzstd.so.1").touch()
    return {"LD_LIBRARY_PATH": str(tmp_path)}


def test_without_the_library_a_long_record_is_stored_as_text(project, no_library):
    assert project.exec("return #long{}", env=no_library)["result"] > 300000
    assert query(project, "SELECT DISTINCT typeof(body) FROM bt_events") == [("text",)]


def test_without_the_library_a_compressed_run_waits_for_it(project, waiting, no_library):
    refused = project.cli("approve", waiting["approval"], env=no_library)
    assert refused.returncode != 0 and "needs the library libzstd.so.1" in refused.stdout + refused.stderr
    assert project.effects() == []
    assert project.json("approve", waiting["approval"])["status"] == "done"


def with_length(frame, length):
    """The frame says that it holds so many bytes. It has one segment, so that number comes just after the flags."""
    assert frame[4] == 0xA0
    return frame[:5] + length.to_bytes(4, "little") + frame[9:]


DAMAGE = {
    "cut short": lambda frame: frame[:-3],
    "only its start": lambda frame: frame[:4],
    "no frame": lambda frame: frame[1:],
    "edited": lambda frame: frame.replace(b"and more", b"and less"),
    "doubled": lambda frame: frame * 2,
    "claims less": lambda frame: with_length(frame, 100),
    "claims more": lambda frame: with_length(frame, 500000),
    "claims more than the limit": lambda frame: with_length(frame, 2**32 - 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_a_compressed_record_is_found(project, waiting, damage):
    ((number, frame),) = query(project, "SELECT number, body FROM bt_events WHERE typeof(body) = 'blob'")
    assert DAMAGE[damage](frame) != frame
    query(project, "UPDATE bt_events SET body = ? WHERE number = ?", DAMAGE[damage](frame), number)
    done = project.cli("approve", waiting["approval"])
    assert done.returncode != 0 and "the journal is damaged" in done.stdout + done.stderr
    assert project.effects() == []
    audit = project.cli("audit", "--verify")
    assert audit.returncode != 0 and f"record {number} of run" in audit.stdout + audit.stderr
