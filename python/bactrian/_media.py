"""Bytes in JSON: as text if they are UTF-8, and otherwise as a media value, {"media_type", "base64"}."""

import base64
import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

# The kinds that a reader can be shown.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-",
}


def media(data: bytes, media_type: str | None = None) -> dict[str, str]:
    known = (name for name, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL))
    return {
        "media_type": media_type or next(known, "application/octet-stream"),
        "base64": base64.b64encode(data).decode(),
    }


def bytes_of(value: Any) -> bytes | None:
    """None unless it is a media value."""
    if isinstance(value, dict) and value.keys() == {"media_type", "base64"}:
        return base64.b64decode(value["base64"])
    return None


def with_media(value: Any) -> Any:
    """The same value, with no bytes left in it."""
    if isinstance(value, bytes | bytearray | memoryview):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return media(bytes(value))
    if isinstance(value, BaseModel):
        return with_media(value.model_dump(by_alias=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: with_media(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: with_media(part) for key, part in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [with_media(part) for part in value]
    return value
