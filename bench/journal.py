"""What the journal costs: alone (through bench/journal.c), and behind the command line."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN, BUILD
from tests.support.postgres import Postgres

STORED, REPEATS = 100_000, 21
CONFIG = """
limits { calls = 10000 }
tool "look" { params = { n = "integer" }, effect = "read", run = function(args) return args.n end }
tool "write" { effect = "write", run = function() end }
tool "burn" { effect = "irreversible", run = function() end }
"""


def alone(what: str, state: Path | str, count: int) -> float:
    """Milliseconds for each operation."""
    return float(subprocess.check_output([BUILD / "bench_journal", what, state, str(count)])) / 1000


class Shell:
    def __init__(self, folder: Path) -> None:
        self.folder, self.state = folder, folder / "state"
        (folder / "bactrian.lua").write_text(CONFIG)

    def command(self, *words: str) -> list[str]:
        return [
            str(BACTRIAN),
            *words,
            "--json",
            "--config",
            f"{self.folder}/bactrian.lua",
            "--state",
            str(self.state),
        ]

    def plan(self, source: str) -> str:
        (self.folder / "plan.lua").write_text(source)
        return f"{self.folder}/plan.lua"

    def timed(self, code: int, *words: str) -> tuple[float, Any]:
        start = time.perf_counter()
        done = subprocess.run(self.command(*words), capture_output=True, stdin=subprocess.DEVNULL)
        taken = (time.perf_counter() - start) * 1000
        if done.returncode != code:
            sys.exit(f"{words[0]} exited with {done.returncode}: {done.stdout!r} {done.stderr!r}")
        return taken, json.loads(done.stdout)

    def approve(self, source: str) -> float:
        waiting = self.timed(4, "exec", self.plan(source))[1]
        return self.timed(0, "approve", waiting["approval"])[0]

    def syncs(self, source: str) -> int:
        trace = self.folder / "trace"
        tracer = ["strace", "-f", "-qq", "-e", "trace=fsync,fdatasync", "-o", str(trace)]
        subprocess.run(
            tracer + self.command("exec", self.plan(source)), check=True, stdout=subprocess.DEVNULL
        )
        return trace.read_text().count("sync(")

    def listing_and_approving(self) -> str:
        approving = statistics.median(self.approve("burn{}") for _ in range(REPEATS))
        listing = statistics.median(self.timed(0, "runs")[0] for _ in range(REPEATS))
        return f"runs {listing:.1f} ms, approve {approving:.1f} ms"


def appends(name: str, state: Path | str) -> None:
    read, effect = alone("reads", state, 5000), alone("effects", state, 300)
    print(f"{name}: a read adds {read:.3f} ms, an effect {effect:.3f} ms")


def main(folder: Path) -> None:
    starts = [alone("once", folder / "once", 1) for _ in range(200)]
    print(
        f"open, one empty run, close: {statistics.median(starts):.2f} ms (mean {statistics.mean(starts):.2f})"
    )
    appends("SQLite", folder / "appends")

    shell = Shell(folder)
    shell.syncs("write{}")
    for name, source in (("reads", "look{ n = i }"), ("effects", "write{}")):
        counts = [shell.syncs(f"for i = 1, 5 do {source} end") for _ in range(9)]
        print(f"syncs in a run of 5 {name}: {statistics.median(counts):.0f} (at most {max(counts)})")
    long_run = "for i = 1, 1000 do look{ n = i } end burn{}"
    resuming = statistics.median(shell.approve(long_run) for _ in range(5))
    print(f"resuming a run of 1,000 calls: {resuming:.1f} ms")

    shell.state = folder / "large"
    alone("fill", shell.state, 200)
    print(f"with 200 runs stored: {shell.listing_and_approving()}")
    print(f"SQLite: {1000 / alone('fill', shell.state, STORED):,.0f} short runs a second, from 8 threads")
    print(f"with {STORED:,} runs stored: {shell.listing_and_approving()}")

    with Postgres(syncs=True) as postgres:
        url = postgres.new_database()
        appends("PostgreSQL", url)
        print(f"PostgreSQL: {1000 / alone('fill', url, 4000):,.0f} short runs a second, from 8 threads")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
