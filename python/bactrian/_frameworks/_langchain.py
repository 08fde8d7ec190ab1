"""A LangChain tool."""

from typing import Any

from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from .._tool import CallContext
from ._adopted import AdoptedTool, Definition


def define(tool: Any) -> Definition:
    if not isinstance(tool, BaseTool):
        raise TypeError(f"{type(tool).__name__} is not a tool; for a toolkit, give its get_tools()")
    function = convert_to_openai_tool(tool)["function"]
    return {"name": tool.name, "description": tool.description, "parameters": function["parameters"]}


def injected_names(tool: Any, definition: Definition) -> set[str]:
    """The parameters that LangGraph fills in, and a model does not write."""
    fields = set(getattr(tool.get_input_schema(), "model_fields", ()))
    return (fields | set(getattr(tool, "_injected_args_keys", ()))) - set(
        definition["parameters"].get("properties", {})
    )


def _runtime(context: CallContext) -> Any:
    from langgraph.prebuilt import ToolRuntime

    return ToolRuntime(
        state={},
        context=context.deps,
        config={},
        stream_writer=lambda _: None,
        tool_call_id=context.key,
        store=None,
    )


class Adopted(AdoptedTool):
    def __init__(self, tool: Any, **keys: Any) -> None:
        definition = define(tool)
        # These would give an error's text as the result, which a plan would take for success.
        self._tool = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
        self._schema = tool.get_input_schema() if isinstance(tool.args_schema, type) else None
        self._parameters = list(definition["parameters"].get("properties", {}))
        self._runtimes = injected_names(tool, definition) if self._schema else set()
        for name in self._runtimes:
            field = self._schema.model_fields.get(name) if self._schema else None
            if name != "runtime" and "ToolRuntime" not in str(field and field.annotation):
                raise TypeError(
                    f"{tool.name}: only a graph can inject {name}; take a ToolRuntime, whose context is the run's deps"
                )
        function, coroutine = getattr(tool, "func", None), getattr(tool, "coroutine", None)
        self._is_async = coroutine is not None
        annotated = (coroutine or function or tool._run) if tool.response_format == "content" else None
        self._adopt(definition, keys, annotated=annotated, is_coroutine=self._is_async, needs_approval=False)

    def _with_runtimes(self, args: dict[str, Any], context: CallContext) -> dict[str, Any]:
        return args | {name: _runtime(context) for name in self._runtimes}

    def _validated(self, args: dict[str, Any]) -> Any:
        if not self._schema or not issubclass(self._schema, BaseModel):
            return args
        validated = self._schema.model_validate(self._with_runtimes(args, CallContext("", "", None, {})))
        return {name: getattr(validated, name) for name in self._parameters if hasattr(validated, name)}

    def _invoke(self, args: dict[str, Any], context: CallContext) -> Any:
        given = self._with_runtimes(args, context)
        # `invoke` would take arguments that have type = "tool_call" for a whole call, with other arguments inside.
        run = self._tool.arun if self._is_async else self._tool.run
        return run(given, config=ensure_config(), callbacks=ensure_config().get("callbacks"))
