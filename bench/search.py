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

ROUNDS = 21
TEXTS = ["pthread_barrier_wait", "malloc", "size_t", "return"]
TEXTS_IN_ANY_CASE = ["deadlock", "secret"]
PATTERNS = [
    r"struct \w+_header\b",
    r"\w+_init\(",
    r"TODO|FIXME",
    r"(?i)password|secret",
    r"alpha|beta|gamma|delta|epsilon|zeta",
    r"\d{4}-\d\d-\d\d",
    r"\b(\d{1,3}\.){3}\d{1,3}\b",
    r"\w+\s\d{9}",
    r"(\w+\s+){18}",
    r"^.{200,}$",
]
# The arguments of files.search, and ripgrep's.
SEARCHES = {
    **{f"text = [[{text}]]": ["-F", text] for text in TEXTS},
    **{f"text = [[{text}]], ignore_case = true": ["-iF", text] for text in TEXTS_IN_ANY_CASE},
    **{f"pattern = [[{pattern}]]": [pattern] for pattern in PATTERNS},
}


def timed(words: list[str], folder: Path) -> tuple[float, float, bytes]:
    """Seconds on the clock, processor seconds, and the output."""
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, output


def compare(arguments: str, flags: list[str], tree: Path, folder: Path) -> bool:
    """Prints the times, and gives whether both found as many lines."""
    (folder / "plan.lua").write_text(f"return #files.search{{ {arguments} }}")
    ours = [str(BACTRIAN), "exec", "plan.lua", "--config", "bactrian.lua", "--state", "state", "--json"]
    theirs = ["rg", "--no-config", "--hidden", "--line-number", *flags, str(tree)]
    rounds = [(timed(ours, folder), timed(theirs, folder)) for _ in range(ROUNDS + 1)][1:]
    lines, wanted = json.loads(rounds[0][0][2])["result"], rounds[0][1][2].count(b"\n")
    print(f"{arguments}: {lines} lines" + ("" if lines == wanted else f", but ripgrep found {wanted}"))
    for index, measure in enumerate(["clock", "processor"]):
        own, other = (statistics.median(float(pair[side][index]) for pair in rounds) for side in (0, 1))
        print(f"  {measure}: {own * 1000:.0f} ms against {other * 1000:.0f} ms, {own / other:.2f} times")
    return bool(lines == wanted)


def main() -> None:
    tree = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/include").resolve()
    sizes = [path.stat().st_size for path in tree.rglob("*") if path.is_file() and not path.is_symlink()]
    print(f"{tree}: {len(sizes)} files, {sum(sizes) / 1e6:.0f} MB. The target is 1.5 times ripgrep.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bactrian.lua").write_text(f"files {{ roots = {{ [[{tree}]] }}, read_only = true }}")
        agreed = [compare(arguments, flags, tree, folder) for arguments, flags in SEARCHES.items()]
    if not all(agreed):
        sys.exit("ripgrep found a different number of lines")


if __name__ == "__main__":
    main()
