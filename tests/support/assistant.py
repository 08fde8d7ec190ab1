"""Stands where an assistant would, in front of `bactrian mcp`."""

import contextlib
import itertools
import json
import subprocess


class Assistant:
    """Speaks to the server that `words` start, over stdio. `heard` is every byte that it was sent."""

    def __init__(self, words):
        self.server = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.ids, self.heard = itertools.count(1), ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.stdin.close()
        self.heard += self.server.stdout.read()
        self.server.stdout.close()
        assert self.server.wait() == 0

    def write(self, line):
        print(line, file=self.server.stdin, flush=True)

    def send(self, method, params=None, **envelope):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}} | envelope))

    def receive(self):
        line = self.server.stdout.readline()
        self.heard += line
        return json.loads(line)

    def ask(self, method, params=None):
        """The reply. Notifications that come before it, as of another request's progress, are passed over."""
        self.send(method, params, id=next(self.ids))
        while "method" in (message := self.receive()):
            pass
        return message

    def call(self, tool, **arguments):
        return self.ask("tools/call", {"name": tool, "arguments": arguments})["result"]

    def exec(self, plan):
        return self.call("exec", plan=plan)["structuredContent"]


@contextlib.contextmanager
def http_server(space, *flags):
    """Gives the URL of `bactrian mcp` on a free port."""
    words = space.words("mcp", "--listen", "127.0.0.1:0", *flags)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "serving" in line).split()[-1]
        finally:
            server.terminate()
        assert server.wait() == 0, server.stderr.read()
