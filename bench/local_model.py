"""Tokens a second that a local model reads and writes, as it is set up and without the borrowed kernels.

usage: local_model.py MODEL.gguf [THREADS] [OTHER_LLAMA_BENCH...]

The figures divide by CPU time for each thread, so other work on the machine changes them little. Name the
llama-bench of your own build to compare it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("BACTRIAN_CACHE") or Path.home() / ".cache/bactrian")
INSTALLED = CACHE / "llama.cpp/bin/llama-bench"


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(argv: list[str], variables: dict[str, str], threads: int) -> list[float]:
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
                results.append((result["n_prompt"] + result["n_gen"]) / seconds)
    if process.returncode != 0:
        sys.exit(f"{argv[0]} ended with status {process.returncode}")
    return results


def main(model: str, threads: str = "1", *others: str) -> None:
    builds = [
        ("as set up", str(INSTALLED), {"LD_PRELOAD": "libbactrian-vector.so"}, "32"),
        ("without the borrowed kernels", str(INSTALLED), {}, "8"),
        *((program, program, {}, "32") for program in others),
    ]
    print(f"{'tokens a second':32}{'reads':>8}{'writes':>8}")
    for name, program, variables, written in builds:
        argv = [program, "-m", model, "-t", threads, "-p", "256", "-n", written, "-r", "1", "-fa", "0"]
        reads, writes = measure([*argv, "--no-warmup", "--progress", "-o", "jsonl"], variables, int(threads))
        print(f"{name:32}{reads:8.1f}{writes:8.1f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
