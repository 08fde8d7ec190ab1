import sys

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from office import TOOLS, Summary, serve

model = sys.argv[1]
agent = create_agent(model, TOOLS, system_prompt="Be brief.", checkpointer=InMemorySaver())
typed = create_agent(model, TOOLS, response_format=Summary)
summariser = SummarizationMiddleware(model, trigger=("messages", 5), keep=("messages", 1))
forgetful = create_agent(model, TOOLS, middleware=[summariser], checkpointer=InMemorySaver())


def ask(whom, text, thread="emma"):
    return whom.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": thread}})


def stream(text):
    pieces = agent.stream(
        {"messages": [("user", text)]}, {"configurable": {"thread_id": "stream"}}, stream_mode="messages"
    )
    return "".join(piece.text for piece, about in pieces if about["langgraph_node"] == "model")


serve(
    chat=lambda text: ask(agent, text)["messages"][-1].text,
    stream=stream,
    typed=lambda text: ask(typed, text)["structured_response"],
    summarised=lambda text: [message.text for message in ask(forgetful, text)["messages"]],
)
