"""One slow party holds up nobody else, and the concurrency that is configured is reached."""

import contextlib
import json
import os
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.loopback import serving
from support.models import ScriptedModels
from support.server import ASKS_ONCE, CLIENT, OFFICE, Server, eventually

FEW_FILES = 256  # half of them are for connections, and a quarter of those for one user's watchers
SENDERS_FOR_USER = 16  # of webhooks, so this many may be on their way


def few_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (FEW_FILES, FEW_FILES))


def test_a_webhook_that_hangs_on_one_users_messages_still_gets_anothers(tmp_path):
    release, users = threading.Event(), []

    def answer(request):
        user = json.loads(request.body)["data"]["user"]
        users.append(user)
        if user == "slow":
            release.wait(60)
        request.reply(204)

    with serving(answer) as receiver:
        hook = f'serve {{ webhook = {{ url = "{receiver.url}", secret = "key" }} }}'
        with Server(tmp_path, OFFICE + hook) as server:
            for user in ["slow"] * 40 + ["other"]:
                server.run(ASKS_ONCE, user=user)
            arrived = len(users)
            eventually(lambda: "other" in users)
            assert users.index("other") <= arrived + SENDERS_FOR_USER, "it waited for the messages before it"
            release.set()


def test_idle_connections_make_way_for_a_request(tmp_path):
    with (
        Server(tmp_path, "serve { client_seconds = 3600 }", prepare=few_files) as server,
        contextlib.ExitStack() as held,
    ):
        idle = [
            held.enter_context(socket.create_connection(("127.0.0.1", server.port), 30)) for _ in range(300)
        ]

        def run_unless_dropped():
            """A newcomer is dropped while too many of the others are still being closed."""
            with contextlib.suppress(ConnectionError):
                return server.run("return 1")
            return None

        assert eventually(run_unless_dropped, 30)["result"] == 1
        assert idle[0].recv(1) == b""


def test_one_users_watchers_leave_room_for_anothers(tmp_path):
    with Server(tmp_path, prepare=few_files) as server, contextlib.ExitStack() as held:

        def watch(report):
            connection = held.enter_context(contextlib.closing(server.connect()))
            path = f"/v1/runs/{report['run']}/events?follow=true"
            connection.request("GET", path, headers={"Authorization": f"Bearer {CLIENT}"})
            return held.enter_context(connection.getresponse()).status

        greedy, other = (server.run(ASKS_ONCE, user=user) for user in ("greedy", "other"))
        assert [watch(greedy) for _ in range(33)] == [200] * 32 + [429]
        assert watch(other) == 200
        held.close()
        eventually(lambda: watch(greedy) == 200)


def test_the_configured_runs_are_all_under_way_at_once(tmp_path):
    everyone = threading.Barrier(100, timeout=60)
    with (
        ScriptedModels(answers=lambda _: str(everyone.wait())) as models,
        Server(tmp_path, models.config() + "serve { max_runs = 100, max_runs_per_user = 100 }") as server,
        ThreadPoolExecutor(100) as pool,
    ):
        reports = pool.map(server.run, ['return llm.ask("When?", "text")'] * 100)
        assert sorted(int(report["result"]) for report in reports) == list(range(100))


@pytest.mark.heavy
@pytest.mark.parametrize(("user", "overtakes"), [("other", True), ("greedy", False)])
def test_a_users_long_plans_do_not_take_anothers_share_of_the_processor(tmp_path, user, overtakes):
    """Sharing between threads, as the kernel does, would let the forty shorter plans end first."""

    def one_processor():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    with Server(tmp_path, "limits { steps = 1e10 }", prepare=one_processor) as server:
        greedy = [server.run("for _ = 1, 5e7 do end", user="greedy", wait=False) for _ in range(40)]
        assert server.run("for _ = 1, 1e8 do end", user=user)["status"] == "done"
        unfinished = [report for report in greedy if server.report(report)["status"] == "running"]
        assert (len(unfinished) > 20) == overtakes
        server.kill()


def test_the_configured_questions_are_all_asked_at_once(tmp_path):
    everyone = threading.Barrier(64, timeout=60)
    with (
        ScriptedModels(answers=lambda _: str(everyone.wait())) as models,
        Server(tmp_path, models.config(extra="concurrency = 64")) as server,
    ):
        plan = "local t = {} for i = 1, 64 do t[i] = 'item ' .. i end return llm.ask_each('When?', t)"
        assert sorted(map(int, server.run(plan)["result"])) == list(range(64))
