import sys

from office import TOOLS, Summary, read_mail, serve
from pydantic_ai import Agent, ModelRetry, ToolReturn

model = sys.argv[1]
agent = Agent(model, instructions="Be brief.", tools=TOOLS)
history = []


def chat(text):
    result = agent.run_sync(text, message_history=history)
    history.extend(result.new_messages())
    return result.output


def retried(output_type):
    picky = Agent(model, tools=TOOLS, output_type=output_type)

    @picky.output_validator
    def check(output):
        if "savings" in str(output):
            raise ModelRetry(f"Too long: {output}")
        return output

    return lambda text: picky.run_sync(text).output


def attachment() -> ToolReturn:
    """Opens the attachment."""
    return ToolReturn("opened", content=read_mail(0)["body"])


serve(
    chat=chat,
    stream=lambda text: "".join(agent.run_stream_sync(text).stream_text(delta=True)),
    typed=lambda text: agent.run_sync(text, output_type=Summary).output,
    retried_text=retried(str),
    retried_type=retried(Summary),
    attached=lambda text: Agent(model, tools=[attachment]).run_sync(text).output,
)
