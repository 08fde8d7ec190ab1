"""Kept sandboxes, through tests/isolation/kept_console.c."""

import json
import subprocess

from support import BUILD


class Refused(Exception):
    def __init__(self, reply):
        super().__init__(reply["message"])
        self.kind = reply["error"]


class Console:
    def __init__(self, program=BUILD / "tests/kept_console", env=None, user=None, **options):
        self.process = subprocess.Popen(
            [program, json.dumps(options, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=env,
            user=user,
            group=user,
        )
        try:
            self.read()
        except Refused:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        self.process.communicate()
        assert self.process.returncode == 0

    def read(self):
        reply = json.loads(self.process.stdout.readline())
        if reply and "error" in reply:
            raise Refused(reply)
        return reply

    def ask(self, do, argument=None, **request):
        if argument is not None:
            request["with"] = argument
        print(json.dumps({"do": do, **request}, default=str), file=self.process.stdin, flush=True)
        return self.read()

    def create(self, user="emma", **request):
        return Kept(self, user, self.ask("create", request, user=user)["id"])


class Kept:
    def __init__(self, console, user, identity):
        self.console, self.user, self.id = console, user, identity

    def act(self, action, **keys):
        return self.console.ask("act", {"action": action, **keys}, user=self.user, id=self.id)

    def shell(self, command, **keys):
        return self.act("run", command=command, **keys)

    def destroy(self):
        self.console.ask("destroy", user=self.user, id=self.id)
