import asyncio
import uuid

from common import SEND, contacts, guard, inbox, send, serve
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


@tool("send")
def send_with_runtime(to: str, body: str, runtime: ToolRuntime) -> str:
    """Sends a mail."""
    assert runtime.tool_call_id
    return send(to, body)


tools = [*guard.wrap([tool(inbox), tool(contacts)]), guard.wrap(send_with_runtime, **SEND)]
agent = create_agent("openai:scripted", tools=tools, checkpointer=InMemorySaver())
loop = asyncio.new_event_loop()


def run(request, approves):
    config = {"configurable": {"thread_id": str(uuid.uuid4())}}
    asked, result = 0, agent.invoke({"messages": request}, config)
    while "__interrupt__" in result:
        asked += 1
        assert result["__interrupt__"][0].value["action_requests"][0]["name"] == "send"
        decision = {"type": "approve"} if approves else {"type": "reject", "message": "Not them"}
        result = loop.run_until_complete(agent.ainvoke(Command(resume={"decisions": [decision]}), config))
    return asked, result["messages"][-1].text


serve(run)
