"""files.search against ripgrep, on a tree of real files.    usage: search.py [FOLDER]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN

ROUNDS = 11
SEARCHES = {
    "rare text": ('text = "pthread_barrier_wait"', ["-F", "pthread_barrier_wait"]),
    "common text": ('text = "malloc"', ["-F", "malloc"]),
    "very common text": ('text = "size_t"', ["-F", "size_t"]),
    "ignoring case": ('text = "deadlock", ignore_case = true', ["-iF", "deadlock"]),
    "pattern": (r"pattern = [[struct \w+_header\b]]", [r"struct \w+_header\b"]),
    "alternatives": ('pattern = "TODO|FIXME"', ["TODO|FIXME"]),
    "pattern with no fixed start": (r"pattern = [[\w+_init\(]]", [r"\w+_init\("]),
    "pattern with little fixed text": (r"pattern = [[\d{4}-\d\d-\d\d]]", [r"\d{4}-\d\d-\d\d"]),
    "pattern with no fixed text": (r"pattern = [[\w+\s\d{9}]]", [r"\w+\s\d{9}"]),
}


def timed(words: list[str], folder: Path) -> tuple[float, float, bytes]:
    """Seconds on the clock, processor seconds, and the output."""
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, output


def compare(name: str, tree: Path, folder: Path) -> None:
    arguments, flags = SEARCHES[name]
    (folder / "plan.lua").write_text(f"return #files.search{{ {arguments} }}")
    ours = [str(BACTRIAN), "exec", "plan.lua", "--config", "bactrian.lua", "--state", "state", "--json"]
    theirs = ["rg", "--no-config", "--hidden", "--line-number", *flags, str(tree)]
    rounds = [(timed(ours, folder), timed(theirs, folder)) for _ in range(ROUNDS + 1)][1:]
    lines, wanted = json.loads(rounds[0][0][2])["result"], rounds[0][1][2].count(b"\n")
    if lines != wanted:
        sys.exit(f"{name}: found {lines} lines, and ripgrep found {wanted}")
    print(f"{name}, {lines} lines")
    for index, measure in enumerate(["clock", "processor"]):
        own, other = (statistics.median(float(pair[side][index]) for pair in rounds) for side in (0, 1))
        print(f"  {measure}: {own * 1000:.0f} ms against {other * 1000:.0f} ms, {own / other:.2f} times")


def main() -> None:
    tree = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/include").resolve()
    sizes = [path.stat().st_size for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    print(f"{tree}: {len(sizes)} files, {sum(sizes) / 1e6:.0f} MB. The target is 1.5 times ripgrep.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bactrian.lua").write_text(f"files {{ roots = {{ [[{tree}]] }}, read_only = true }}")
        for search in SEARCHES:
            compare(search, tree, folder)


if __name__ == "__main__":
    main()
