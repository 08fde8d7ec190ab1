"""Whether cost follows the job: each case at its usual size and at ten times that. Models and slow tools are
scripts on loopback.    usage: bench/costs.py [CASE ...]"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
import bactrian

from tests.support import BACTRIAN
from tests.support.bank import Bank, trusted
from tests.support.models import ScriptedModels
from tests.support.server import APPROVER, CLIENT, Server

REPEATS, GROWTH_ROUNDS, WATCHERS, WATCH_SECONDS = 5, 21, 20, 5
CONFIG = """
user "ada@example.com"
tool "pay" { effect = "irreversible", run = function() end }
tool "step" { params = { n = "integer" }, returns = "integer", effect = "irreversible",
  run = function(args) return args.n + 1 end }
tool "look" { params = { n = "integer" }, effect = "read", run = function(args) return args.n end }
"""


@dataclass
class Cost:
    report: Any
    seconds: float
    processor_ms: float  # with that of its children


class Shell:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def measure(self, status: str, *words: str, under: Sequence[str] = ()) -> Cost:
        command = [*under, str(BACTRIAN), *words, "--json", "--config", "bactrian.lua", "--state", "state"]
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as process:
            assert process.stdout
            output = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        seconds, report = time.perf_counter() - start, json.loads(output)
        if report["status"] != status:
            sys.exit(f"expected {status}, got {report['status']}: {report['error']}")
        return Cost(report, seconds, (usage.ru_utime + usage.ru_stime) * 1000)

    def peak_megabytes(self, status: str, *words: str) -> float:
        """It is read by `time`, since a child of this process would start with this one's."""
        self.measure(status, *words, under=["/usr/bin/time", "-qf%M", "-opeak"])
        return int((self.folder / "peak").read_text()) * 1024 / 1e6

    def run(self, plan: str, status: str = "done") -> Cost:
        (self.folder / "plan.lua").write_text(plan)
        return self.measure(status, "exec", "plan.lua")

    def processor_ms(self, plan: str) -> float:
        return statistics.median(self.run(plan).processor_ms for _ in range(REPEATS))


@contextlib.contextmanager
def configured(config: str = "") -> Iterator[Shell]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bactrian.lua").write_text(CONFIG + config)
        yield Shell(Path(folder))


def reads(scale: int) -> str:
    count = 10 * scale
    plan = (
        f"local t = {{}} for i = 1, {count} do t[i] = {{ id = 'r' .. i }} end return #call_each(bank.act, t)"
    )
    with Bank(after=lambda _: time.sleep(0.3)) as bank, configured() as shell:
        trusted(shell.folder / "bactrian.lua", CONFIG + bank.config("read"))
        seconds = statistics.median(shell.run(plan).seconds for _ in range(REPEATS))
    return f"{count} reads of 300 ms with call_each: {seconds:.2f} s"


def asks(scale: int) -> str:
    with ScriptedModels(answers=["noon"]) as models, configured(models.config()) as shell:
        few, many = (
            shell.processor_ms(f"for i = 1, {count * scale} do llm.ask('When?', 'text ' .. i) end")
            for count in (10, 100)
        )
    return f"{100 * scale} questions against {10 * scale}: {many:.0f} ms of CPU, {many / few:.1f} times"


def steps(count: int) -> str:
    """Each call needs the result of the one before, so no two can be approved together."""
    return f"local n = 0 for _ = 1, {count} do n = step{{ n = n }} end return n"


def growth(where: str, scale: int, processor_ms: Callable[[int], float]) -> str:
    """Each round makes as many decisions in short runs as in a long one, half before it and half after. The
    median round is given."""
    processor_ms(3)
    rounds = []
    for _ in range(GROWTH_ROUNDS if scale == 1 else 1):
        few = [processor_ms(10 * scale) for _ in range(5)]
        many = processor_ms(100 * scale)
        few += [processor_ms(10 * scale) for _ in range(5)]
        rounds.append((many / statistics.mean(few), many))
    times, many = statistics.median_low(rounds)
    spread = f" ({min(rounds)[0]:.1f} to {max(rounds)[0]:.1f})" if len(rounds) > 1 else ""
    return f"{100 * scale} approvals {where} against {10 * scale}: {many:.0f} ms of CPU, {times:.1f} times{spread}"


def approvals(scale: int) -> str:
    def processor_ms(count: int) -> float:
        with configured() as shell:
            costs = [shell.run(steps(count), "waiting")]
            for left in reversed(range(count)):
                costs.append(
                    shell.measure("waiting" if left else "done", "approve", costs[-1].report["approval"])
                )
        return sum(cost.processor_ms for cost in costs)

    return growth("by the command", scale, processor_ms)


def served(scale: int) -> str:
    with configured() as shell, Server(shell.folder, None) as server:

        def approve(count: int) -> None:
            report = server.run(steps(count))
            with contextlib.closing(server.connect()) as connection:
                while report["approval"]:
                    path = f"/v1/approvals/{report['approval']}/approve"
                    connection.request("POST", path, "{}", {"Authorization": f"Bearer {APPROVER}"})
                    report = json.load(connection.getresponse())
            if report["result"] != count:
                sys.exit(f"the run did not make {count} calls: {report['error']}")

        return growth("on a server", scale, lambda count: server_ms(server, lambda: approve(count)))


def embedded(scale: int) -> str:
    with (
        tempfile.TemporaryDirectory() as state,
        bactrian.Agent(config_text=CONFIG, approver=lambda _: True, state=state) as agent,
    ):

        def processor_ms(count: int) -> float:
            before = time.process_time()
            if (report := agent.exec(steps(count))).result != count:
                sys.exit(f"the run did not make {count} calls: {report.error}")
            return (time.process_time() - before) * 1000

        return growth("in Python", scale, processor_ms)


def values(scale: int) -> str:
    size, peaks = 8_000_000 * scale, []
    config = f"""limits {{ memory = {2 * size} }} serve {{ max_body = {size + 1000} }}
    tool "rows" {{ effect = "read", command = {{ "cat", "rows.json" }} }}"""
    for name, element in [("{}", "{}"), ("records", '{"id":123456,"ok":true}'), ("text", f'"{"x" * 997}"')]:
        text = f"[{','.join([element] * (size // (len(element) + 1)))}]"
        for way, body in [
            ("input", f'{{"plan": "return #input.a", "inputs": {{"a": {text}}}}}'),
            ("result", '{"plan": "return #rows{}"}'),
        ]:
            with configured(config) as shell, Server(shell.folder, None) as server:
                (shell.folder / "rows.json").write_text(text)
                ending = "done" if server.post("/v1/runs", body).json.get("status") == "done" else "refused"
                peaks.append(f"{way} of {name} {server.peak_bytes() / (2 * size):.1f} ({ending})")
    return (
        f"{size / 1e6:.0f} MB of JSON, peak as times a limit of {2 * size / 1e6:.0f} MB: {', '.join(peaks)}"
    )


def replay(scale: int) -> str:
    config = """limits { memory = 16e6, calls = 2000, steps = 1e10, seconds = 3600 }
    tool "page" { returns = "string", effect = "read", run = function() return ("x"):rep(2e6) end }"""
    with configured(config) as shell:
        waiting = shell.run(f"for _ = 1, {100 * scale} do page{{}} end pay{{}}", "waiting")
        peak = shell.peak_megabytes("done", "approve", waiting.report["approval"])
        (shell.folder / "empty.lua").write_text("return 1")
        idle = shell.peak_megabytes("done", "exec", "empty.lua")
    return f"replaying {200 * scale} MB under a limit of 16: {peak:.0f} MB, of which an empty run takes {idle:.0f}"


def readers(scale: int) -> str:
    def stored(count: int) -> float:
        config = f"""local staff = {{}} for i = 1, {count} do staff[i] = "person" .. i .. "@example.com" end
        tool "memo" {{ returns = "string", effect = "read", readers = staff, run = function() return "x" end }}
        tool "file" {{ params = {{ text = "string" }}, effect = "write", free = {{ "text" }}, run = function() end }}"""
        with configured(config) as shell:
            shell.run("local text = memo{} for _ = 1, 300 do file{ text = text } end")
            export = [str(BACTRIAN), "audit", "--state", "state"]
            return len(subprocess.check_output(export, cwd=shell.folder, stderr=subprocess.DEVNULL)) / 1e6

    return f"{5000 * scale} readers on 300 calls: {stored(5000 * scale):.2f} MB exported, against {stored(1):.2f} with one"


def server_ms(server: Server, work: Callable[[], object], times: int = 1) -> float:
    """The server's processor time for each doing of `work`."""
    clock = (~server.process.pid << 3) | 2  # as clock_getcpuclockid gives it
    before = time.clock_gettime(clock)
    for _ in range(times):
        work()
    return (time.clock_gettime(clock) - before) / times * 1000


def tools(scale: int) -> str:
    def processor_ms(count: int) -> float:
        config = f"""for i = 4, {count} do
          tool("tool" .. i) {{ params = {{ to = "string" }}, effect = "read", run = function() return i end }}
        end"""
        with configured(config) as shell, Server(shell.folder, None) as server:
            server_ms(server, lambda: server.run("return look{ n = 1 }"), 20)
            return server_ms(server, lambda: server.run("return look{ n = 1 }"), 300)

    count = min(2000 * scale, 4096)  # the most that a configuration may have
    few, many = processor_ms(10), processor_ms(count)
    return f"a run with {count} tools against 10: {many:.2f} ms of CPU, {many / few:.1f} times"


def watch(server: Server, run: str) -> float:
    with contextlib.ExitStack() as held:
        for _ in range(WATCHERS):
            connection = held.enter_context(contextlib.closing(server.connect()))
            connection.request(
                "GET", f"/v1/runs/{run}/events?follow=true", headers={"Authorization": f"Bearer {CLIENT}"}
            )
            if b"event: report\n" not in held.enter_context(connection.getresponse()):
                sys.exit("the stream ended without a report")
        time.sleep(3)  # by when they look at their slowest
        return server_ms(server, lambda: time.sleep(WATCH_SECONDS)) / WATCH_SECONDS


def listing(scale: int) -> str:
    calls, size = 500 * scale, 100_000 * scale
    with configured("limits { calls = 10000 }") as shell, Server(shell.folder, None) as server:
        body = json.dumps(
            {
                "plan": f"for n = 1, {calls} do look{{ n = n }} end pay{{}}",
                "inputs": {"a": "x" * size},
                "wait": False,
            }
        )
        for _ in range(20):
            run = server.post("/v1/runs", body).json["run"]
            while server.metric("bactrian_runs_active"):
                time.sleep(0.02)
        listed, watched = server_ms(server, lambda: server.get("/v1/runs"), 20), watch(server, run)
    return (
        f"runs of {calls} calls and {size / 1e6} MB of inputs: {listed:.2f} ms of CPU to list 20, "
        f"and {watched:.1f} ms a second for {WATCHERS} watchers"
    )


def text(scale: int) -> str:
    with configured() as shell:
        plan = f"local s, line = '', ('x'):rep(49) .. '\\n' for _ = 1, {20_000 * scale} do s = s .. line end return #s"
        return f"{scale} MB of text by `s = s .. line`: {shell.processor_ms(plan):.0f} ms of CPU"


CASES = {
    case.__name__: case
    for case in (reads, asks, approvals, served, embedded, values, replay, readers, tools, listing, text)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"XDG_STATE_HOME": home, "XDG_CONFIG_HOME": home, "no_proxy": "127.0.0.1"}
        for name in sys.argv[1:] or CASES:
            for scale in (1, 10):
                print(CASES[name](scale), flush=True)
