"""Guards a LangChain tool. An ask is a LangGraph interrupt, in the form of its human-in-the-loop middleware."""

import asyncio
import secrets
from typing import Any

from langchain_core.messages import ToolMessage

from .._frameworks._langchain import define, injected_names
from ._session import CurrentSession, History, Session, Verdict, as_json

ROLES = {"human": "user", "system": "system", "ai": "assistant"}
READ_STATE = "__pregel_read"  # LangGraph's key, in a configuration, for reading the graph's state


def _history(config: Any) -> History:
    history = History()
    read = ((config or {}).get("configurable") or {}).get(READ_STATE)
    try:
        messages = read("messages", False) if read else None
    except Exception:
        messages = None
    if not isinstance(messages, list):  # so nothing is known of what the agent has read
        history.add_unseen()
        return history
    for message in messages:
        kind = getattr(message, "type", None)
        if kind == "tool":
            history.add_result(message.tool_call_id)
        elif kind in ROLES:
            history.add(ROLES[kind], message.content)
        else:
            history.add_unseen()
    return history


class _Call:
    """One invocation. LangGraph adds arguments of its own, which the model did not write."""

    def __init__(self, tool: Any, given: Any, config: Any, session: Session) -> None:
        self._tool, self._config, self._session = tool, config, session
        self._definition = define(tool)
        parameters = self._definition["parameters"].get("properties", {})
        self._given = given if isinstance(given, dict) else dict.fromkeys(list(parameters)[:1], given)
        self._is_tool_call = self._given.get("type") == "tool_call"
        args = self._given["args"] if self._is_tool_call else self._given
        injected = injected_names(tool, self._definition)
        self._injected = {key: value for key, value in args.items() if key in injected}
        self._args = as_json({key: value for key, value in args.items() if key not in injected})
        self._id = (self._is_tool_call and self._given["id"]) or secrets.token_hex(12)

    def judge(self) -> Verdict:
        """LangGraph gives an answer to whichever call of a task interrupts first, and they run side by side.
        So only one ask in each task may interrupt, or an approval could go to a call that nobody saw."""
        graph = (self._config or {}).get("configurable") or {}
        task = graph["checkpoint_ns"] if READ_STATE in graph else None
        return self._session.judge(self._id, self._definition, self._args, _history(self._config), task)

    def interrupt(self, verdict: Verdict) -> Verdict:
        """Raises the first time, and gives the answer when the graph is resumed. Outside a graph it waits."""
        if not verdict.fields.get("has_prompt"):
            return verdict
        from langgraph.types import interrupt

        name = self._tool.name
        answer = interrupt(
            {
                "action_requests": [{"name": name, "args": self._args, "description": verdict.fields["why"]}],
                "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "reject"]}],
                "bactrian": verdict.question,
            }
        )
        decision = (answer.get("decisions") or [{}])[0] if isinstance(answer, dict) else {}
        approves = answer is True or decision.get("type") == "approve"
        # The description has told of any wide grants.
        return self._session.decide(self._id, approves, decision.get("message"), grants=True) or verdict

    def refusal(self, verdict: Verdict) -> Any:
        if not self._is_tool_call:
            return verdict.explanation
        return ToolMessage(verdict.explanation, tool_call_id=self._id, name=self._tool.name, status="error")

    def allowed(self, verdict: Verdict) -> dict[str, Any]:
        if verdict.args is None:
            return self._given
        args = {**verdict.args, **self._injected}
        return {**self._given, "args": args} if self._is_tool_call else args

    def finish(self, result: Any) -> Any:
        is_message = isinstance(result, ToolMessage)
        failed = isinstance(result, BaseException) or (is_message and result.status == "error")
        self._session.show_result(self._id, result.content if is_message else result, failed)
        return result


def wrap(tool: Any, session: CurrentSession) -> Any:
    def invoke(_: Any, input: Any, config: Any = None, **options: Any) -> Any:
        call = _Call(tool, input, config, session())
        verdict = call.interrupt(call.judge())
        if not verdict.allows:
            return call.refusal(verdict)
        try:
            result = tool.invoke(call.allowed(verdict), config, **options)
        except BaseException as error:
            call.finish(error)
            raise
        return call.finish(result)

    async def ainvoke(_: Any, input: Any, config: Any = None, **options: Any) -> Any:
        call = _Call(tool, input, config, session())
        verdict = call.interrupt(await asyncio.to_thread(call.judge))
        if not verdict.allows:
            return call.refusal(verdict)
        try:
            result = await tool.ainvoke(call.allowed(verdict), config, **options)
        except BaseException as error:
            call.finish(error)
            raise
        return await asyncio.to_thread(call.finish, result)

    def run(self: Any, tool_input: Any, *_: Any, **options: Any) -> Any:
        return invoke(self, tool_input, options.get("config"))

    async def arun(self: Any, tool_input: Any, *_: Any, **options: Any) -> Any:
        return await ainvoke(self, tool_input, options.get("config"))

    # A copy keeps the schema and the annotations from which LangGraph decides what to inject.
    wrapped = tool.model_copy()
    ways_in = {"invoke": invoke, "ainvoke": ainvoke, "run": run, "arun": arun}
    wrapped.__class__ = type(type(tool).__name__, (type(tool),), {"__module__": __name__, **ways_in})
    return wrapped
