"""What the guard adds to a request, and what a hook takes, with 200 turns of history. The model is scripted."""

import http.client
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tests.support import BACTRIAN
from tests.support.looping import PATHS, POLICY, Loop
from tests.support.provider import Provider, Turn, call
from tests.support.server import Server

TURNS, SAMPLES = 200, 100
RESULT = "A line of a result, with a few words in it.\n" * 23  # 1 KB
GRANT = 'grants { { tool = "send", times = 100000, args = { to = "bob@example.com" } } }'
REPLIES = {
    "text": lambda number: Turn(f"Answer {number}."),
    "a read": lambda _: call("inbox"),
    "an effect": lambda number: call("send", to="bob@example.com", body=f"Note {number}"),
}


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


class Client:
    """Keeps its connection, as an SDK does, and leaves the provider's own time out."""

    def __init__(self, url: str, provider: Any) -> None:
        parts = urlsplit(url)
        self.connection, self.path, self.provider = (
            http.client.HTTPConnection(parts.netloc),
            parts.path,
            provider,
        )
        self.reply = b""

    def time(self, body: bytes, headers: dict[str, str]) -> float:
        def post() -> None:
            self.connection.request("POST", self.path, body, headers)
            self.reply = self.connection.getresponse().read()

        return milliseconds(post) - float(self.provider.thinking_ms)


def measure_route(server: Any, provider: Any, form: str, reply: Callable[[int], Any]) -> tuple[float, int]:
    """Each sample is the next turn of one conversation, sent both through the guard and straight."""
    agent = Loop(server.url + "/guard", form)
    agent.results["inbox"] = RESULT
    provider.say(*[call("inbox")] * TURNS, Turn("Read."))
    agent.ask("Read my mail.")
    guarded, straight = Client(agent.url, provider), Client(provider.url + PATHS[form], provider)
    agent.post = lambda: json.loads(guarded.reply)
    added = []
    for number in range(SAMPLES):
        body = json.dumps(agent.tell(f"Go on, {number}.").body()).encode()
        provider.say(reply(number), reply(number))
        added.append(guarded.time(body, agent.headers) - straight.time(body, agent.headers))
        for made in agent.step()[1]:
            agent.answer(*made)
        provider.requests.clear()
    assert b"Not run" not in body
    return statistics.median(added), len(body)


def measure_hook(folder: Path) -> dict[str, float]:
    project = folder / "project"
    subprocess.run(["git", "clone", "-q", Path(__file__).parents[1], project], check=True)
    environment = {"HOME": str(folder), "PATH": os.environ["PATH"], "CLAUDE_PROJECT_DIR": str(project)}

    def event(name: str, **fields: object) -> float:
        text = json.dumps(
            {"session_id": "one", "cwd": str(project), "hook_event_name": name} | fields
        ).encode()
        return milliseconds(
            lambda: subprocess.run(
                [BACTRIAN, "hook"], input=text, env=environment, capture_output=True, check=True
            )
        )

    file = str(project / "README.md")
    calls = {
        "Read": {"file_path": file},
        "Edit": {"file_path": file, "old_string": "a", "new_string": "b"},
        "Bash": {"command": "make test"},
    }
    times: dict[str, list[float]] = {f"before {tool}": [] for tool in calls} | {"after any": []}
    event("SessionStart", source="startup")
    for turn in range(TURNS + SAMPLES * len(calls)):
        tool = list(calls)[turn % len(calls)]
        made = {"tool_name": tool, "tool_input": calls[tool], "tool_use_id": f"call{turn}"}
        before, after = event("PreToolUse", **made), event("PostToolUse", **made, tool_response=RESULT)
        if turn >= TURNS:
            times[f"before {tool}"].append(before)
            times["after any"].append(after)
    return {name: statistics.median(each) for name, each in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary, Provider() as provider:
        folder = Path(temporary)
        with Server(folder, f"{POLICY}\n{GRANT}\nserve {{ {provider.upstream()} }}") as server:
            for form in PATHS:
                for name, reply in REPLIES.items():
                    added, size = measure_route(server, provider, form, reply)
                    print(
                        f"{form:10} replying with {name:10} adds {added:5.2f} ms ({size // 1000} KB at the end)"
                    )
        for name, taken in measure_hook(folder).items():
            print(f"the hook {name:12} takes {taken:5.2f} ms")


if __name__ == "__main__":
    main()
