"""Replicas on one PostgreSQL database that are killed, stalled and cut off from it."""

import collections
import contextlib
import http.client
import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support.loopback import serving
from support.mcp_http import Remote, definition, text
from support.server import APPROVER, Server, eventually
from support.workspace import Workspace

pytestmark = pytest.mark.heavy

LEASE = {"BACTRIAN_LEASE_SECONDS": "2"}
# Each effect leaves a line outside the journal. The tool does nothing to make repeats harmless.
PAY = """
tool "pay" { params = { id = "string" }, effect = "write", free = { "id" }, returns = "string",
             command = { "sh", "-c", 'printf "%s\\\\n" "$(cat)" >> ledger/paid; sleep 0.02' },
             sandbox = { filesystem = { allowWrite = { "ledger" } } } }
"""


def payments(folder):
    return collections.Counter(
        json.loads(line)["id"] for line in (folder / "ledger/paid").read_text().split("\n") if line
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "ledger").mkdir()
    (tmp_path / "ledger/paid").touch()
    return tmp_path


def test_a_replica_that_stalls_and_comes_back_repeats_nothing(folder, postgres, slow_model):
    state = postgres.new_database()
    with (
        Server(folder, PAY + slow_model.config(), state, LEASE) as stalled,
        Server(folder, None, state, LEASE, "other") as other,
        ThreadPoolExecutor(1) as pool,
    ):
        answer = pool.submit(stalled.run, 'llm.ask("When?", "text") pay{ id = "once" } return "paid"')
        eventually(lambda: slow_model.reader_requests)
        stalled.freeze()
        slow_model.release.set()
        eventually(lambda: other.get("/v1/runs?status=done").json["runs"])
        stalled.thaw()
        assert answer.result()["result"] == "paid"
        assert payments(folder) == {"once": 1}


def test_a_replica_that_froze_while_connecting_does_not_send_its_mcp_call(tmp_path, postgres):
    remote, to_freeze = Remote([definition("pay")], lambda *_: text("paid")), []

    def freeze_the_caller(request):
        if to_freeze:
            to_freeze.pop().freeze()
        remote(request)

    with serving(freeze_the_caller) as site, ThreadPoolExecutor(1) as pool:
        space = Workspace(
            tmp_path, f'mcp "bank" {{ url = "{site.url}", tools = {{ pay = {{ effect = "write" }} }} }}'
        )
        space.trust()
        state = postgres.new_database()
        with (
            Server(space.folder, None, state, LEASE) as stalled,
            Server(space.folder, None, state, LEASE, "other") as other,
        ):
            to_freeze.append(stalled)
            answer = pool.submit(stalled.run, "return bank.pay{}")
            (waiting,) = eventually(lambda: other.get("/v1/runs?status=waiting").json["runs"])
            assert not remote.calls
            other.post(f"/v1/approvals/{waiting['approval']}/approve", {}, token=APPROVER)
            eventually(lambda: other.get("/v1/runs?status=done").json["runs"])
            stalled.thaw()
            assert answer.result()["result"] == "paid"
    assert remote.names() == ["pay"]


def test_a_frozen_database_gives_503_and_the_refused_runs_never_start(folder, postgres):
    with Server(folder, PAY, postgres.new_database()) as server, ThreadPoolExecutor(12) as pool:
        list(pool.map(server.run, ["return 1"] * 50))
        with postgres.frozen():
            body = {"plan": 'pay{ id = "refused" }'}
            replies = [pool.submit(server.post, "/v1/runs", body) for _ in range(12)]
            assert not wait(replies, timeout=40).not_done, "docs/limits.md gives it 30 seconds"
            assert server.get("/healthz").status == 200
        assert {(reply.result().status, reply.result().json["error"]["kind"]) for reply in replies} == {
            (503, "state")
        }
        assert server.run('pay{ id = "accepted" }')["status"] == "done"
        assert server.get("/v1/runs?count=true").json["count"] == 51
        assert payments(folder) == {"accepted": 1}


class Cluster:
    def __init__(self, folder, state):
        self.folder, self.state, self.names = folder, state, itertools.count()
        self.replicas = [self.start() for _ in range(3)]
        self.accepted, self.stopping = {}, threading.Event()

    def start(self):
        return Server(self.folder, PAY, self.state, LEASE, f"replica{next(self.names)}")

    def submit(self, client):
        """Sends each job again, with its key, until some replica accepts it."""
        seeded = random.Random(client)
        for job in (f"{client}-{number}" for number in itertools.count()):
            if self.stopping.is_set():
                return
            body = {"plan": "for i = 1, 3 do pay{ id = input.job .. '/' .. i } end", "inputs": {"job": job}}
            body["wait"] = client > 0
            while job not in self.accepted:
                with contextlib.suppress(OSError, http.client.HTTPException):
                    reply = seeded.choice(self.replicas).post(
                        "/v1/runs", body, headers={"Idempotency-Key": job}
                    )
                    assert reply.status in (200, 202, 503), reply.text
                    if reply.status != 503:
                        self.accepted[job] = reply.json
                time.sleep(0.05)

    def after_more_work(self):
        goal = len(self.accepted) + 12
        eventually(lambda: len(self.accepted) >= goal, 120)

    def kill_one(self, seeded):
        index = seeded.randrange(3)
        self.replicas[index].kill()
        self.replicas[index] = self.start()


def test_killing_replicas_and_the_database_loses_no_run_and_doubles_no_effect(folder, postgres):
    cluster, seeded = Cluster(folder, postgres.new_database()), random.Random(8)
    try:
        with ThreadPoolExecutor(6) as pool:
            clients = [pool.submit(cluster.submit, client) for client in range(6)]
            try:
                for round_number in range(12):
                    cluster.after_more_work()
                    if round_number == 5:
                        postgres.crash()
                        postgres.start()
                    else:
                        cluster.kill_one(seeded)
            finally:
                cluster.stopping.set()
            for client in clients:
                client.result()

        survivor, doubted = cluster.replicas[0], set()
        for report in cluster.accepted.values():
            # A call that a death left in doubt waits for a person, who looks in the ledger.
            while (report := survivor.settled(report))["status"] == "waiting":
                call = report["calls"][-1]
                assert call["in_doubt"], report
                doubted.add(call["args"]["id"])
                assert survivor.decide(report, done=call["args"]["id"] in payments(folder)).status in (
                    200,
                    409,
                )
            assert report["status"] == "done", report
        assert payments(folder) == {f"{job}/{step}": 1 for job in cluster.accepted for step in (1, 2, 3)}
        assert postgres.sql(cluster.state, "SELECT count(*) FROM bt_runs") == str(len(cluster.accepted))
        assert doubted, "no replica died in the middle of an effect, so this showed nothing"
        print(f"{len(cluster.accepted)} runs, {len(doubted)} calls in doubt")
    finally:
        for replica in cluster.replicas:
            replica.kill()
