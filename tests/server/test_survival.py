"""Runs outlast a shutdown, a provider's outage and a crowd."""

import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.bank import Bank, trusted
from support.loopback import serving
from support.models import Http, ScriptedModels
from support.project import Project
from support.server import Server, eventually

USER = 'user "ada@example.com"\n'
THREE_ACTS = "for i = 1, 3 do bank.act{ id = input.name .. '/' .. i } end"
ASKS = "local t = {} for i = 1, 20 do t[i] = 'item ' .. i end return #llm.ask_each('Which?', t)"
LIMITED = Http(429, {"error": {"message": "slow down"}}, {"Retry-After": "1"})


def has_taken_sigterm(process):
    """The command's handler is for one signal, so it is gone once that has come."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return not int(status["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1


def test_sigterm_stops_a_servers_runs_between_calls(tmp_path, state):
    release, names = threading.Event(), [f"run{number}" for number in range(20)]
    with Bank(after=lambda _: release.wait(60)) as bank:
        trusted(tmp_path / "bactrian.lua", USER + bank.config())
        with Server(tmp_path, None, state) as server, ThreadPoolExecutor(20) as pool:
            answers = pool.map(lambda name: server.run(THREE_ACTS, inputs={"name": name}), names)
            eventually(lambda: len(bank.ledger) == 20)
            server.process.terminate()
            eventually(server.refuses_connections)
            release.set()
            reports = list(answers)
            assert server.process.wait(60) == 0
        assert {report["status"] for report in reports} == {"running"} and len(bank.ledger) == 20
        with Server(tmp_path, None, state) as server:
            assert {server.settled(report)["status"] for report in reports} == {"done"}
    assert sorted(bank.ledger) == sorted(f"{name}/{i}" for name in names for i in (1, 2, 3))


def test_sigterm_stops_the_command_between_calls(tmp_path):
    release, project = threading.Event(), Project(tmp_path)
    with Bank(after=lambda _: release.wait(60)) as bank:
        trusted(tmp_path / "config.lua", USER + bank.config())
        words = project.words("exec", project.plan(THREE_ACTS), "--input", 'name="a"', "--json")
        with subprocess.Popen(
            words, cwd=tmp_path, env=os.environ, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as process:
            eventually(lambda: bank.ledger)
            process.terminate()
            eventually(lambda: has_taken_sigterm(process))
            release.set()
            report = json.loads(process.stdout.read())
        assert (process.returncode, report["status"], bank.ledger) == (4, "running", ["a/1"])
        assert project.json("resume", report["run"])["status"] == "done"
    assert bank.ledger == ["a/1", "a/2", "a/3"]


class Provider(ScriptedModels):
    """Answers fifteen questions, and then fails until it is mended."""

    def __init__(self, failure, **script):
        super().__init__(answers=self.answer, **script)
        self.failure, self.paid = failure, []

    def answer(self, request):
        with self.lock:
            if self.failure and len(self.paid) >= 15:
                return self.failure
            self.paid.append(request.text)
            return "that"

    def settings_without_retries(self):
        return self.config(extra="retries = 0")


@pytest.mark.parametrize("failure", [LIMITED, Http(503), Http(0)], ids=["429", "503", "no answer"])
def test_a_server_resumes_a_paused_run_with_every_paid_answer(tmp_path, state, failure):
    with Provider(failure) as provider, serving(lambda request: request.reply(204)) as receiver:
        hook = f'serve {{ webhook = {{ url = "{receiver.url}", secret = "key" }} }}'
        with Server(tmp_path, provider.settings_without_retries() + hook, state) as server:
            paused = server.run(ASKS)
            assert (paused["status"], paused["needs"]) == ("waiting", "model")
            provider.failure = None
            assert eventually(lambda: server.report(paused)["result"]) == 20
            assert time.time() * 1000 >= paused["resume_at"]
    assert len(provider.paid) == len(set(provider.paid)) == 20 and receiver.seen == []


def test_the_command_leaves_a_run_paused_or_waits_as_long_as_it_is_told(tmp_path):
    with Provider(LIMITED) as provider:
        project = Project(tmp_path, provider.settings_without_retries())
        paused = project.exec(ASKS)
        assert (paused["status"], paused["needs"]) == ("waiting", "model")
        words = project.words("resume", paused["run"], "--patience", "60", "--json")
        with subprocess.Popen(
            words,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            assert "goes on in" in process.stderr.readline()
            provider.failure = None
            assert json.loads(process.stdout.read())["result"] == 20
    assert len(provider.paid) == 20


def test_a_chat_request_outwaits_a_pause_unless_nothing_is_paid_for(tmp_path):
    chat = {"messages": [{"role": "user", "content": "Go"}]}
    with (
        Provider(LIMITED, plans=[LIMITED, ASKS]) as provider,
        Server(tmp_path, provider.settings_without_retries()) as server,
        ThreadPoolExecutor(1) as pool,
    ):
        refusal = server.post("/v1/chat/completions", chat)
        assert (refusal.status, "slow down" in refusal.message) == (502, True)
        answer = pool.submit(server.post, "/v1/chat/completions", chat)
        eventually(lambda: server.get("/v1/runs?status=waiting").json["runs"])
        provider.failure = None
        assert answer.result().json["choices"][0]["message"]["content"] == "20"
        assert [run["status"] for run in server.get("/v1/runs").json["runs"]] == ["done", "failed"]


def test_the_65th_user_of_an_mcp_server_waits_a_turn(tmp_path):
    release = threading.Event()
    with Bank(after=lambda _: release.wait(60)) as bank:
        trusted(tmp_path / "bactrian.lua", USER + bank.config("read"))
        with Server(tmp_path, None) as server:
            reports = [
                server.run("return bank.act{ id = 'a' }", user=f"user{n}", wait=False) for n in range(80)
            ]
            eventually(lambda: len(bank.ledger) >= 64)
            release.set()
            assert {server.settled(report)["status"] for report in reports} == {"done"}
    assert len(bank.ledger) == 80
