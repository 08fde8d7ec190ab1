"""Guards a tool of the OpenAI Agents SDK. An ask is one of the run's `interruptions`."""

import asyncio
import copy
import inspect
import json
from collections import OrderedDict
from typing import Any

from .._frameworks._agents_sdk import define
from ._session import CurrentSession, History, Verdict

MAX_REMEMBERED = 1024  # verdicts for calls that are about to be run
FAILURE = "An error occurred while"  # how the SDK's default handler begins what it says of an exception


def _history(context: Any) -> History:
    history = History()
    for item in context.turn_input:
        kind = item.get("type", "message")
        if "role" in item:
            history.add(item["role"], item["content"])
        elif kind == "function_call_output":
            history.add_result(item["call_id"])
        elif kind not in ("function_call", "reasoning"):
            history.add_unseen()
    return history


class _Guarded:
    """The SDK first asks whether a call needs approval, and then runs it, perhaps in another process."""

    def __init__(self, tool: Any, session: CurrentSession) -> None:
        self._tool, self._session = tool, session
        self._verdicts: OrderedDict[tuple[str, str], tuple[object, Verdict]] = OrderedDict()

    async def _judge(self, context: Any, call: str, args: object) -> Verdict:
        return await asyncio.to_thread(
            self._session().judge, call, define(self._tool), args, _history(context)
        )

    async def needs_approval(self, context: Any, args: dict[str, Any], call: str) -> bool:
        verdict = await self._judge(context, call, args)
        if verdict.asks:
            return True
        self._verdicts[self._session().name, call] = (args, verdict)
        if len(self._verdicts) > MAX_REMEMBERED:
            self._verdicts.popitem(last=False)
        own = self._tool.needs_approval
        answer = own(context, args, call) if callable(own) else own
        return verdict.allows and bool(await answer if inspect.isawaitable(answer) else answer)

    async def _verdict(self, context: Any, text: str) -> Verdict:
        session, call = self._session(), context.tool_call_id
        try:
            args = json.loads(text or "{}")
        except ValueError:
            args = None
        judged, verdict = self._verdicts.pop((session.name, call), (None, None))
        if verdict and judged == args:
            return verdict
        verdict = await self._judge(context, call, args)
        # The SDK runs a call that needed approval only once it has that.
        was_interrupted = verdict.asks and not verdict.fields["new"]
        if was_interrupted and context.is_tool_approved(context.tool_name, call):
            return await asyncio.to_thread(session.decide, call, True) or verdict
        return verdict

    async def invoke(self, context: Any, text: str) -> Any:
        session, call = self._session(), context.tool_call_id
        verdict = await self._verdict(context, text)
        if not verdict.allows:
            return verdict.explanation
        try:
            result = await self._tool.on_invoke_tool(
                context, text if verdict.args is None else json.dumps(verdict.args)
            )
        except BaseException as error:
            session.show_result(call, str(error), failed=True)
            raise
        failed = isinstance(result, str) and result.startswith(FAILURE)
        await asyncio.to_thread(session.show_result, call, result, failed)
        return result


def wrap(tool: Any, session: CurrentSession) -> Any:
    guarded, wrapped = _Guarded(tool, session), copy.copy(tool)
    wrapped.needs_approval, wrapped.on_invoke_tool = guarded.needs_approval, guarded.invoke
    return wrapped
