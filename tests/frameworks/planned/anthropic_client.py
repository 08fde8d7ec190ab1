import json

from anthropic import Anthropic, beta_tool
from office import Summary, read_mail, send_mail, serve, version

client = Anthropic()
history = []
OPTIONS = {"model": "claude-sonnet-4-5", "max_tokens": 1024, "system": "Be brief."}


def mail_as_text(number: int) -> str:
    """Reads one mail."""
    return json.dumps(read_mail(number))


TOOLS = [beta_tool(mail_as_text, name="read_mail"), beta_tool(send_mail), beta_tool(version)]


def run(text, earlier=(), **options):
    messages = [*earlier, {"role": "user", "content": text}]
    return client.beta.messages.tool_runner(tools=TOOLS, messages=messages, **OPTIONS, **options)


def chat(text):
    runner = run(text, history)
    history.append({"role": "user", "content": text})
    for message in runner:
        history.append({"role": "assistant", "content": message.content})
        if results := runner.generate_tool_call_response():
            history.append(results)
    return message.content[0].text


serve(
    chat=chat,
    stream=lambda text: "".join(piece for stream in run(text, stream=True) for piece in stream.text_stream),
    typed=lambda text: run(text, output_format=Summary).until_done().parsed_output,
)
