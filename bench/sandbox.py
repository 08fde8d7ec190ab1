"""Start-up time, memory and the cost of a file operation in `bactrian sandbox`, beside bubblewrap and srt.

The tools take turns, so that a change in the machine's load falls on each alike. Times are medians of the
wall clock, from the spawn to the exit.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BACTRIAN = Path(os.environ.get("BACTRIAN_BUILD", ROOT / "build")).resolve() / "bactrian"
SRT = Path(os.environ.get("BACTRIAN_CACHE", Path.home() / ".cache/bactrian")) / "srt/node_modules/.bin/srt"
BUBBLEWRAP = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --bind . {work}"
SETTINGS = {
    "network": {"allowedDomains": [], "deniedDomains": []},
    "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []},
}
FILE_WORK = """
import os, time
def each(act):
    start = time.perf_counter()
    for number in range(5000):
        act(f"file{number}")
    return (time.perf_counter() - start) / 5000 * 1e6
print(each(lambda name: os.close(os.open(name, os.O_WRONLY | os.O_CREAT))),
      each(lambda name: os.close(os.open(name, os.O_RDONLY))), each(os.unlink))
"""
Commands = dict[str, list[str]]


def tools(settings: Path, work: Path) -> Commands:
    """Each confines alike: all is readable, the working folder is writable, and there is no network."""
    return {
        "bactrian": [str(BACTRIAN), "sandbox", "--settings", str(settings), "--"],
        "bubblewrap": [word.format(work=work) for word in BUBBLEWRAP.split()],
        "srt": [str(SRT), "--settings", str(settings), "--"],
    }


def time_once(argv: list[str]) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(argv[0], argv, os.environ), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{argv[0]} failed")
    return elapsed * 1000


def median_times(commands: Commands, turns: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(turns + 1):
        for name, argv in commands.items():
            times[name].append(time_once([*argv, "/bin/true"]))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def first_start(argv: list[str], state: Path) -> float:
    """With no index of the folders."""
    shutil.rmtree(state, ignore_errors=True)
    return time_once([*argv, "/bin/true"])


def file_costs(commands: Commands, turns: int) -> dict[str, list[float]]:
    """Microseconds to make, to open and to remove a file."""
    runs: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(turns):
        for name, argv in commands.items():
            printed = subprocess.check_output([*argv, sys.executable, "-c", FILE_WORK])
            runs[name].append([float(word) for word in printed.split()])
    return {
        name: [statistics.median(cost) for cost in zip(*each, strict=True)] for name, each in runs.items()
    }


def commit_times(commands: Commands, turns: int) -> dict[str, float]:
    """To commit a change to one file, in a new repository that is then removed."""
    git = "git -c user.name=Bench -c user.email=bench@example.com"
    subprocess.run(
        f"git init -q . && touch file && git add file && {git} commit -qm one", shell=True, check=True
    )
    script = ["/bin/sh", "-c", f"echo >> file && {git} commit -qam more"]
    times = {
        name: statistics.median(time_once([*argv, *script]) for _ in range(turns))
        for name, argv in commands.items()
    }
    shutil.rmtree(".git")
    os.unlink("file")
    return times


def family(process: int) -> list[int]:
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return [
        process,
        *(each for path in lists for child in path.read_text().split() for each in family(int(child))),
    ]


def megabytes(process: int, file: str, label: str) -> float:
    lines = Path(f"/proc/{process}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(label)) * 1024 / 1e6


def memory(argv: list[str]) -> tuple[float, float]:
    """Of the tool's own processes, while a command waits: the greatest peak RSS, and the sum of their PSS."""
    with subprocess.Popen(
        [*argv, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b"x")
        process.stdout.read(1)
        own = [each for each in family(process.pid) if Path(f"/proc/{each}/comm").read_text() != "cat\n"]
        peak = max(megabytes(each, "status", "VmHWM:") for each in own)
        if os.geteuid() != 0:  # only root may read the memory map of a process that is not dumpable
            return peak, float("nan")
        return peak, sum(megabytes(each, "smaps_rollup", "Pss:") for each in own)


def fill(work: Path) -> None:
    """100,000 files: ten in each of 10,000 folders, four levels down. A hundred of them are protected."""
    for number in range(10_000):
        folder = work.joinpath(*f"{number:04}")
        folder.mkdir(parents=True)
        for name in range(10):
            (folder / (".bashrc" if name == 0 and number % 100 == 0 else f"file{name}.js")).touch()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work, settings = Path(folder, "work"), Path(folder, "settings.json")
        work.mkdir()
        settings.write_text(json.dumps(SETTINGS))
        os.chdir(work)
        os.environ["XDG_STATE_HOME"] = str(state := Path(folder, "state"))
        commands = tools(settings, work)
        quick = {name: commands[name] for name in ("bactrian", "bubblewrap")}
        empty = median_times(quick, 400)
        empty |= median_times({"srt": commands["srt"]}, 9)
        used = {name: memory(argv) for name, argv in commands.items()}
        costs = file_costs(quick, 5)
        commits = commit_times(quick, 11)
        fill(work)
        os.sync()
        first = statistics.median(first_start(commands["bactrian"], state) for _ in range(7))
        walk = statistics.median(time_once(["find", ".", "-name", "absent"]) for _ in range(5))
        large = median_times(quick, 21) | median_times({"srt": commands["srt"]}, 3)
    print("| tool | empty folder | against bubblewrap | 100,000 files | peak RSS | total PSS |")
    print("|---|---|---|---|---|---|")
    for name in commands:
        ratio, (peak, total) = empty[name] / empty["bubblewrap"], used[name]
        print(
            f"| {name} | {empty[name]:.2f} ms | {ratio:.2f}x "
            f"| {large[name]:.0f} ms | {peak:.1f} MB | {total:.1f} MB |"
        )
    print(f"\nThe first start among those files: {first:.0f} ms; `find` takes {walk:.0f} ms\n")
    print("One commit:", ", ".join(f"{name} {each:.0f} ms" for name, each in commits.items()), "\n")
    print("| tool | make a file | open it to read | remove it |")
    print("|---|---|---|---|")
    for name, each in costs.items():
        print(f"| {name} | {' | '.join(f'{cost:.1f} µs' for cost in each)} |")


if __name__ == "__main__":
    main()
