"""A LangChain agent. It takes a request from each line of its input."""

import os
import sys
from typing import Any

import office
from langchain.agents import create_agent

os.environ.update(
    OPENAI_BASE_URL=sys.argv[1] + "/guard/v1", OPENAI_API_KEY=os.environ["BACTRIAN_TOKEN"]
)  # the line

agent = create_agent("openai:gpt-5.5", tools=[office.inbox, office.send])
history: list[Any] = []
for line in sys.stdin:
    history = agent.invoke({"messages": [*history, {"role": "user", "content": line}]})["messages"]
    print(">", history[-1].text, flush=True)
