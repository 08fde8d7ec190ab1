"""What each kind of isolation costs: cold and warm starts, actions, memory and file I/O."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN
from tests.support.kept import Console
from tests.support.kinds import KINDS, PATH, build_image, build_probes, isolation

STARTS, ACTIONS = 5, 31
SMALL_FILES, LARGE_MEBIBYTES = 100, 32
COLUMNS = [
    "kind",
    "cold start, ms",
    "warm start, ms",
    "read / write action, ms",
    "run action, ms",
    "memory, MiB",
    "4 KiB file, write / read, ms",
    "large file, write / read, MiB/s",
]


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def cold_start(folder: Path, settings: dict[str, Any], probe: Path, repeats: int) -> float:
    (folder / "settings.json").write_text(json.dumps(settings))
    command: list[str | Path] = [BACTRIAN, "sandbox", "--settings", "settings.json", "--", probe]
    return milliseconds(
        lambda: subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True), repeats
    )


def mebibytes_beneath(process: int) -> float:
    """The proportional set size of all its descendants."""
    total = 0.0
    for children in Path(f"/proc/{process}/task").glob("*/children"):
        for child in children.read_text().split():
            lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
            total += sum(int(line.split()[1]) / 1024 for line in lines if line.startswith("Pss:"))
            total += mebibytes_beneath(int(child))
    return total


def warm_start(folder: Path, settings: dict[str, Any], cold: float) -> float:
    with Console(folder=folder, settings=settings, spares=1) as console:
        times = []
        for _ in range(3):
            time.sleep(0.05 + cold / 500)  # while the spare starts
            times.append(milliseconds(console.create, 1))
        return statistics.median(times)


def kept_figures(folder: Path, settings: dict[str, Any], probe: Path) -> list[str]:
    with Console(folder=folder, settings=settings, spares=0) as console:
        kept = console.create()
        memory = mebibytes_beneath(console.process.pid)

        def run(*arguments: object) -> list[float]:
            seen = kept.act("run", argv=[str(each) for each in (probe, *arguments)])
            assert seen["code"] == 0, seen
            return [float(word) for word in seen["stdout"].split()]

        write = milliseconds(lambda: kept.act("write", path="note", content="a" * 1000), ACTIONS)
        read = milliseconds(lambda: kept.act("read", path="note"), ACTIONS)
        command = milliseconds(run, 9)
        small = [seconds * 1000 / SMALL_FILES for seconds in run("time-files", folder, SMALL_FILES, 1, 4096)]
        large = [
            LARGE_MEBIBYTES / seconds for seconds in run("time-files", folder, 1, LARGE_MEBIBYTES * 16, 65536)
        ]
    return [
        f"{read:.2f} / {write:.2f}",
        f"{command:.1f}",
        f"{memory:.0f}",
        f"{small[0]:.2f} / {small[1]:.2f}",
        f"{large[0]:.0f} / {large[1]:.0f}",
    ]


def main() -> None:
    os.environ["PATH"] = PATH
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        probes, image = build_probes(root), build_image(root / "image")
        print("|", " | ".join(COLUMNS), "|\n|" + "---|" * len(COLUMNS))
        cold = {}
        for kind in KINDS:
            folder = root / kind
            folder.mkdir()
            settings: dict[str, Any] = {"isolation": isolation(kind, image)}
            cold[kind] = cold_start(folder, settings, probes[kind], STARTS)
            settings["filesystem"] = {"allowWrite": ["."]}
            starts = [f"{cold[kind]:.1f}", f"{warm_start(folder, settings, cold[kind]):.1f}"]
            print(
                "|",
                " | ".join([kind, *starts, *kept_figures(folder, settings, probes[kind])]),
                "|",
                flush=True,
            )
        ready = {}
        for snapshot in (True, False):
            settings = {"isolation": isolation("microvm", image, snapshot=snapshot)}
            with Console(folder=root, settings=settings, spares=0) as console:
                ready[snapshot] = milliseconds(console.create, STARTS if snapshot else 3)
        accelerator = json.loads((image / "image.json").read_text())["accelerator"]
        print(
            f"\nA microVM ({accelerator}) is ready in {ready[False]:.0f} ms booted, and {ready[True]:.0f} ms",
            end=" ",
        )
        print(f"restored: {ready[False] / ready[True]:.1f} times quicker.")


if __name__ == "__main__":
    main()
