"""Replicas under load, with faults injected at random, and a ledger outside them that shows every effect.

The seed fixes the order of the faults and each client's choices. Where each fault lands is up to the scheduler.
"""

import collections
import contextlib
import http.client
import itertools
import json
import os
import random
import signal
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support import BACTRIAN, BUILD
from support.bank import Bank, trusted
from support.models import Http, ScriptedModels
from support.server import APPROVER, CLIENT, NotServing, Server, eventually

REPLICAS, CLIENTS, LEASE_SECONDS, CALL_SECONDS = 3, 16, 1, 2
JOB_SECONDS = 600  # after which a run counts as lost
# A run that was in many deaths is taken over ever more rarely, so after this long its client resumes it.
NUDGE_SECONDS = 30

TOOLS = """
user "ada@example.com"
tool "look" { params = { n = "integer" }, returns = "integer", effect = "read", trusted = true,
              run = function(args) return args.n end }
tool "confirm" { effect = "irreversible", run = function() end }
"""
# Plans retry a payment that fails, as a planner's do.
PAY = """
local function pay(n)
  for _ = 1, 50 do
    if pcall(bank.act, { id = input.job .. "/" .. n }) then return end
  end
  error("the bank kept failing")
end
"""
PLANS = [
    "for n = 1, 3 do pay(n) end",
    "pay(1) confirm{} pay(2) confirm{} pay(3)",
    "for _, n in ipairs(call_each(look, { { n = 1 }, { n = 2 }, { n = 3 } })) do pay(n) end",
    "pay(1) llm.ask('When?', input.job) pay(2) pay(3)",
]


class FaultyBank(Bank):
    """Each fault that is armed strikes the next call."""

    def __init__(self, struck):
        self.struck, self.armed, self.paid = struck, collections.deque(), collections.Counter()
        self.lock, self.connections, self.numbers, self.void_below = (
            threading.Lock(),
            {},
            itertools.count(),
            {},
        )
        self.current = threading.local()
        super().__init__()

    def process_request(self, request, client_address):
        self.connections[request] = next(self.numbers)
        super().process_request(request, client_address)

    def process_request_thread(self, request, client_address):
        self.current.connection = self.connections.pop(request)
        super().process_request_thread(request, client_address)

    def outcome_of(self, message):
        if message["method"] == "was paid":
            return {"result": self.settle(message["params"])}
        if message["method"] != "tools/call":
            return super().outcome_of(message)
        name = message["params"]["arguments"]["id"]
        with self.lock:
            if self.current.connection < self.void_below.get(name, 0):
                raise ConnectionError
            fault = self.armed.popleft() if self.armed else None
            self.paid[name] += fault != "drop before the effect"
        if fault:
            self.struck(fault)
            time.sleep(CALL_SECONDS + 0.2 if fault == "time out after the effect" else 0)
            raise ConnectionError
        time.sleep(0.01)
        return {"result": {"content": [{"type": "text", "text": "ok"}]}}

    def settle(self, name):
        """What a person must do before they call a payment missing: see to it that none is still on its way.

        Only connections that are already open are voided, so a stale holder that connects later still pays.
        """
        with self.lock:
            if not self.paid[name]:
                self.void_below[name] = self.current.connection
            return self.paid[name] > 0

    def was_paid(self, name):
        return send(self.server_port, "POST", "/", {"id": 1, "method": "was paid", "params": name})[1][
            "result"
        ]


def send(port, method, path, body=None, headers=None, hang_up=False):
    """The status and the JSON of the reply. The status is 0 if there was none."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        try:
            connection.request(method, path, body and json.dumps(body), headers or {})
            if hang_up:
                return 0, None
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        except (OSError, http.client.HTTPException):
            return 0, None


class Storm:
    """`postgres` is the server of `state`, or None for a folder."""

    def __init__(self, folder, state, postgres, seed):
        self.folder, self.state, self.postgres, self.seed = folder, state, postgres, seed
        self.random, self.stopping, self.lock = random.Random(seed), threading.Event(), threading.Lock()
        self.faults, self.counts, self.jobs = collections.Counter(), collections.Counter(), []
        self.armed = collections.Counter()  # faults that wait for a client or the model to meet them
        self.replicas, self.thaws = [], {}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.bank = stack.enter_context(FaultyBank(self.struck))
            self.models = stack.enter_context(ScriptedModels(answers=self.answer))
            config = TOOLS + self.bank.config(server=f"timeout = {CALL_SECONDS}")
            trusted(self.folder / "bactrian.lua", config + self.models.config(extra="retries = 0"))
            stack.callback(lambda: [replica.kill() for replica in self.replicas])
            self.replicas += [self.start(index) for index in range(REPLICAS)]
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def start(self, index, **environment):
        environment["BACTRIAN_LEASE_SECONDS"] = str(LEASE_SECONDS)
        return Server(self.folder, None, self.state, environment, f"replica{index}")

    def struck(self, fault):
        with self.lock:
            self.faults[fault] += 1

    def count(self, what):
        with self.lock:
            self.counts[what] += 1

    def meets(self, fault):
        with self.lock:
            due = self.armed[fault] > 0
            self.armed[fault] -= due
            self.faults[fault] += due
        return due

    def answer(self, _):
        return Http(429, headers={"Retry-After": "1"}) if self.meets("rate limit") else "noon"

    # ---- The load ----

    def ask(self, chance, method, path, body=None, token=CLIENT, hang_up=False, **headers):
        port = chance.choice(self.replicas).port
        status, reply = send(
            port, method, path, body, headers | {"Authorization": f"Bearer {token}"}, hang_up
        )
        assert status in (0, 200, 202, 409, 503), (path, reply)
        return reply if status in (200, 202) else None

    def submit(self, chance, job):
        body = {"plan": PAY + chance.choice(PLANS), "inputs": {"job": job}, "wait": chance.random() < 0.5}

        def post(**options):
            return self.ask(chance, "POST", "/v1/runs", body, **{"Idempotency-Key": job}, **options)

        if self.meets("client hangs up"):
            post(hang_up=True)
        return eventually(post, JOB_SECONDS)

    def decide(self, chance, report):
        """The person accepts whatever they are asked, and looks in the ledger only if told of a doubt."""
        call = next(call for call in report["calls"] if "parts" in call)
        decision = {}
        if call.get("in_doubt") and call["tool"] == "bank.act":
            decision["done"] = self.bank.was_paid(call["args"]["id"])
            self.count("in doubt and paid" if decision["done"] else "in doubt and not paid")
        path = f"/v1/approvals/{report['approval']}/approve"
        if self.meets("approval is sent twice"):
            self.ask(chance, "POST", path, decision, APPROVER, hang_up=True)
        return self.ask(chance, "POST", path, decision, APPROVER)

    def see_through(self, chance, job):
        report = self.submit(chance, job)
        path, started = f"/v1/runs/{report['run']}", time.monotonic()
        nudge_at = started + NUDGE_SECONDS
        while not report or report["status"] in ("running", "waiting"):
            assert time.monotonic() < started + JOB_SECONDS, f"{path} never ended: {report}"
            if report and report["approval"]:
                report = self.decide(chance, report)
            elif time.monotonic() > nudge_at:
                report = self.ask(chance, "POST", f"{path}/resume", {"wait": False})
                nudge_at = time.monotonic() + NUDGE_SECONDS
                self.count("nudged")
            else:
                time.sleep(0.1)
                report = self.ask(chance, "GET", path)
        assert report["status"] == "done", (job, report["run"], report["error"])
        self.jobs.append(job)

    def be_a_client(self, number):
        chance = random.Random(f"{self.seed}/{number}")
        try:
            for job in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
                self.see_through(chance, f"{number}-{job}")
        finally:
            self.stopping.set()

    # ---- The faults ----

    def pick_replica(self):
        index = self.random.randrange(REPLICAS)
        if index in self.thaws:
            self.thaws.pop(index).join()
        return index, self.replicas[index]

    def kill(self):
        index, replica = self.pick_replica()
        replica.kill()
        self.replicas[index] = self.start(index)

    def terminate(self):
        index, replica = self.pick_replica()
        replica.process.terminate()
        assert replica.process.wait(60) == 0, replica.log
        self.replicas[index] = self.start(index)

    def freeze(self, seconds):
        index, replica = self.pick_replica()
        replica.process.send_signal(signal.SIGSTOP)
        self.thaws[index] = threading.Timer(seconds, replica.process.send_signal, [signal.SIGCONT])
        self.thaws[index].start()

    def fail_disk(self, fault):
        """A replica whose disk fills up, or which dies, in the middle of one of its next writes."""
        index, replica = self.pick_replica()
        replica.kill()
        preload = {
            "LD_PRELOAD": str(BUILD / "tests/disk-faults.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        with contextlib.suppress(NotServing):  # the fault struck before it was seen to listen
            doomed = self.start(index, **preload, FAULT=fault, FAULT_AT=str(self.random.randrange(1, 100)))
            self.replicas[index] = doomed
            eventually(
                lambda: doomed.process.poll() or "disk is full" in doomed.log or self.stopping.is_set()
            )
            doomed.kill()
        self.replicas[index] = self.start(index)

    def lock_database(self):
        with contextlib.closing(sqlite3.connect(self.state / "journal.db", 60)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            time.sleep(self.random.uniform(0, 0.1))

    def cut_connections(self):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        self.postgres.sql(
            self.state, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"
        )

    def crash_database(self):
        self.postgres.crash()
        self.postgres.start()

    def freeze_database(self):
        with self.postgres.frozen():
            time.sleep(self.random.uniform(0, 1.5 * LEASE_SECONDS))

    def repertoire(self):
        """The name, weight and action of each fault. One with no action is armed, and counts once it strikes."""
        common = [
            ("kill", 20, self.kill),
            ("terminate", 2, self.terminate),
            ("stall", 6, lambda: self.freeze(self.random.uniform(0, 0.1))),
            ("freeze past a lease", 1, lambda: self.freeze(self.random.uniform(1.1, 2.5) * LEASE_SECONDS)),
            ("drop before the effect", 14, None),
            ("drop after the effect", 20, None),
            ("time out after the effect", 3, None),
            ("client hangs up", 8, None),
            ("approval is sent twice", 8, None),
            ("rate limit", 3, None),
        ]
        if self.postgres:
            return [
                *common,
                ("database connections cut", 4, self.cut_connections),
                ("database crashes", 0.5, self.crash_database),
                ("database freezes", 0.5, self.freeze_database),
            ]
        return [
            *common,
            ("database is locked", 3, self.lock_database),
            ("disk is full", 2, lambda: self.fail_disk("full")),
            ("death within a write", 2, lambda: self.fail_disk("kill")),
        ]

    def inject(self, name, action):
        if action:
            action()
            self.struck(name)
        elif "effect" in name:
            self.bank.armed.append(name)
        else:
            with self.lock:
                self.armed[name] += 1

    def await_an_effect(self):
        before = len(self.bank.paid)
        eventually(lambda: len(self.bank.paid) > before or self.stopping.is_set(), JOB_SECONDS)

    def rage(self, faults):
        """Injects that many, with a new payment before each, and then lets every run end."""
        repertoire = self.repertoire()
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self.be_a_client, number) for number in range(CLIENTS)]
            try:
                while self.faults.total() < faults and not self.stopping.is_set():
                    self.await_an_effect()
                    ((name, _, action),) = self.random.choices(repertoire, [each[1] for each in repertoire])
                    self.inject(name, action)
            finally:
                self.stopping.set()
            for client in clients:
                client.result()
        for thaw in self.thaws.values():
            thaw.join()

    def audit(self):
        words = [BACTRIAN, "audit", "--verify", "--json", "--state", self.state]
        return json.loads(subprocess.check_output(words, cwd=self.folder, env=os.environ))
