"""Writes the parameters of a server's tools, as a preset records them.

usage: preset_tools.py bactrian.lock SERVER >tools/mcp/presets/NAME.tools
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# A new option of one of these is a new operation, which nobody has judged.
SELECTORS = ("method", "action", "operation")


def word_for(name: str, schema: dict[str, Any]) -> str:
    return f"{name}={'|'.join(schema['enum'])}" if name in SELECTORS and "enum" in schema else name


def line_for(tool: dict[str, Any]) -> str:
    hint = ["(read-only)"] if tool.get("annotations", {}).get("readOnlyHint") else []
    properties = tool["inputSchema"].get("properties", {})
    return " ".join([tool["name"], *hint, *sorted(word_for(*each) for each in properties.items())])


def text_for(tools: Iterable[dict[str, Any]]) -> str:
    return "".join(sorted(line_for(tool) + "\n" for tool in tools))


if __name__ == "__main__":
    print(text_for(json.loads(Path(sys.argv[1]).read_text())["servers"][sys.argv[2]].values()), end="")
