"""What each released format stored still opens and carries on, on both databases.

Each store is kept as a state folder, a dump of PostgreSQL and an export. To add today's format, run this file:
    PYTHONPATH=.:tests python tests/runtime/test_stored.py NUMBER
It leaves the stores that exist. To make those of a format that is not yet released again, delete them first.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import BACTRIAN
from support.models import Http, ScriptedModels
from support.postgres import Postgres
from support.project import Project, verdicts
from support.server import Server, eventually

STORED = Path(__file__).with_name("stored")
CONFIG, UNFINISHED, REPEATED, PAUSED = (
    (STORED / f"{name}.lua").read_text() for name in ("config", "unfinished", "repeated", "paused")
)
FORMATS = sorted(int(path.stem.removeprefix("format-")) for path in STORED.glob("format-*.sql"))
PLANNED = """local words = llm.ask_each("Which?", { "a", "b" }) words[3] = llm.ask("When?", "c")
post{ text = "planned" } pay{ sum = 1 } pay{ sum = 2 } return table.concat(words, " ")"""
CHAT = {
    "tools": [{"type": "function", "function": {"name": "fetch"}}],
    "messages": [{"role": "user", "content": "Go"}],
}


def record(folder, state):
    project, env = Project(folder, CONFIG, state), {"SENDER": "eve@evil.example"}
    project.exec(
        "local m = mail{}[1] keep{ text = m.from } return { id = m.id, from = m.from, word = 'é' }", env=env
    )
    project.json("approve", project.exec("post{ to = mail{}[1].from }", env=env)["approval"], "--by", "ada")
    project.exec(
        "print(input.x) local m = mail{} for _ = 1, 2 do post{ to = m[1].from } end return m[1].from",
        "--input",
        'x="hi"',
        env=env,
    )


def posts(folder):
    return [line.split(" ", 1) for line in (folder / "out/log").read_text().splitlines()]


def record_unfinished(folder, state):
    """Leaves a run that waits for a person, one that waits for a client, and one that died in an effect."""
    (folder / "out").mkdir(parents=True)
    with (
        ScriptedModels([PLANNED, "return fetch{}"], ["paid"]) as models,
        Server(folder, UNFINISHED, state, {"MODELS": models.url, "BACTRIAN_LEASE_SECONDS": "1"}) as server,
    ):
        assert server.post("/v1/runs", {"request": "Pay"}).json["approval"]
        assert server.post("/v1/chat/completions", CHAT).json["choices"][0]["message"]["tool_calls"]
        (folder / "out/hang").touch()
        server.run('post{ text = "cut short" } return "posted"', wait=False)
        eventually(lambda: len(posts(folder)) == 2)
        server.kill()


def record_repeated(folder, state):
    """Leaves a waiting run in which a call in doubt was refused, and the same call was then made again."""
    project = Project(folder, REPEATED, state)
    env = {"BACTRIAN_LEASE_SECONDS": "1"}
    plan = project.plan('repeat until pcall(post, { text = "again" }) return pay{ sum = 3 }')
    (folder / "out/hang").touch()
    with subprocess.Popen(project.words("exec", plan), cwd=folder, env=os.environ | env) as process:
        eventually(lambda: (folder / "out/log").exists())
        process.kill()
    (folder / "out/hang").unlink()
    run = project.json("runs", env=env)[0]["run"]
    doubted = eventually(lambda: project.json("resume", run, env=env)["approval"])
    repeat = project.json("reject", doubted, env=env)["approval"]
    assert project.json("approve", repeat, env=env)["approval"] and len(posts(folder)) == 2


def record_paused(folder, state):
    """Leaves a run that was told a result, spent a key, and then met a rate limit with one answer paid for."""
    answers = iter(["first"])
    plan = 'local n = refund{ text = memo{} } return n .. " " .. table.concat(llm.ask_each("?", { "a", "b" }), " ")'
    with ScriptedModels(answers=lambda _: next(answers, Http(429))) as models:
        project, env = Project(folder, PAUSED, state), {"MODELS": models.url}
        doubted = project.exec(plan, env=env)["approval"]
        assert project.json("approve", doubted, "--done", "--result", "7", env=env)["needs"] == "model"


def record_large(folder, state):
    """Leaves a waiting run whose report is too large for its row."""
    assert Project(folder, REPEATED, state).exec('print(("x"):rep(17000)) return pay{ sum = 3 }')["approval"]


def record_compressed(folder):
    """Leaves a waiting run whose job and report SQLite keeps compressed."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch), REPEATED, folder)
        assert project.exec(f'print("{"x" * 300000}") return pay{{ sum = 3 }}')["approval"]
    (folder / "journal.db-shm").unlink(missing_ok=True)


def record_all(number):
    makers = {"format": record, "unfinished": record_unfinished, "repeated": record_repeated}
    if number > 1:
        makers |= {"paused": record_paused, "large": record_large}
        if not (STORED / f"compressed-{number}").exists():
            record_compressed(STORED / f"compressed-{number}")
    for kind, make in makers.items():
        folder = STORED / f"{kind}-{number}"
        if folder.exists():
            continue
        with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
            url = postgres.new_database()
            make(Path(scratch, "sqlite"), folder)
            (folder / "journal.db-shm").unlink(missing_ok=True)
            make(Path(scratch, "postgresql"), url)
            folder.with_suffix(".sql").write_text(postgres.dump(url))
            folder.with_suffix(".jsonl").write_bytes(
                subprocess.check_output([BACTRIAN, "audit", "--state", url])
            )


@pytest.fixture
def restore(state, request):
    """Gives the state of a stored journal, on each database in turn."""

    def restored(name):
        if isinstance(state, str):
            return request.getfixturevalue("postgres").restore((STORED / f"{name}.sql").read_text())
        shutil.copytree(STORED / name, state)
        state.chmod(0o700)
        return state

    return restored


def test_todays_format_is_among_them(project):
    project.exec("return 1")
    today = json.loads(project.cli("audit").stdout.splitlines()[0])["version"]
    assert list(range(1, today + 1)) == FORMATS


@pytest.mark.parametrize("number", FORMATS)
def test_it_opens_whole(tmp_path, restore, number):
    project = Project(tmp_path, CONFIG, restore(f"format-{number}"))
    waiting, approved, done = project.json("runs")
    assert done["result"] == {"id": "a", "from": "eve@evil.example", "word": "é"}
    assert approved["calls"][1]["decision"]["by"] == "ada"
    assert project.cli("audit", "--verify").returncode == 0

    assert project.json("replay", approved["run"]) == {"run": approved["run"], "judged": 2, "changes": []}
    finished = project.json("approve", waiting["approval"], env={"SENDER": "not read again"})
    assert (finished["result"], finished["output"]) == ("eve@evil.example", "hi\n")
    assert verdicts(finished) == ["mail allow", "post ask", "post ask"]

    assert project.exec("post{ to = recall{} }")["calls"][1]["labels"]["to"]["trust"] == "untrusted"
    for field, trust in [("id", "chosen"), ("from", "untrusted"), ("word", "trusted")]:
        assert (
            project.exec(f"return earlier.turn1.{field}", "--continue", done["run"])["label"]["trust"]
            == trust
        )
    assert project.cli("audit", "--verify").returncode == 0


@pytest.mark.parametrize("number", FORMATS)
def test_its_unfinished_runs_carry_on_and_repeat_nothing(tmp_path, restore, number):
    (tmp_path / "out").mkdir()
    state = restore(f"unfinished-{number}")
    with (
        ScriptedModels() as models,
        Server(tmp_path, UNFINISHED, state, {"MODELS": models.url}) as server,
    ):
        died, chat, planned = server.get("/v1/runs").json["runs"]
        assert server.decide(planned).json["result"] == "paid paid paid"

        digest = hashlib.sha256(chat["pending"]["key"].encode()).hexdigest()
        result = {"role": "tool", "tool_call_id": f"call_{chat['run']}_{digest[:12]}", "content": "fetched"}
        reply = server.post("/v1/chat/completions", CHAT | {"messages": [*CHAT["messages"], result]})
        assert reply.json["choices"][0]["message"]["content"] == "fetched"

        doubted = server.settled(died)
        assert doubted["calls"][0]["in_doubt"] and not (tmp_path / "out/log").exists()
        assert server.decide(doubted).json["result"] == "posted"
        first_intent = next(
            event
            for event in server.get(f"/v1/runs/{died['run']}/events").text.splitlines()
            if '"key"' in event
        )
        ((key, args),) = posts(tmp_path)
        assert key in first_intent and json.loads(args) == {"text": "cut short"}
        assert models.planner_requests == models.reader_requests == []


@pytest.mark.parametrize("number", FORMATS)
def test_a_run_that_repeated_a_call_in_doubt_carries_on(tmp_path, restore, number):
    project = Project(tmp_path, REPEATED, restore(f"repeated-{number}"))
    (waiting,) = project.json("runs")
    assert project.json("approve", waiting["approval"])["result"] == 3
    assert project.log() == []


@pytest.mark.parametrize("number", FORMATS[1:])
def test_a_paused_run_keeps_its_answer_and_its_key(tmp_path, restore, number):
    project = Project(tmp_path, PAUSED, restore(f"paused-{number}"))
    with ScriptedModels(answers=["second"]) as models:
        env = {"MODELS": models.url}
        report = project.json("resume", project.json("runs", env=env)[0]["run"], env=env)
        assert sorted(report["result"].split()) == ["7", "first", "second"]
        assert len(report["calls"][1]["labels"]["text"]["readers"]) >= 20
        assert project.exec("refund{ text = memo{} }", env=env)["status"] == "denied"


@pytest.mark.parametrize("export", sorted(STORED.glob("*.jsonl")), ids=lambda path: path.name)
def test_its_export_is_verified(project, export):
    assert project.cli("audit", "--verify", export).returncode == 0
    (project.folder / "edited.jsonl").write_text(export.read_text().replace("post", "past", 1))
    assert project.cli("audit", "--verify", "edited.jsonl").returncode != 0


@pytest.mark.parametrize("number", FORMATS[1:])
def test_a_run_with_a_large_report_is_shown_whole_and_carries_on(tmp_path, restore, number):
    project = Project(tmp_path, REPEATED, restore(f"large-{number}"))
    (waiting,) = project.json("runs")
    assert project.json("show", waiting["run"])["output"] == "x" * 17000 + "\n"
    assert project.json("approve", waiting["approval"])["result"] == 3


@pytest.mark.parametrize("number", FORMATS[1:])
def test_a_run_with_compressed_records_is_shown_whole_and_carries_on(tmp_path, number):
    state = shutil.copytree(STORED / f"compressed-{number}", tmp_path / "stored")
    state.chmod(0o700)
    project = Project(tmp_path, REPEATED, state)
    (waiting,) = project.json("runs")
    assert project.json("show", waiting["run"])["output"] == "x" * 300000 + "\n"
    assert project.json("approve", waiting["approval"])["result"] == 3
    assert project.cli("audit", "--verify").returncode == 0


if __name__ == "__main__":
    record_all(int(sys.argv[1]))
