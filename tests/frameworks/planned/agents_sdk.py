import asyncio

from agents import Agent, Runner, SQLiteSession, function_tool
from office import TOOLS, Summary, serve

tools = [function_tool(tool) for tool in TOOLS]
agent = Agent(name="Assistant", instructions="Be brief.", tools=tools)
billing = Agent(name="Billing", instructions="You are billing.", tools=tools[2:])
session = SQLiteSession("emma")
run = asyncio.new_event_loop().run_until_complete


async def stream(text):
    result = Runner.run_streamed(agent, text)
    events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


serve(
    chat=lambda text: run(Runner.run(agent, text, session=session)).final_output,
    stream=lambda text: run(stream(text)),
    typed=lambda text: run(Runner.run(agent.clone(output_type=Summary), text)).final_output,
    hand_off=lambda text: run(Runner.run(agent.clone(handoffs=[billing]), text)).final_output,
)
