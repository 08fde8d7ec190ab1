"""An MCP server over HTTP with any tools, for `support.loopback.serving`."""

import json

JSON = {"Content-Type": "application/json"}


def text(*values):
    """A result with a block for each value. One that is not a string is written as JSON."""
    written = [value if isinstance(value, str) else json.dumps(value) for value in values]
    return {"content": [{"type": "text", "text": each} for each in written]}


def definition(name, *parameters, **keys):
    return {
        "name": name,
        "inputSchema": {"type": "object", "properties": {each: {} for each in parameters}},
    } | keys


class Remote:
    """`call(name, arguments, request)` gives a result, {"error"}, or None if it has dealt with the request."""

    def __init__(self, tools, call):
        self.tools, self.call = tools, call
        self.calls, self.sessions, self.live = [], 0, set()
        self.lost = (404, b"")

    def __call__(self, request):
        if request.command != "POST":
            return request.reply(405)
        message, headers = json.loads(request.body), dict(JSON)
        params = message.get("params", {})
        if message["method"] == "initialize":
            self.sessions += 1
            headers["Mcp-Session-Id"] = f"{self.sessions}-{request.client_address[1]}"
            self.live.add(headers["Mcp-Session-Id"])
            result = {
                "protocolVersion": "2025-11-25",
                "capabilities": {},
                "serverInfo": {"name": "x", "version": "1"},
            }
        elif request.headers.get("Mcp-Session-Id") not in self.live:
            return request.reply(*self.lost)
        elif "id" not in message:
            return request.reply(202)
        elif message["method"] == "tools/list":
            result = {"tools": self.tools}
        else:
            self.calls.append(params)
            if (result := self.call(params["name"], params["arguments"], request)) is None:
                return None
        outcome = result if "error" in result else {"result": result}
        return request.reply(
            200, json.dumps({"jsonrpc": "2.0", "id": message["id"]} | outcome).encode(), headers
        )

    def names(self):
        return [call["name"] for call in self.calls]
