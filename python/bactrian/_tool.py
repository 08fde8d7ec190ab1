"""Makes a tool from a function's annotations."""

import copy
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, get_origin, get_type_hints

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, WithJsonSchema, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from ._completion import agreed, as_json, check_judged
from ._media import bytes_of

Email = Annotated[str, WithJsonSchema({"type": "string", "format": "email"})]
Url = Annotated[str, WithJsonSchema({"type": "string", "format": "uri"})]

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class CallContext:
    """A parameter of this type is filled in by the runtime, and is hidden from plans."""

    key: str  # the same if this call is ever tried again
    run: str
    user: str | None
    secrets: dict[str, str]
    requester: str | None = None  # the outsider who made the request
    deps: Any = None  # the host's own object for this run, which no plan sees


class _Schema(GenerateJsonSchema):
    def bytes_schema(self, schema: Any) -> dict[str, Any]:
        return {"description": "text, or media"}


class _ResultSchema(_Schema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """A model's field that has a default is still always in the result."""
        return field["type"] != "typed-dict-field" or super().field_is_required(field, total)


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """The type for one of pydantic's schemas. These leave a model open, though it has no other fields."""
    for part in (schema, *schema.get("$defs", {}).values()):
        if "properties" in part:
            part.setdefault("additionalProperties", False)
    return {"$schema": schema}


def result_type(annotation: Any) -> dict[str, Any] | None:
    """The `returns` key for a return annotation."""
    if annotation in (None, type(None), Any):
        return None
    return closed(TypeAdapter(annotation).json_schema(mode="serialization", schema_generator=_ResultSchema))


def _annotated_function(function: Any) -> Any:
    """What holds the annotations of a partial application or a callable object."""
    while isinstance(function, functools.partial):
        function = function.func
    return function if hasattr(function, "__name__") else type(function).__call__


def _put_bytes(within: Any, media: Any) -> None:
    """Replaces that very media value with its bytes."""
    if not isinstance(within, dict | list):
        return
    parts: Any = within
    for key in list(within) if isinstance(within, dict) else range(len(within)):
        if parts[key] is not media:
            _put_bytes(parts[key], media)
        elif (data := bytes_of(media)) is not None:
            parts[key] = data


def _validate(model: type[BaseModel], args: dict[str, Any]) -> BaseModel:
    """A plan cannot write None, so it leaves out a field that may be None even where that has no default."""
    args = copy.deepcopy(args)
    try:
        return model.model_validate(args)
    except ValidationError as failure:
        for error in failure.errors():
            if error["type"] == "missing" and isinstance(error["input"], dict):
                error["input"][error["loc"][-1]] = None
            elif error["type"] == "bytes_type":
                _put_bytes(args, error["input"])
    return model.model_validate(args)


# A framework's context, by its package and name, and what makes a function that takes one into a tool.
_WRAPPERS = {
    ("agents", "RunContextWrapper"): "agents.function_tool",
    ("agents", "ToolContext"): "agents.function_tool",
    ("langchain_core", "RunnableConfig"): "langchain.tools.tool",
    ("langgraph", "ToolRuntime"): "langchain.tools.tool",
    ("pydantic_ai", "RunContext"): "pydantic_ai.Tool",
}


def _refuse_foreign_context(tool: str, hint: Any) -> None:
    """Only the framework can fill it in. As an ordinary parameter, it would be the plan's to choose."""
    kind = get_origin(hint) or hint
    package, name = getattr(kind, "__module__", "").partition(".")[0], getattr(kind, "__name__", "")
    if wrapper := _WRAPPERS.get((package, name)):
        raise TypeError(f"{tool} takes a {name}, so give it as {wrapper}({tool})")


class Tool(Generic[P, R]):
    """A function with its policy. Calling it from Python calls the function, with no gate."""

    def __init__(self, function: Callable[P, R], name: str | None = None, **keys: Any) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        annotated = _annotated_function(function)
        self.name = name or annotated.__name__
        hints = get_type_hints(annotated, include_extras=True)
        bound = function.keywords if isinstance(function, functools.partial) else {}
        self._contexts: list[str] = []
        self._field_defaults: set[str] = set()  # only pydantic can work these out
        fields: dict[str, Any] = {}
        for parameter in inspect.signature(function).parameters.values():
            if parameter.name in bound:  # the host has chosen it, so a plan may not
                continue
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(
                    f"{self.name}: a tool takes only named parameters, and {parameter} is not one"
                )
            if hints.get(parameter.name) is CallContext:
                self._contexts.append(parameter.name)
                continue
            _refuse_foreign_context(self.name, hints.get(parameter.name))
            # The alias keeps names such as `schema` or `_id` clear of pydantic's own.
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[f"field_{parameter.name}"] = (
                Annotated[hints.get(parameter.name, Any), Field(alias=parameter.name)],
                default,
            )
            if isinstance(default, FieldInfo):
                self._field_defaults.add(f"field_{parameter.name}")
        self._arguments = create_model(self.name, **fields)
        described = {
            "description": inspect.getdoc(annotated),
            "params": closed(self._arguments.model_json_schema(schema_generator=_Schema)),
            "returns": result_type(hints.get("return")),
        }
        self._declare(described, keys, inspect.iscoroutinefunction(annotated))

    def _declare(self, described: dict[str, Any], keys: dict[str, Any], is_coroutine: bool) -> None:
        # A plain function can run beside itself only on the library's threads.
        self.needs_threads = bool(keys.get("concurrent")) and not is_coroutine
        keys = keys | {"complete": self._complete}
        self._functions = {key: value for key, value in keys.items() if callable(value)}
        self.spec: dict[str, Any] = {
            "concurrent": is_coroutine,
            **described,
            **{
                key: {"$function": key} if callable(value) else value
                for key, value in keys.items()
                if value is not None
            },
        }

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def _complete(self, args: dict[str, Any]) -> Any:
        """What defaults and validators make of the arguments, less anything that is new each time, such as an id."""
        try:
            return agreed(*(as_json(_validate(self._arguments, args)) for _ in range(2)))
        except ValidationError:  # the call itself will report it
            return args

    def answer(self, request: dict[str, Any], deps: object = None) -> Any:
        """Serves one request of the library's: a call, or one of the policy's functions."""
        if "function" in request:
            return self._functions[request["function"]](*request["arguments"])
        context = CallContext(
            request["key"],
            request["run"],
            request["user"],
            request["secrets"] or {},
            request.get("requester"),
            deps,
        )
        return self._call(request, context)

    def _call(self, request: dict[str, Any], context: CallContext) -> Any:
        validated = _validate(self._arguments, request["given"])
        check_judged(request["args"], as_json(validated))
        arguments = {
            field.removeprefix("field_"): getattr(validated, field)
            for field in validated.model_fields_set | self._field_defaults
        }
        function: Callable[..., Any] = self.function
        return function(**arguments, **dict.fromkeys(self._contexts, context))
