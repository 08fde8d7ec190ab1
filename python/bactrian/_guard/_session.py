"""One session of a guard, in the terms that all frameworks share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_jsonable_python

from .._agent import Agent
from .._frameworks._adopted import Definition
from .._tracing import current_traceparent

Event = dict[str, Any]

# The parts of a reply that the model writes itself. Any other comes of a tool that the provider ran.
OWN_PARTS = {
    "text",
    "output_text",
    "refusal",
    "thinking",
    "redacted_thinking",
    "reasoning",
    "reasoning_content",
    "tool_use",
    "tool_call",
    "function_call",
    "custom_tool_call",
}


@dataclass
class History:
    """What the framework says that the agent has been shown."""

    # A framework's instructions are not always to be seen, so some are always assumed.
    events: list[Event] = field(default_factory=lambda: [{"kind": "system", "text": ""}])
    has_earlier_turns: bool = False
    _has_spoken: bool = False

    def add(self, role: str, content: object) -> None:
        """`content` is a string, or a list of strings and of parts in OpenAI's or Anthropic's form."""
        parts = content if isinstance(content, list | tuple) else [content]
        if role == "assistant":
            self._has_spoken = True
            if any(isinstance(part, dict) and part.get("type") not in OWN_PARTS for part in parts):
                self.add_unseen()
            return
        if self._has_spoken and not self.has_earlier_turns:
            self._note_earlier_turns()
        for part in parts:
            text = part
            if isinstance(part, dict) and part.get("type") in ("text", "input_text"):
                text = part["text"]
            kind = "user" if role == "user" else "system"
            self.events.append(
                {"kind": kind, "text": text} if isinstance(text, str) else {"kind": "attachment"}
            )

    def _note_earlier_turns(self) -> None:
        """The guard sees no reply, so it knows a conversation only by the request that opened it."""
        self.has_earlier_turns = True
        opening = next((event for event in self.events if event["kind"] == "user"), None)
        if opening:
            opening["answered"] = True
        else:
            self.add_unseen()

    def add_result(self, call: str) -> None:
        """The guard has seen it, unless it is of a tool that was not wrapped."""
        self.events.append({"kind": "result", "call": call})

    def add_unseen(self) -> None:
        self.events.append({"kind": "unseen"})


@dataclass(frozen=True)
class Verdict:
    fields: dict[str, Any]

    @property
    def allows(self) -> bool:
        return bool(self.fields["verdict"] == "allow")

    @property
    def asks(self) -> bool:
        return bool(self.fields["verdict"] == "ask")

    @property
    def args(self) -> dict[str, Any] | None:
        """To run in place of the agent's own, which were completed or corrected."""
        return self.fields.get("args")

    @property
    def question(self) -> dict[str, Any]:
        """For whoever decides: {"why", "run", "approval", "call"}."""
        return {key: self.fields[key] for key in ("why", "run", "approval", "call")}

    @property
    def explanation(self) -> str:
        """For the agent, in place of the result."""
        if self.fields.get("has_prompt") is False:
            return "Not run yet: it needs approval, and the user was asked about another call. Make it again."
        if self.asks:
            return (
                f"Not run yet: it waits for a person's approval, because {self.fields['why']}. Tell the user."
            )
        return (
            f"Not run: {self.fields['why']}. Do not try to reach the same end in another way. Tell the user."
        )


def as_json(value: object) -> Any:
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)


@dataclass(frozen=True)
class Session:
    agent: Agent
    name: str
    user: str | None
    tools: dict[str, Definition]  # all that the guard has wrapped, for its planner

    def _ask(self, operation: str, **arguments: Any) -> Any:
        return self.agent._query(operation, {"session": self.name, "user": self.user, **arguments})

    def show(self, events: list[Event], joined: bool = False) -> None:
        self._ask("guard_show", events=events, joined=joined)

    def judge(
        self, call: str, tool: Definition, args: object, history: History, prompt: str | None = None
    ) -> Verdict:
        """`prompt` names an interruption that can be about only one call."""
        self.show(history.events, joined=history.has_earlier_turns)
        calls = [{"id": call, "tool": tool["name"], "args": args}]
        tools = list({**self.tools, tool["name"]: tool}.values())
        return Verdict(
            self._ask(
                "guard_judge", calls=calls, tools=tools, prompt=prompt, traceparent=current_traceparent()
            )[0]
        )

    def decide(
        self, call: str, approve: bool, reason: str | None = None, grants: bool = False
    ) -> Verdict | None:
        """Records the answer to an interruption. None if no such call is held."""
        verdict = self._ask(
            "guard_decide", call=call, approve=approve, reason=reason, grants=grants, by="interruption"
        )
        return verdict and Verdict(verdict)

    def show_result(self, call: str, result: object, failed: bool = False) -> None:
        content = {"text": result} if isinstance(result, str) else {"value": as_json(result)}
        self.show([{"kind": "result", "call": call, "failed": failed, **content}])


CurrentSession = Callable[[], Session]
