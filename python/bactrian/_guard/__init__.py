"""Guards an agent that runs its own loop, by wrapping its framework's tools."""

import contextvars
import importlib
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from .._agent import Agent, Location, Model
from .._frameworks import framework_of
from .._frameworks._adopted import Definition
from .._tool import Tool
from ._session import Session

T = TypeVar("T")


def _adapter(tool: object) -> Any:
    """The module that wraps this kind of tool. A framework is imported only when one of its tools is met."""
    if module := framework_of(tool):
        return importlib.import_module(f".{module}", __name__)
    raise TypeError(
        f"{tool!r} is no tool of the OpenAI Agents SDK, LangChain or Pydantic AI. Make it one first, with "
        "@function_tool, @tool or Tool(...)"
    )


def _never_called() -> None:
    raise RuntimeError("a guarded tool is run by its own framework")


class Guard:
    """Judges each call of the tools that it wraps. An ask becomes the framework's own kind of interruption.

    Give it every tool of the agent's, since it must see all that the agent reads.
    """

    def __init__(
        self,
        *,
        config: Location | None = None,
        config_text: str | None = None,
        planner: Model | None = None,
        user: str | None = None,
        state: Location | None = None,
    ) -> None:
        self.agent = Agent(config=config, config_text=config_text, planner=planner, user=user, state=state)
        self._tools: dict[str, Definition] = {}
        default = Session(self.agent, secrets.token_hex(16), None, self._tools)
        self._session = contextvars.ContextVar("bactrian_guard_session", default=default)

    @overload
    def wrap(self, tools: list[T] | tuple[T, ...], /) -> list[T]: ...
    @overload
    def wrap(self, tool: T, /, **policy: Any) -> T: ...
    def wrap(self, tool: Any, /, **policy: Any) -> Any:
        """A guarded copy of one tool, or of each in a list. `policy` has the keys of a configuration's `tool`;
        give it before the guard is first used."""
        if isinstance(tool, list | tuple):
            if policy:
                raise TypeError("a policy is for one tool, and not for a list")
            return [self.wrap(each) for each in tool]
        adapter = _adapter(tool)
        definition = adapter.define(tool)
        if policy and not definition:
            raise TypeError("a policy is for one tool; give a toolset's in the configuration")
        if policy:
            self._declare(definition, policy)
        if definition:
            self._tools[definition["name"]] = definition
        return adapter.wrap(tool, self._session.get)

    def _declare(self, definition: Definition, policy: dict[str, Any]) -> None:
        keys = {"description": definition["description"], "params": {"$schema": definition["parameters"]}}
        declared = Tool(_never_called, definition["name"], **{**keys, **policy})
        if "complete" not in policy:  # the defaults are those in the schema
            del declared.spec["complete"]
        self.agent._add_tool(declared)

    @contextmanager
    def session(
        self, name: str, *, user: str | None = None, typed: Iterable[str] | str = ()
    ) -> Iterator[None]:
        """Calls made inside belong to this conversation, in any process that shares the journal. Outside one,
        all of a guard's calls belong to one session. `typed` is what you know that a person has just typed."""
        session = Session(self.agent, name, user, self._tools)
        texts = [typed] if isinstance(typed, str) else list(typed)
        if texts:
            session.show([{"kind": "user", "text": text, "typed": True} for text in texts])
        previous = self._session.set(session)
        try:
            yield
        finally:
            self._session.reset(previous)

    def close(self) -> None:
        self.agent.close()

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
