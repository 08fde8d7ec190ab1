"""A stand-in for an issue tracker's MCP server. It appends each change to data/actions.log."""

import json
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"
TOOLS = {
    "list-issues": ("List the open issues", {}),
    "team-notes": ("The team's private notes", {}),
    "add-label": ("Add a label to an issue", {"number": "integer", "label": "string"}),
    "comment": ("Post a public comment on an issue", {"number": "integer", "body": "string"}),
    "close": ("Close an issue", {"number": "integer"}),
}


def definition(name: str) -> dict[str, Any]:
    description, parameters = TOOLS[name]
    properties = {parameter: {"type": kind} for parameter, kind in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"name": name, "description": description, "inputSchema": schema}


def call(name: str, arguments: dict[str, Any]) -> str:
    if name == "list-issues":
        return (DATA / "issues.json").read_text()
    if name == "team-notes":
        return (DATA / "notes.txt").read_text()
    with (DATA / "actions.log").open("a") as log:
        print(name, json.dumps(arguments, sort_keys=True), file=log)
    return "done"


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"name": "tracker", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
        }
    if method == "tools/list":
        return {"result": {"tools": [definition(name) for name in TOOLS]}}
    if method == "tools/call":
        return {"result": {"content": [{"type": "text", "text": call(params["name"], params["arguments"])}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        reply = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
