"""A function tool of the OpenAI Agents SDK."""

import copy
import inspect
import json
from typing import Any

import agents
from agents.function_schema import function_schema
from agents.tool import invoke_function_tool, set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from .._library import InDoubt
from .._tool import CallContext
from ._adopted import AdoptedTool, Definition


def define(tool: Any) -> Definition:
    if not isinstance(tool, agents.FunctionTool):
        raise TypeError(f"{type(tool).__name__} is not a function tool, so no gate can stand before it")
    return {"name": tool.name, "description": tool.description, "parameters": tool.params_json_schema}


async def _check_guardrails(guardrails: Any, data: Any) -> None:
    for guardrail in guardrails or ():
        behavior = (await guardrail.run(data)).behavior
        if behavior["type"] != "allow":
            raise PermissionError(behavior.get("message") or f"the guardrail {guardrail.get_name()} tripped")


class Adopted(AdoptedTool):
    def __init__(self, tool: Any, **keys: Any) -> None:
        definition = define(tool)
        # The SDK would give an exception's text as the result, which a plan would take for success.
        self._tool = set_function_tool_failure_error_function(copy.copy(tool), None)
        self._tool.timeout_behavior = "raise_exception"
        self._agent = agents.Agent(name="bactrian", tools=[self._tool])
        function = getattr(tool.on_invoke_tool, "_get_wrapped_callable", lambda: None)()
        annotated = function if inspect.isroutine(function) else None
        self._arguments_model = (
            annotated and function_schema(annotated, strict_json_schema=False).params_pydantic_model
        )
        self._adopt(
            definition, keys, annotated=annotated, is_coroutine=True, needs_approval=bool(tool.needs_approval)
        )

    def _validated(self, args: dict[str, Any]) -> Any:
        # A tool that was not made from a function reads the JSON itself.
        return self._arguments_model(**args) if self._arguments_model else args

    async def _invoke(self, args: dict[str, Any], context: CallContext) -> Any:
        tool, agent, text = self._tool, self._agent, json.dumps(args)
        own = ToolContext(
            context.deps, tool_name=tool.name, tool_call_id=context.key, tool_arguments=text, agent=agent
        )
        enabled = tool.is_enabled(own, agent) if callable(tool.is_enabled) else tool.is_enabled
        if not (await enabled if inspect.isawaitable(enabled) else enabled):
            raise PermissionError("the tool is not enabled")
        await _check_guardrails(tool.tool_input_guardrails, agents.ToolInputGuardrailData(own, agent))
        result = await invoke_function_tool(function_tool=tool, context=own, arguments=text)
        try:
            await _check_guardrails(
                tool.tool_output_guardrails, agents.ToolOutputGuardrailData(own, agent, result)
            )
        except PermissionError as error:
            raise InDoubt(f"it ran, but its result is withheld: {error}") from None
        return result
