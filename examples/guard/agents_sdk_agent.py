"""An agent of the OpenAI Agents SDK. It takes a request from each line of its input."""

import os
import sys
from typing import Any

import office
from agents import Agent, Runner, function_tool

os.environ.update(
    OPENAI_BASE_URL=sys.argv[1] + "/guard/v1", OPENAI_API_KEY=os.environ["BACTRIAN_TOKEN"]
)  # the line

agent = Agent(name="Mail", tools=[function_tool(office.inbox), function_tool(office.send)])
history: list[Any] = []
for line in sys.stdin:
    result = Runner.run_sync(agent, [*history, {"role": "user", "content": line}])
    history = result.to_input_list()
    print(">", result.final_output, flush=True)
