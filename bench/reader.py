"""What the quarantine itself costs. The model is a script, so none of this is inference."""

import resource
import sys
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.model_driver import Driver
from tests.support.models import READER, ScriptedModels

IN_TURN, AT_ONCE = 300, 1000


def megabytes(process_ids: list[int]) -> float:
    """Proportional set size, which counts a shared page once."""
    lines = (
        line for pid in process_ids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    )
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1000


def one_at_a_time() -> None:
    with Driver() as driver, ScriptedModels(answers=["noon"]) as models:
        driver.value("open", model=models.settings(READER))
        times = []
        for _ in range(IN_TURN):
            start = time.perf_counter()
            driver.value("ask", instruction="When?", data="Lunch is at noon. " * 50)
            times.append(time.perf_counter() - start)
    print(
        f"one question, with its new jail: {sorted(times)[IN_TURN // 2] * 1000:.1f} ms (median of {IN_TURN})"
    )


def all_at_once() -> None:
    def measure() -> None:
        size = megabytes([driver.process.pid, *driver.descendants()])
        print(f"{AT_ONCE} questions waiting: {size:.0f} MB, reached in {time.perf_counter() - start:.1f} s")

    everyone = threading.Barrier(AT_ONCE, measure, timeout=120)
    with Driver() as driver, ScriptedModels(answers=lambda _: everyone.wait() >= 0) as models:
        driver.value("open", model=models.settings(READER))
        start = time.perf_counter()
        answers = driver.value("crowd", count=AT_ONCE, data="Lunch is at noon. " * 50, type="boolean")
    if answers != [{"value": True}] * AT_ONCE:
        sys.exit(f"not every question was answered: {next(a for a in answers if 'error' in a)}")


if __name__ == "__main__":
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    one_at_a_time()
    all_at_once()
