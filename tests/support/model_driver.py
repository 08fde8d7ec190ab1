"""Calls the HTTP client, the planner and the quarantine, through tests/models/driver.c."""

import json
import os
import subprocess

from tests.support import BUILD
from tests.support.processes import command_line, descendants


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
        return descendants(self.process.pid)

    def jailed(self, name):
        """The descendants whose argv[0] ends with `name`."""
        return [pid for pid in self.descendants() if command_line(pid)[0].endswith(name.encode())]
