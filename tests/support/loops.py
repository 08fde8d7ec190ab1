"""An ordinary tool-calling loop in each API that the planning endpoints speak, with its official client."""

import functools
import json

import anthropic
import openai

from tests.support.server import CLIENT


def parameters(*names):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}


@functools.cache
def client_for(kind, url):
    return kind(base_url=url, api_key=CLIENT, max_retries=0)


class Loop:
    """`tools` maps a name to its parameters' schema and a function. A result that is no text goes as JSON."""

    def __init__(self, server, tools, system="Be brief.", stream=False):
        self.server, self.tools, self.system, self.stream = server, dict(tools), system, stream
        self.messages, self.calls, self.turns, self.options = [], [], 0, {}

    def step(self):
        """Takes one turn. Gives its text, or None if it made calls."""
        self.turns += 1
        text, calls = self.complete()
        results = []
        for call_id, name, args in calls:
            self.calls.append((name, args))
            result = self.tools[name][1](**args)
            results.append((call_id, result if isinstance(result, str) else json.dumps(result)))
        if results:
            self.add_results(results)
        return None if calls else text

    def add_user(self, text):
        self.messages.append({"role": "user", "content": text})

    def say(self, text):
        self.add_user(text)
        while (answer := self.step()) is None:
            assert self.turns < 200
        return answer

    @property
    def about(self):
        return self.last.bactrian


class OpenAILoop(Loop):
    @property
    def client(self):
        return client_for(openai.OpenAI, f"{self.server.url}/v1")

    def be(self, user):
        self.options["safety_identifier"] = user

    def one_at_a_time(self):
        self.options["parallel_tool_calls"] = False


class Chat(OpenAILoop):
    def want(self, schema):
        self.options["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "a", "schema": schema},
        }

    def choose(self, name):
        named = {"type": "function", "function": {"name": name}}
        self.options["tool_choice"] = name if name in ("auto", "none", "required") else named

    def complete(self):
        tools = [
            {"type": "function", "function": {"name": name, "parameters": schema}}
            for name, (schema, _) in self.tools.items()
        ]
        messages = [{"role": "system", "content": self.system}, *self.messages]
        options = {"model": "any", "messages": messages, "tools": tools} | self.options
        if self.stream:
            with self.client.chat.completions.stream(**options) as stream:
                self.last = stream.get_final_completion()
        else:
            self.last = self.client.chat.completions.create(**options)
        message = self.last.choices[0].message
        self.messages.append(message)
        self.refused = bool(message.refusal)
        calls = message.tool_calls or []
        return message.content, [(c.id, c.function.name, json.loads(c.function.arguments)) for c in calls]

    def add_results(self, results):
        self.messages += [{"role": "tool", "tool_call_id": call, "content": text} for call, text in results]


class Responses(OpenAILoop):
    def want(self, schema):
        self.options["text"] = {"format": {"type": "json_schema", "name": "a", "schema": schema}}

    def choose(self, name):
        named = {"type": "function", "name": name}
        self.options["tool_choice"] = name if name in ("auto", "none", "required") else named

    def complete(self):
        tools = [
            {"type": "function", "name": name, "parameters": schema, "strict": False}
            for name, (schema, _) in self.tools.items()
        ]
        options = {"model": "any", "instructions": self.system, "input": self.messages, "tools": tools}
        if self.stream:
            with self.client.responses.stream(**options | self.options) as stream:
                self.last = stream.get_final_response()
        else:
            self.last = self.client.responses.create(**options | self.options)
        self.remember()
        parts = [part for item in self.last.output if item.type == "message" for part in item.content]
        self.refused = any(part.type == "refusal" for part in parts)
        calls = [item for item in self.last.output if item.type == "function_call"]
        text = parts[0].refusal if self.refused else self.last.output_text
        return text, [(call.call_id, call.name, json.loads(call.arguments)) for call in calls]

    def remember(self):
        self.messages += self.last.output

    def add_results(self, results):
        self.messages += [
            {"type": "function_call_output", "call_id": c, "output": text} for c, text in results
        ]


class ResponsesById(Responses):
    """Sends only what is new, with previous_response_id."""

    def remember(self):
        self.messages, self.options["previous_response_id"] = [], self.last.id


class ResponsesByReference(Responses):
    """Sends back the ids of earlier output in its place, as Vercel's AI SDK does."""

    def remember(self):
        self.messages += [{"type": "item_reference", "id": item.id} for item in self.last.output]


class Messages(Loop):
    @property
    def client(self):
        return client_for(anthropic.Anthropic, self.server.url)

    def be(self, user):
        self.options["metadata"] = {"user_id": user}

    def one_at_a_time(self):
        self.options["tool_choice"] = {"type": "auto", "disable_parallel_tool_use": True}

    def want(self, schema):
        self.options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}

    def choose(self, name):
        kind = {"auto": "auto", "none": "none", "required": "any"}.get(name)
        self.options["tool_choice"] = {"type": kind} if kind else {"type": "tool", "name": name}

    def complete(self):
        tools = [{"name": name, "input_schema": schema} for name, (schema, _) in self.tools.items()]
        options = {"model": "any", "max_tokens": 99, "system": self.system, "messages": self.messages}
        options |= {"tools": tools} | self.options
        if self.stream:
            with self.client.messages.stream(**options) as stream:
                self.last = stream.get_final_message()
        else:
            self.last = self.client.messages.create(**options)
        blocks = self.last.content
        self.messages.append({"role": "assistant", "content": blocks})
        self.refused = self.last.stop_reason == "refusal"
        calls = [(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"]
        assert bool(calls) == (self.last.stop_reason == "tool_use")
        return "".join(block.text for block in blocks if block.type == "text"), calls

    def add_results(self, results):
        self.add_user(
            [{"type": "tool_result", "tool_use_id": call, "content": text} for call, text in results]
        )


APIS = [Chat, Responses, Messages]
WAYS = [*APIS, ResponsesById, ResponsesByReference]
