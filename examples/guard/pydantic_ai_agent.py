"""A Pydantic AI agent. It takes a request from each line of its input."""

import os
import sys
from typing import Any

import office
from pydantic_ai import Agent

os.environ.update(
    OPENAI_BASE_URL=sys.argv[1] + "/guard/v1", OPENAI_API_KEY=os.environ["BACTRIAN_TOKEN"]
)  # the line

agent = Agent("openai:gpt-5.5", tools=[office.inbox, office.send])
history: list[Any] = []
for line in sys.stdin:
    result = agent.run_sync(line, message_history=history)
    history = result.all_messages()
    print(">", result.output, flush=True)
