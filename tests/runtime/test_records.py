"""The events' strict codec, behind hashes that are in order, and their description."""

import contextlib
import hashlib
import json
import sqlite3

import pytest
from support import ROOT


class Events:
    """Those of a journal's only run."""

    def __init__(self, project):
        self.journal = sqlite3.connect(project.folder / "state/journal.db", isolation_level=None)
        self.rows = self.journal.execute(
            "SELECT number, kind, time, body, hash FROM bt_events ORDER BY number"
        ).fetchall()

    def close(self):
        self.journal.close()

    def last(self, wanted):
        return next(
            (number, json.loads(body)) for number, kind, _, body, _ in reversed(self.rows) if kind == wanted
        )

    def rewrite(self, changed, new_body):
        previous = self.rows[0][-1]
        for number, kind, time, old_body, _ in self.rows[1:]:
            body = json.dumps(new_body) if number == changed else old_body
            previous = hashlib.sha256(f"{previous}\n{number}\n{kind}\n{time}\n{body}\n".encode()).hexdigest()
            self.journal.execute(
                "UPDATE bt_events SET body = ?, hash = ? WHERE number = ?", [body, previous, number]
            )
        self.journal.execute("UPDATE bt_runs SET head = ?", [previous])


@pytest.fixture
def waiting(project):
    """A run that has been approved once, and waits again."""
    project.extend("approvals { batch = 1 }")
    plan = "jot{ text = mail{}[1].text } date.now() pay{ to = 'a', sum = 1 } pay{ to = 'b', sum = 2 }"
    return project.json("approve", project.exec(plan)["approval"])


@pytest.mark.parametrize("kind", ["plan", "call", "outcome", "answer", "ask", "decision"])
def test_no_field_has_a_default(project, waiting, kind):
    with contextlib.closing(Events(project)) as events:
        number, body = events.last(kind)
        events.rewrite(number, body)
        assert project.json("replay", waiting["run"])["changes"] == []
        # A run's first event is one of format 1 if it does not say.
        for field in body.keys() - ({"format"} if number == 1 else set()):
            events.rewrite(number, {name: value for name, value in body.items() if name != field})
            done = project.cli("replay", waiting["run"])
            assert done.returncode != 0 and ("cannot be read" in done.stderr), field


@pytest.mark.parametrize(
    ("field", "value"), [("ran", None), ("ran", "true"), ("labels", None), ("verdict", "maybe")]
)
def test_a_run_with_a_mistyped_field_does_nothing_more(project, waiting, field, value):
    with contextlib.closing(Events(project)) as events:
        number, body = events.last("call")
        events.rewrite(number, body | {"record": body["record"] | {field: value}})
    error = project.json("approve", waiting["approval"])["error"]
    assert (error["kind"], f"'{field}'" in error["message"]) == ("state", True)
    assert project.effects() == ["jot", "pay"]


def test_a_long_list_of_readers_is_stored_once(project):
    project.extend("""local staff = {} for i = 1, 100 do staff[i] = "person" .. i .. "@example.com" end
    tool "memo" { returns = "string", effect = "read", readers = staff, run = function() return "x" end }
    tool "file" { params = { text = "string" }, effect = "write", free = { "text" }, run = function() end }""")

    def mentions(calls):
        report = project.exec(f"local text = memo{{}} for _ = 1, {calls} do file{{ text = text }} end")
        shown = project.json("show", report["run"])
        assert "person77@example.com" in shown["calls"][-1]["labels"]["text"]["readers"]
        lines = project.cli("audit").stdout.splitlines()
        return sum(line.count("person77@") for line in lines if report["run"] in line)

    assert mentions(30) == mentions(1) == 2  # once among the events, and once in the report


def test_every_stored_event_and_field_is_documented():
    page = (ROOT / "docs/events.md").read_text()
    newest = max(path.stem.rpartition("-")[2] for path in ROOT.glob("tests/runtime/stored/*.jsonl"))
    for export in ROOT.glob(f"tests/runtime/stored/*-{newest}.jsonl"):
        for line in map(json.loads, export.read_text().splitlines()):
            if line["type"] == "event" and line["number"] > 0:
                row = next(row for row in page.splitlines() if row.startswith(f"| `{line['kind']}` |"))
                assert [name for name in line["body"] if name != "format" and f"`{name}`" not in row] == [], (
                    row
                )
