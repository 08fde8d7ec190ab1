"""The tool objects of the OpenAI Agents SDK, LangChain and Pydantic AI. A framework is imported only when one of
its objects is met."""

import importlib
from typing import Any

from .._tool import Tool

_MODULES = {"agents": "_agents_sdk", "langchain_core": "_langchain", "pydantic_ai": "_pydantic_ai"}


def framework_of(given: object) -> str | None:
    """The name of the module for it, here and in the guard."""
    packages = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    return next((module for package, module in _MODULES.items() if package in packages), None)


def tool_from(given: Any, **keys: Any) -> Tool[..., Any]:
    if module := framework_of(given):
        adopted: Tool[..., Any] = importlib.import_module(f".{module}", __name__).Adopted(given, **keys)
        return adopted
    if not callable(given):
        raise TypeError(
            f"{given!r} is neither a function nor a tool of the Agents SDK, LangChain or Pydantic AI"
        )
    return Tool(given, **keys)


def tools_from(given: Any) -> list[Tool[..., Any]]:
    if isinstance(given, Tool):
        return [given]
    if framework_of(given) == "_pydantic_ai":
        from ._pydantic_ai import members

        return [tool_from(each) for each in members(given)]
    return [tool_from(given)]
