"""What Bactrian adds to an MCP call: `echo` on the official everything server, bare and from a plan."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from tests.support import BACTRIAN, CACHE

WARM_UP, CALLS, ROUNDS = 300, 3000, 5
SERVER = [
    str(CACHE / "mcp/node/bin/node"),
    str(CACHE / "mcp/node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
]
CONFIG = f"""limits {{ calls = {WARM_UP + CALLS} }}
mcp "s" {{ command = {{ "{SERVER[0]}", "{SERVER[1]}" }}, only = true,
  tools = {{ echo = {{ effect = "read" }} }} }}
"""


def line(method: str, params: object, **envelope: int) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **envelope}).encode() + b"\n"


def bare() -> float:
    """Seconds a call, for the least that a client can do: write prepared bytes, and wait for the reply."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}}
    echo = {"name": "echo", "arguments": {"message": "hello"}}
    requests = [line("tools/call", echo, id=number + 1) for number in range(WARM_UP + CALLS)]
    pipe = subprocess.PIPE
    with subprocess.Popen(SERVER, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        to_server, from_server = server.stdin.fileno(), server.stdout.fileno()

        def exchange(request: bytes) -> None:
            os.write(to_server, request)
            while b'"result"' not in (reply := os.read(from_server, 65536)):
                if not reply or b'"error"' in reply:
                    sys.exit(f"the server failed: {reply!r}")

        exchange(line("initialize", hello, id=0))
        os.write(to_server, line("notifications/initialized", {}))
        for request in requests[:WARM_UP]:
            exchange(request)
        start = time.perf_counter()
        for request in requests[WARM_UP:]:
            exchange(request)
        elapsed = time.perf_counter() - start
        server.kill()
    return elapsed / CALLS


def bactrian(folder: Path, command: str, *arguments: str) -> tuple[float, float]:
    """The seconds that it took, and the processor seconds of Bactrian's own main thread."""
    words = [str(BACTRIAN), command, "--config", "bactrian.lua", "--state", "state", *arguments]
    environment = os.environ | {"XDG_STATE_HOME": str(folder / "home")}
    with (folder / "log").open("w") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        elapsed = time.perf_counter() - start
    nanoseconds = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])
    if process.wait():
        sys.exit((folder / "log").read_text()[-2000:])
    return elapsed, nanoseconds / 1e9


def gated(folder: Path) -> list[float]:
    """The same for one call, as the difference between a long run and one that stops after the warm-up."""
    times = []
    for count in (WARM_UP, WARM_UP + CALLS):
        (folder / "plan.lua").write_text(f'for _ = 1, {count} do s.echo{{ message = "hello" }} end')
        times.append(bactrian(folder, "exec", "plan.lua"))
    return [(long - short) / CALLS for short, long in zip(*times, strict=True)]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "bactrian.lua").write_text(CONFIG)
        bactrian(folder, "trust")
        rounds = [[seconds * 1000 for seconds in (bare(), *gated(folder))] for _ in range(ROUNDS)]
    bare_ms, gated_ms, own_ms = map(statistics.median, zip(*rounds, strict=True))
    added = [with_gate - without for without, with_gate, _ in rounds]
    print(f"bare MCP call:  {bare_ms:.3f} ms")
    print(f"gated MCP call: {gated_ms:.3f} ms, with {own_ms:.3f} ms of Bactrian's own processor time")
    print(
        f"added: {statistics.median(added):.3f} ms (target: under 0.3); "
        f"median of {ROUNDS} rounds, from {min(added):.3f} to {max(added):.3f}"
    )


if __name__ == "__main__":
    main()
