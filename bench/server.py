"""The server's throughput and memory. The load, the server and any database share this machine, and the slow
model is a script.    usage: bench/server.py [RUNS]"""

import asyncio
import contextlib
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN
from tests.support.models import ScriptedModels
from tests.support.postgres import Postgres

CONNECTIONS, AT_ONCE, WARM_UP = 16, 1000, 5000
CONFIG = """
tool "look" { params = { id = "integer" }, effect = "read", returns = { id = "integer", text = "string" },
              run = function(args) return { id = args.id, text = "Lunch is at noon." } end }
tool "burn" { effect = "irreversible", run = function() end }
"""
READS, WAITS = "return look{ id = 7 }.text:upper()", "burn{}"


class Server:
    def __init__(self, process_id: int, port: int) -> None:
        self.process_id, self.port = process_id, port

    def megabytes(self) -> float:
        """Proportional set size, with that of every process below it."""
        total, pending = 0, [str(self.process_id)]
        while pending:
            process = Path("/proc", pending.pop())
            total += int(re.findall(r"Pss:\s+(\d+)", (process / "smaps_rollup").read_text())[0])
            for children in process.glob("task/*/children"):
                with contextlib.suppress(OSError):
                    pending += children.read_text().split()
        return total / 1000

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.process_id}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def load(self, plan: str, status: str, count: int, connections: int = CONNECTIONS) -> str:
        """Posts `count` runs, each of which must stop with `status`."""
        body = json.dumps({"plan": plan})
        headers = f"Host: bench\r\nAuthorization: Bearer bench\r\nContent-Length: {len(body)}"
        request = f"POST /v1/runs HTTP/1.1\r\n{headers}\r\n\r\n{body}"
        left, times = iter(range(count)), []

        async def client() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for _ in left:
                start = time.perf_counter()
                writer.write(request.encode())
                reply = await reader.readuntil(b"}\n")
                times.append(time.perf_counter() - start)
                if f'"status":"{status}"'.encode() not in reply:
                    sys.exit(f"a run did not stop as {status}: {reply!r}")
            writer.close()

        async def everyone() -> None:
            await asyncio.gather(*(client() for _ in range(connections)))

        start, used = time.perf_counter(), self.processor_seconds()
        asyncio.run(everyone())
        used = (self.processor_seconds() - used) / count * 1000
        rate = count / (time.perf_counter() - start)
        times.sort()
        median, slow = times[count // 2] * 1000, times[count * 99 // 100] * 1000
        return f"{rate:,.0f} a second, {used:.2f} ms of CPU each (median {median:.1f} ms, 99% {slow:.1f} ms)"


@contextlib.contextmanager
def serving(config: str, state: str | None = None) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bactrian.lua").write_text(config)
        command = [str(BACTRIAN), "serve", "--listen", "0", "--config", f"{folder}/bactrian.lua"]
        command += ["--state", state or f"{folder}/state"]
        with subprocess.Popen(
            command, env=os.environ | {"BACTRIAN_TOKEN": "bench"}, stderr=subprocess.PIPE, text=True
        ) as process:
            assert process.stderr
            try:
                yield Server(process.pid, int(re.findall(r":(\d+)/", process.stderr.readline())[0]))
            finally:
                process.terminate()


def many_runs(name: str, plan: str, status: str, count: int) -> None:
    with serving(CONFIG) as server:
        server.load(plan, status, WARM_UP)
        before = server.megabytes()
        print(f"{name}: {server.load(plan, status, count)}")
        print(f"  memory: {before:.1f} MB after {WARM_UP:,}, {server.megabytes():.1f} after {count:,} more")


def slow_model() -> None:
    def measure() -> None:
        print(f"{AT_ONCE:,} runs waiting on a slow model: {server.megabytes():.0f} MB")

    everyone = threading.Barrier(AT_ONCE, measure, timeout=120)
    with ScriptedModels(answers=lambda _: str(everyone.wait())) as models, serving(models.config()) as server:
        server.load('return llm.ask("When?", ("Lunch is at noon. "):rep(50))', "done", AT_ONCE, AT_ONCE)


def main(count: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    many_runs("short read-only runs, on SQLite", READS, "done", count)
    many_runs("runs that wait for approval", WAITS, "waiting", count)
    slow_model()
    with Postgres(syncs=True) as postgres, serving(CONFIG, postgres.new_database()) as server:
        print(f"short read-only runs, on PostgreSQL: {server.load(READS, 'done', 4000)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
