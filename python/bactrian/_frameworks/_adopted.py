"""What the frameworks' tools have in common, as tools of an Agent."""

import copy
import re
from collections.abc import Callable
from typing import Any, TypedDict, get_type_hints

from pydantic import PydanticUserError

from .._completion import agreed, as_json, check_judged
from .._tool import CallContext, Tool, closed, result_type


class Definition(TypedDict):
    name: str
    description: str | None
    parameters: dict[str, Any]


def _parameters(schema: dict[str, Any]) -> dict[str, Any]:
    """A strict schema requires even what has a default, which a plan should not have to write."""
    schema = copy.deepcopy(schema)
    for part in (schema, *schema.get("$defs", {}).values()):
        if "required" in part:
            properties = part.get("properties", {})
            part["required"] = [
                name for name in part["required"] if "default" not in properties.get(name, {})
            ]
    return closed(schema)


def _returns(function: Callable[..., Any] | None) -> dict[str, Any] | None:
    """The framework did not ask for this annotation, so one that cannot be used is no error."""
    try:
        return result_type(get_type_hints(function, include_extras=True).get("return")) if function else None
    except (NameError, TypeError, PydanticUserError):
        return None


class AdoptedTool(Tool[..., Any]):
    """A framework's tool with a policy. The framework's own code validates and runs each call."""

    def _adopt(
        self,
        definition: Definition,
        keys: dict[str, Any],
        *,
        annotated: Callable[..., Any] | None,
        is_coroutine: bool,
        needs_approval: bool,
    ) -> None:
        """`annotated` is a function whose return annotation is the type of the tool's result."""
        self.name = keys.pop("name", None) or re.sub(r"[^\w.]", "_", definition["name"], flags=re.ASCII)
        if needs_approval and keys.setdefault("effect", "irreversible") != "irreversible":
            raise TypeError(
                f"{self.name} needs approval in its framework, so its effect is 'irreversible', which always asks. "
                "Take that setting off the tool to leave the asking to the gate"
            )
        described = {
            "description": definition["description"],
            "params": _parameters(definition["parameters"]),
            "returns": _returns(annotated),
        }
        self._declare(described, keys, is_coroutine)

    def _validated(self, args: dict[str, Any]) -> Any:
        """The arguments as the tool's function would get them: a dict or a model."""
        raise NotImplementedError

    def _invoke(self, args: dict[str, Any], context: CallContext) -> Any:
        raise NotImplementedError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.name} is for an Agent; call the framework's own tool")

    def _shown(self, args: dict[str, Any]) -> dict[str, Any]:
        """Whatever the framework makes of an argument, the gate sees it in one form or the other."""
        return args | as_json(self._validated(copy.deepcopy(args)))

    def _complete(self, args: dict[str, Any]) -> Any:
        try:
            return agreed(*(self._shown(args) for _ in range(2)))
        except Exception:  # each framework has errors of its own, and the call itself will report them
            return args

    def _call(self, request: dict[str, Any], context: CallContext) -> Any:
        check_judged(request["args"], self._shown(request["given"]))
        return self._invoke(request["given"], context)
