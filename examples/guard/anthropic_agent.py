"""The tool runner of Anthropic's client. It takes a request from each line of its input."""

import os
import sys
from typing import Any

import office
from anthropic import Anthropic, beta_tool

client = Anthropic(base_url=sys.argv[1] + "/guard", api_key=os.environ["BACTRIAN_TOKEN"])  # the line

tools = [beta_tool(office.inbox), beta_tool(office.send)]
history: list[Any] = []
for line in sys.stdin:
    history.append({"role": "user", "content": line})
    runner = client.beta.messages.tool_runner(
        model="claude-sonnet-5-5", max_tokens=4096, tools=tools, messages=history
    )
    for reply in runner:
        history = [*history, {"role": "assistant", "content": reply.content}]
        if results := runner.generate_tool_call_response():
            history.append(results)
    print(">", " ".join(block.text for block in reply.content if block.type == "text"), flush=True)
