from common import SEND, contacts, guard, inbox, send, serve
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, FunctionToolset, Tool, ToolDenied

agent = Agent(
    "openai:scripted",
    tools=[guard.wrap(Tool(send), **SEND)],
    toolsets=[guard.wrap(FunctionToolset([inbox, contacts]))],
    output_type=[str, DeferredToolRequests],
)


def run(request, approves):
    asked, result = 0, agent.run_sync(request)
    while isinstance(result.output, DeferredToolRequests):
        asked += len(result.output.approvals)
        assert all("no grant covers it" in each["why"] for each in result.output.metadata.values())
        answers = {each.tool_call_id: approves or ToolDenied("Not them") for each in result.output.approvals}
        result = agent.run_sync(
            message_history=result.all_messages(),
            deferred_tool_results=DeferredToolResults(approvals=answers),
        )
    return asked, result.output


serve(run)
