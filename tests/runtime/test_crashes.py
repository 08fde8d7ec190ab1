"""No effect is doubled, or lost without a report, wherever the process dies."""

import itertools
import json
import os
import signal
import subprocess
import time

import pytest
from support import BUILD
from support.project import Project

PLAN = "jot{ text = 1 } jot{ text = code{} } jot{ text = 3 } return 'end'"
STRIDE = 4


def faulty(fault, at=None):
    preload = {"LD_PRELOAD": str(BUILD / "tests/disk-faults.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return preload | {"FAULT": fault} | ({"FAULT_AT": str(at)} if at else {})


def texts(project):
    return [args["text"] for _, _, args in project.log()]


def finish(project, run):
    """Resumes, and decides a call in doubt as a person would: by looking whether its effect happened."""
    report = project.json("resume", run, env=faulty("none"))
    if report["status"] != "waiting":
        return report, None
    doubted = report["calls"][-1]
    assert doubted["in_doubt"] and not doubted["ran"]
    happened = doubted["args"]["text"] in texts(project)
    return project.json("approve", report["approval"], *["--done"] * happened, env=faulty("none")), happened


@pytest.mark.parametrize("first", range(1, STRIDE + 1))
@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_fault_at_every_write_of_the_journal(project, fault, first):
    newest = project.exec("return 0")["run"]
    doubts = []
    for at in itertools.count(first, STRIDE if fault == "kill" else 3 * STRIDE):
        (project.folder / "out/log").write_text("")
        done = project.cli("exec", project.plan(PLAN), "--json", env=faulty(fault, at))
        if done.returncode == 0:
            break
        if fault == "kill":
            assert done.returncode == -signal.SIGKILL
        else:
            assert json.loads(done.stdout)["error"]["kind"] == "state"
        previous, newest = newest, project.json("runs", "--limit", "1")[0]["run"]
        if newest == previous:
            assert texts(project) == [], "an effect happened in a run that the journal does not hold"
            continue
        report, happened = finish(project, newest)
        assert (report["status"], report["result"], texts(project)) == ("done", "end", [1, 7, 3]), at
        doubts.append(happened)
    assert at > 2 * STRIDE and len(doubts) > 1
    assert fault != "kill" or True in doubts, "no kill fell between an effect and its outcome"


def test_an_effect_costs_one_sync_and_a_read_none(project):
    project.exec("jot{ text = 0 }")

    def syncs(plan):
        return project.cli("exec", project.plan(plan), env=faulty("count")).stderr.count("sync\n")

    assert syncs("code{} code{} code{}") == 0
    assert syncs("for i = 1, 6 do jot{ text = i } end") - syncs("jot{ text = 1 }") == 5


SLOW = """tool "slow" { effect = "write", sandbox = { filesystem = { allowWrite = { "out" } } },
  command = { "sh", "-c", 'echo "slow $BACTRIAN_IDEMPOTENCY_KEY {}" >>out/log; test -e out/go || sleep 60' } }"""


def start_slow(project: Project):
    project.extend(SLOW)
    process = subprocess.Popen(
        project.words("exec", project.plan("jot{ text = 1 } slow{} jot{ text = 2 }"), "--json"),
        cwd=project.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=os.environ,
    )
    while "slow" not in project.effects():
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_a_call_in_doubt_runs_again_only_if_approved_and_with_the_same_key(project):
    with start_slow(project) as process:
        run = project.json("runs")[0]["run"]
        assert "refused" == project.json("resume", run)["status"], "a live run was taken over"
        process.kill()
    assert project.json("show", run)["calls"][-1]["in_doubt"]
    (project.folder / "out/go").touch()
    waiting = project.json("resume", run)
    assert waiting["status"] == "waiting" and project.effects() == ["jot", "slow"]
    assert project.json("resume", run)["approval"] == waiting["approval"]
    assert project.json("approve", waiting["approval"])["status"] == "done"
    assert project.effects() == ["jot", "slow", "slow", "jot"]
    keys = [key for _, key, _ in project.log()]
    assert keys[1] == keys[2] and len(set(keys)) == 3


def test_rejecting_a_call_in_doubt_ends_the_run(project):
    with start_slow(project) as process:
        process.kill()
    waiting = project.json("resume", project.json("runs")[0]["run"])
    assert project.json("reject", waiting["approval"])["status"] == "denied"
    assert project.effects() == ["jot", "slow"]


def test_ctrl_c_cancels_the_run(project):
    with start_slow(project) as process:
        process.send_signal(signal.SIGINT)
        report = json.loads(process.stdout.read())
    assert (report["status"], report["error"]["kind"]) == ("failed", "cancelled")
    assert project.effects() == ["jot", "slow"]


def test_a_replay_that_stops_short_loses_nothing(project):
    waiting = project.exec("jot{ text = 1 } jot{ text = 2 } pay{ to = 'shop', sum = 5 }")
    project.extend("limits { calls = 1 }")
    short = project.json("approve", waiting["approval"])
    assert (short["error"]["kind"], [call["ran"] for call in short["calls"]]) == ("state", [True, True])
    project.extend("limits { calls = 3 }")
    assert project.json("resume", waiting["run"])["status"] == "done"
    assert project.effects() == ["jot", "jot", "pay"]
