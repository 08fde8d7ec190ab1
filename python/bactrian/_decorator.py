"""`bactrian.tool`."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, overload

from ._frameworks import tool_from
from ._tool import P, R, Tool

Names = str | Sequence[str]


class _Decorator(Protocol):
    @overload
    def __call__(self, function: Callable[P, R], /) -> Tool[P, R]: ...
    @overload
    def __call__(self, framework_tool: Any, /) -> Tool[..., Any]: ...


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    effect: Literal["read", "write", "irreversible"] | None = None,
    audience: Names | Callable[[dict[str, Any]], Names] | None = None,
    free: Sequence[str] | None = None,
    discloses: Sequence[str] | None = None,
    trusted: bool | Sequence[str] | Callable[[Any, dict[str, Any]], Any] | None = None,
    owner: Callable[[dict[str, Any]], Names | None] | None = None,
    strict: bool | None = None,
    releases: dict[str, Names] | None = None,
    lookup: bool | None = None,
    readers: Names | Callable[[Any, dict[str, Any]], Names] | None = None,
    store: str | Callable[[dict[str, Any]], Any] | None = None,
    errors: Sequence[str] | None = None,
    idempotent: bool | None = None,
    once: Callable[[dict[str, Any]], str | int] | None = None,
    concurrent: bool | None = None,
) -> _Decorator: ...
def tool(function: Any = None, /, **keys: Any) -> Any:
    """Makes a function a tool. The keys are those of a configuration's `tool`; the types and the description
    come from the annotations and the docstring. It also gives a policy to a framework's tool."""
    return functools.partial(tool_from, **keys) if function is None else tool_from(function, **keys)
