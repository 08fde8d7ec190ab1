"""Kept sandboxes, through tests/isolation/kept_console.c."""

import json
import subprocess
from typing import Any

from . import BUILD


class Refused(Exception):
    def __init__(self, reply: dict[str, str]) -> None:
        super().__init__(reply["message"])
        self.kind = reply["error"]


class Console:
    def __init__(self, **options: object) -> None:
        command = [str(BUILD / "tests/kept_console"), json.dumps(options, default=str)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.read()

    def __enter__(self) -> "Console":
        return self

    def __exit__(self, *error: object) -> None:
        self.process.communicate()
        assert self.process.returncode == 0

    def read(self) -> Any:
        assert self.process.stdout
        reply = json.loads(self.process.stdout.readline())
        if reply and "error" in reply:
            raise Refused(reply)
        return reply

    def ask(self, do: str, argument: object = None, **request: object) -> Any:
        line = json.dumps({"do": do, "with": argument, **request}, default=str)
        print(line, file=self.process.stdin, flush=True)
        return self.read()

    def create(self, user: str = "emma", **request: object) -> "Kept":
        return Kept(self, user, self.ask("create", request, user=user)["id"])


class Kept:
    def __init__(self, console: Console, user: str, identity: str) -> None:
        self.console, self.user, self.id = console, user, identity

    def act(self, action: str, **keys: object) -> Any:
        return self.console.ask("act", {"action": action, **keys}, user=self.user, id=self.id)

    def shell(self, command: str, **keys: object) -> Any:
        return self.act("run", command=command, **keys)

    def destroy(self) -> None:
        self.console.ask("destroy", user=self.user, id=self.id)
