"""Tokens a second that a local model reads and writes, as it is set up and without the borrowed kernels.

usage: local_model.py MODEL.gguf [THREADS] [OTHER_LLAMA_BENCH...]

Each figure is given by the clock, and by CPU time for each thread. The two differ when the machine is busy; on one
thread, other work changes the second little. Name the llama-bench of your own build to compare it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("BACTRIAN_CACHE") or Path.home() / ".cache/bactrian")
INSTALLED = CACHE / "llama.cpp/bin/llama-bench"
DEFAULT_THREADS = min(len(os.sched_getaffinity(0)), 8)  # as for a local model


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(argv: list[str], variables: dict[str, str], threads: int) -> list[str]:
    """The rates of reading and of writing. llama-bench says on stderr when each run starts."""
    marks, results = [], []
    with subprocess.Popen(
        argv, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or []:
            if " run 1/1" in line:
                marks.append(cpu_seconds(process.pid))
            elif line.startswith("{"):
                result = json.loads(line)
                seconds = (cpu_seconds(process.pid) - marks[-1]) / threads
                by_cpu = (result["n_prompt"] + result["n_gen"]) / seconds
                results.append(f"{result['avg_ts']:.1f} ({by_cpu:.1f})")
    if process.returncode != 0:
        sys.exit(f"{argv[0]} ended with status {process.returncode}")
    return results


def main(model: str, threads: str = str(DEFAULT_THREADS), *others: str) -> None:
    builds = [
        ("as set up", str(INSTALLED), {"LD_PRELOAD": "libbactrian-vector.so"}, "64"),
        ("without the borrowed kernels", str(INSTALLED), {}, "8"),
        *((program, program, {}, "64") for program in others),
    ]
    print(f"{threads} threads, at a load average of {os.getloadavg()[0]:.1f}")
    print(f"{'tokens a second (by CPU time)':32}{'reads':>14}{'writes':>14}")
    for name, program, variables, written in builds:
        argv = [program, "-m", model, "-t", threads, "-p", "256", "-n", written, "-r", "1", "-fa", "0"]
        reads, writes = measure([*argv, "--no-warmup", "--progress", "-o", "jsonl"], variables, int(threads))
        print(f"{name:32}{reads:>14}{writes:>14}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
