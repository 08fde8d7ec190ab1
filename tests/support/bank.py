"""An MCP server on loopback that keeps a ledger, so that a test sees each effect without asking the runtime.

Its one tool is act{ id }. It does nothing to make a repeat harmless.
"""

import collections
import json
import subprocess
import threading

from tests.support import BACTRIAN
from tests.support.loopback import Handler, RoomyServer

ACT = {"name": "act", "inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}}}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "bank"}}


class Bank(RoomyServer):
    """`before` is called with each message, and `after` with the id of each effect before it is answered.

    Either may block, or raise ConnectionError to close the connection unanswered.
    """

    def __init__(self, before=lambda message: None, after=lambda name: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.before, self.after, self.ledger = before, after, []
        self.seen = collections.deque(maxlen=1000)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""

    def config(self, effect="write", server="", tool=""):
        policy = f'effect = "{effect}", audience = "user", free = {{ "id" }}, {tool}'
        url = f"http://127.0.0.1:{self.server_port}/mcp"
        return f'mcp "bank" {{ url = "{url}", tools = {{ act = {{ {policy} }} }}, {server} }}\n'

    def outcome_of(self, message):
        if message["method"] == "tools/call":
            name = message["params"]["arguments"]["id"]
            self.ledger.append(name)
            self.after(name)
            return {"result": {"content": [{"type": "text", "text": "ok"}]}}
        results = {"initialize": GREETING, "tools/list": {"tools": [ACT]}}
        if message["method"] in results:
            return {"result": results[message["method"]]}
        return {"error": {"code": -32601, "message": "no such method"}}

    def answer(self, request):
        if request.command != "POST":
            return request.reply(405)
        message, request.close_connection = json.loads(request.body), True
        self.before(message)
        if "id" not in message:
            request.close_connection = False
            return request.reply(202)
        reply = {"jsonrpc": "2.0", "id": message["id"]} | self.outcome_of(message)
        request.close_connection = False
        return request.reply(200, json.dumps(reply).encode(), {"Content-Type": "application/json"})


def trusted(path, config):
    """Writes a configuration, and accepts the tools of its servers."""
    path.write_text(config)
    subprocess.run(
        [BACTRIAN, "trust", "--config", path], stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
