"""How soon the approval page lists and searches a long queue, in headless Chromium. The browser, the server and the
database share this machine.    usage: bench/desk.py [RUNS]"""

import contextlib
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support.postgres import Postgres
from tests.support.server import APPROVER, ASKS_ONCE, CLIENT, OFFICE, Server

TRIES, USERS = 11, 500
CONFIG = OFFICE + 'tool "burn" { effect = "irreversible", run = function() end }'
SEARCHES = ("user123@", "burn", "user7 send", "nobody")

# Gives the page's time at the first frame after the list's title has come to read otherwise.
WATCH = """
window.listed = () => new Promise((resolve) => {
  let before = document.getElementById("queue-title")?.textContent ?? "";
  const observer = new MutationObserver(() => {
    if ((document.getElementById("queue-title")?.textContent ?? "") === before) return;
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now()));
  });
  observer.observe(document, { childList: true, subtree: true });
});
window.opened = listed();
"""
SWITCH = """async (list) => {
  const [start, found] = [performance.now(), listed()];
  document.getElementById(`show-${list}`).click();
  return (await found) - start;
}"""
SEARCH = """async (words) => {
  const [start, found, box] = [performance.now(), listed(), document.getElementById("search")];
  box.value = words;
  box.dispatchEvent(new Event("input"));
  return (await found) - start;
}"""


def fetch(server: Server, path: str, body: dict[str, str] | None = None) -> None:
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(server.url + path, data, {"Authorization": f"Bearer {CLIENT}"})) as reply:
        reply.read()


def fill(server: Server, count: int) -> None:
    jobs = (
        {"plan": ASKS_ONCE if n % 9 else "burn{}", "user": f"user{n % USERS}@example.com"}
        for n in range(count)
    )
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: fetch(server, "/v1/runs", job), jobs))


def processor_ms(*roots: int) -> float:
    """Used so far by these processes and all below them."""
    ticks, pending = 0, [str(root) for root in roots]
    while pending:
        process = Path("/proc", pending.pop())
        with contextlib.suppress(OSError):
            ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
        for children in process.glob("task/*/children"):
            with contextlib.suppress(OSError):
                pending += children.read_text().split()
    return ticks * 1000 / os.sysconf("SC_CLK_TCK")


def timed(action: Callable[[], float], backend: list[int]) -> str:
    """`backend` is the server, then the database. On a busy machine the CPU time says more than the wait does."""
    groups = [backend, [os.getpid(), backend[-1]]]
    before = [processor_ms(*group) for group in groups]
    times = [action() for _ in range(TRIES)]
    served, whole = (
        (processor_ms(*group) - used) / TRIES for group, used in zip(groups, before, strict=True)
    )
    wait = f"{statistics.median(times):.0f} ms (at most {max(times):.0f})"
    return f"{wait}; CPU {served:.0f} ms in the server and database, {whole:.0f} ms with the browser"


def measure(page: Page, server: Server, backend: list[int], count: int) -> None:
    def opening() -> float:
        page.goto("about:blank")
        page.goto(server.url)
        return float(page.evaluate("opened"))

    def reloading() -> float:
        page.reload()
        return float(page.evaluate("opened"))

    def switching() -> float:
        page.evaluate(SWITCH, "history")
        return float(page.evaluate(SWITCH, "waiting"))

    def searching(words: str) -> float:
        took = float(page.evaluate(SEARCH, words))
        page.evaluate(SEARCH, "")
        return took

    def answering(words: str) -> float:
        start = time.perf_counter()
        fetch(server, "/v1/runs?asking=true&count=true&detail=brief&" + urlencode({"search": words}))
        return (time.perf_counter() - start) * 1000

    page.add_init_script(f"if (location.host) localStorage.token = '{APPROVER}'; {WATCH}")
    print(f"  load the page from another site: {timed(opening, backend)}", flush=True)
    print(f"  reload it: {timed(reloading, backend)}", flush=True)
    print(f"  open the queue from the history: {timed(switching, backend)}", flush=True)
    if page.text_content("#queue-title") != f"Waiting ({count:,})":
        sys.exit(f"the page says: {page.text_content('#queue-title')}")
    for words in SEARCHES:
        print(f"  search {words!r}: {timed(partial(searching, words), backend)}", flush=True)
    page.close()
    for words in ("", *SEARCHES):
        print(f"  the request alone, for {words!r}: {timed(partial(answering, words), backend)}", flush=True)


def main(count: int) -> None:
    os.environ["no_proxy"] = "127.0.0.1"
    with Postgres(syncs=True) as postgres, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        database = int(Path(postgres.data, "postmaster.pid").read_text().split()[0])
        for name, state in (("SQLite", None), ("PostgreSQL", postgres.new_database())):
            with tempfile.TemporaryDirectory() as folder, Server(Path(folder), CONFIG, state) as server:
                fill(server, count)
                print(
                    f"{count:,} waiting runs on {name}, with a load of {os.getloadavg()[0]:.1f}:", flush=True
                )
                with browser.new_context() as context:
                    measure(context.new_page(), server, [server.process.pid, database], count)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
