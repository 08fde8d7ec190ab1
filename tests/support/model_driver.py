"""Calls the HTTP client, the planner and the quarantine, through tests/models/driver.c."""

import json
import os
import subprocess
from pathlib import Path

from tests.support import BUILD


class Driver:
    def __init__(self, **variables):
        self.process = subprocess.Popen(
            [BUILD / "tests/model-driver"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | variables,
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
        self.process.communicate()
        assert failure or self.process.returncode == 0

    def send(self, do, **order):
        """The whole outcome: "value" or "error", and "usage"."""
        print(json.dumps({"do": do, **order}), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def value(self, do, **order):
        outcome = self.send(do, **order)
        assert "error" not in outcome, outcome["error"]
        return outcome["value"]

    def error(self, do, kind="model", **order):
        """The message of the failure, which must be of that kind."""
        outcome = self.send(do, **order)
        assert outcome.get("error", {}).get("kind") == kind, outcome
        return outcome["error"]["message"]

    def descendants(self):
        """Process ids, each parent before its children."""
        parents = {}
        for status in Path("/proc").glob("[0-9]*/stat"):
            try:
                parents[int(status.parent.name)] = int(status.read_text().rsplit(")", 1)[1].split()[1])
            except (OSError, IndexError):
                continue
        found = [self.process.pid]
        for parent in found:
            found.extend(child for child, its_parent in parents.items() if its_parent == parent)
        return found[1:]

    def jailed(self, name):
        """The descendants whose argv[0] ends with `name`."""
        return [pid for pid in self.descendants() if command_name(pid).endswith(name.encode())]


def command_name(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[0]
    except OSError:
        return b""
