"""Guards a tool or a toolset of Pydantic AI. An ask is a deferred tool call that awaits approval."""

import asyncio
import copy
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_ai import Tool
from pydantic_ai.exceptions import ApprovalRequired
from pydantic_ai.toolsets import AbstractToolset, WrapperToolset

from .._frameworks._adopted import Definition
from .._frameworks._pydantic_ai import definition_of
from ._session import CurrentSession, History, Session, as_json

OUTPUT_TOOL = "final_result"  # the start of the names of those by which an agent gives its structured output


def define(tool: Any) -> Definition | None:
    if isinstance(tool, Tool):
        return definition_of(tool.tool_def)
    if isinstance(tool, AbstractToolset):
        return None
    raise TypeError(
        f"{type(tool).__name__} is not run by Pydantic AI itself, so no wrapper can stand before it"
    )


def _history(context: Any, session: Session) -> History:
    history = History()
    for message in context.messages:
        for part in message.parts:
            tool = getattr(part, "tool_name", None) or OUTPUT_TOOL
            if part.part_kind in ("user-prompt", "system-prompt"):
                history.add(part.part_kind.removesuffix("-prompt"), part.content)
            elif part.part_kind in ("text", "thinking", "tool-call"):
                history.add("assistant", None)
            elif part.part_kind not in ("tool-return", "retry-prompt"):
                history.add_unseen()
            elif getattr(part, "outcome", None) == "denied":
                session.decide(part.tool_call_id, False, str(part.content)[:1000])
            # A wrapped tool's retry is about the agent's own arguments, or has been seen as its failure.
            elif not tool.startswith(OUTPUT_TOOL) and not (
                part.part_kind == "retry-prompt" and tool in session.tools
            ):
                history.add_result(part.tool_call_id)
    return history


async def _call(
    session: Session, context: Any, tool: Definition, args: Any, run: Callable[[Any], Awaitable[Any]]
) -> Any:
    """`run` takes the arguments to use in place of the agent's, or None."""
    call = context.tool_call_id
    verdict = await asyncio.to_thread(
        lambda: session.judge(call, tool, as_json(args), _history(context, session))
    )
    if verdict.asks and context.tool_call_approved and not verdict.fields["new"]:
        grants = bool((context.tool_call_metadata or {}).get("grants"))
        decided = await asyncio.to_thread(session.decide, call, True, None, grants)
        verdict = decided or verdict
    if verdict.asks:
        raise ApprovalRequired(metadata=verdict.question)
    if not verdict.allows:
        return verdict.explanation
    try:
        result = await run(verdict.args)
    except BaseException as error:
        session.show_result(call, str(error), failed=True)
        raise
    await asyncio.to_thread(session.show_result, call, result)
    return result


def _wrap_tool(tool: Any, session: CurrentSession) -> Any:
    schema = tool.function_schema

    async def call(args: dict[str, Any], context: Any) -> Any:
        async def run(judged: Any) -> Any:
            return await schema.call(
                args if judged is None else schema.validator.validate_python(judged), context
            )

        written = args[schema.single_arg_name] if schema.single_arg_name else args
        return await _call(session(), context, definition_of(tool.tool_def), written, run)

    wrapped = copy.copy(tool)
    wrapped.function_schema = copy.copy(schema)
    wrapped.function_schema.call = call
    return wrapped


def _wrap_toolset(toolset: Any, session: CurrentSession) -> Any:
    async def call_tool(self: Any, name: str, args: dict[str, Any], context: Any, tool: Any) -> Any:
        async def run(judged: Any) -> Any:
            checked = args if judged is None else tool.args_validator.validate_python(judged)
            return await self.wrapped.call_tool(name, checked, context, tool)

        session().tools[name] = definition_of(tool.tool_def)
        return await _call(session(), context, definition_of(tool.tool_def), args, run)

    return type("GuardedToolset", (WrapperToolset,), {"call_tool": call_tool})(toolset)


def wrap(tool: Any, session: CurrentSession) -> Any:
    return _wrap_tool(tool, session) if isinstance(tool, Tool) else _wrap_toolset(tool, session)
