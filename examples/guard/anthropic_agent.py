"""A loop over Anthropic's client. It takes a request from each line of its input."""

import os
import sys
from typing import Any

import office
from anthropic import Anthropic, beta_tool

client = Anthropic(base_url=sys.argv[1] + "/guard", api_key=os.environ["BACTRIAN_TOKEN"])  # the line

tools = {tool.name: tool for tool in (beta_tool(office.inbox), beta_tool(office.send))}
history: list[Any] = []
for line in sys.stdin:
    content: Any = line
    while content:
        history.append({"role": "user", "content": content})
        offered = [tool.to_dict() for tool in tools.values()]
        with client.messages.stream(
            model="claude-sonnet-5-5", max_tokens=4096, tools=offered, messages=history
        ) as stream:
            reply = stream.get_final_message()
        history.append({"role": "assistant", "content": reply.content})
        content = [
            {"type": "tool_result", "tool_use_id": block.id, "content": tools[block.name].call(block.input)}
            for block in reply.content
            if block.type == "tool_use"
        ]
    print(">", " ".join(block.text for block in reply.content if block.type == "text"), flush=True)
