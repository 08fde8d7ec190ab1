from agents import Agent, Runner, function_tool
from common import SEND, contacts, guard, inbox, send, serve

tools = [
    *guard.wrap([function_tool(inbox), function_tool(contacts)]),
    guard.wrap(function_tool(send), **SEND),
]
agent = Agent(name="Mail", tools=tools)


def run(request, approves):
    asked, result = 0, Runner.run_sync(agent, request)
    while result.interruptions:
        state = result.to_state()
        for interruption in result.interruptions:
            asked += 1
            state.approve(interruption) if approves else state.reject(
                interruption, rejection_message="Not them"
            )
        result = Runner.run_sync(agent, state)
    return asked, result.final_output


serve(run)
