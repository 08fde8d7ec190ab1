"""A call's arguments as the function will have them, in JSON, so that the gate judges what runs."""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ._media import with_media

_DIFFERS = object()
_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def _in_order(value: Any) -> Any:
    """A set's order differs between processes, and an approval may be given in another."""
    if isinstance(value, dict):
        return {key: _in_order(part) for key, part in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_in_order, value), key=repr)
    if isinstance(value, list | tuple):
        return [_in_order(part) for part in value]
    return value


def as_json(validated: BaseModel | dict[str, Any]) -> dict[str, Any]:
    """Leaves out what JSON cannot hold, such as a default that is some object of the host's."""
    shown = {}
    fields = _ANY.dump_python(validated, by_alias=True, exclude_none=True, warnings=False)
    for name, value in fields.items():
        if value is None:
            continue
        try:
            shown[name] = to_jsonable_python(with_media(_in_order(value)), inf_nan_mode="strings")
        except (PydanticSerializationError, UnicodeError):
            continue
    return shown


def agreed(first: Any, second: Any) -> Any:
    """`first`, without the fields in which `second` differs."""
    if isinstance(first, dict) and isinstance(second, dict):
        fields = {key: agreed(part, second[key]) for key, part in first.items() if key in second}
        return {key: part for key, part in fields.items() if part is not _DIFFERS}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        elements = [agreed(*pair) for pair in zip(first, second, strict=True)]
        return _DIFFERS if any(part is _DIFFERS for part in elements) else elements
    return first if first == second else _DIFFERS


def check_judged(judged: dict[str, Any], final: dict[str, Any]) -> None:
    if agreed(judged, final) != judged:
        raise ValueError("its defaults or validators gave other arguments than the gate was shown")
