"""A tool of Pydantic AI."""

import asyncio
import inspect
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, RunUsage, Tool, ToolReturn
from pydantic_ai.models.test import TestModel

from .._tool import CallContext
from ._adopted import AdoptedTool, Definition


def definition_of(given: Any) -> Definition:
    return {"name": given.name, "description": given.description, "parameters": given.parameters_json_schema}


def members(given: Any) -> list[Any]:
    return list(given.tools.values()) if isinstance(given, FunctionToolset) else [given]


class Adopted(AdoptedTool):
    def __init__(self, tool: Any, **keys: Any) -> None:
        if not isinstance(tool, Tool):
            raise TypeError(
                f"{type(tool).__name__} is not a Tool. An Agent takes those, and a FunctionToolset whose policy is in the configuration"
            )
        self._tool = tool
        if tool.sequential:
            keys.setdefault("concurrent", False)
        wraps_result = "ToolReturn" in str(getattr(tool.function, "__annotations__", {}).get("return"))
        annotated = None if wraps_result else tool.function
        self._adopt(
            definition_of(tool.tool_def),
            keys,
            annotated=annotated,
            is_coroutine=True,
            needs_approval=tool.requires_approval,
        )

    def _validated(self, args: dict[str, Any]) -> Any:
        schema = self._tool.function_schema
        validated = schema.validator.validate_python(args)
        return validated[schema.single_arg_name] if schema.single_arg_name else validated

    async def _invoke(self, args: dict[str, Any], context: CallContext) -> Any:
        tool = self._tool
        # A context must have a model. Nothing asks this one, which reaches no service.
        own = RunContext(
            deps=context.deps,
            model=TestModel(),
            usage=RunUsage(),
            tool_name=tool.name,
            tool_call_id=context.key,
            run_id=context.run,
            tool_call_approved=tool.requires_approval,
        )
        if await tool.prepare_tool_def(own) is None:
            raise PermissionError("the tool is not enabled")
        validated = tool.function_schema.validator.validate_python(args)
        if tool.args_validator and inspect.isawaitable(checked := tool.args_validator(own, **validated)):
            await checked
        result = await asyncio.wait_for(tool.function_schema.call(validated, own), tool.timeout)
        return result.return_value if isinstance(result, ToolReturn) else result
