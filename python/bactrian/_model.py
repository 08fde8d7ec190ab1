"""A function of the host's as a model. It may give its text whole, or yield it in pieces."""

import inspect
import threading
from collections.abc import AsyncIterable, Callable, Iterator
from typing import Any

from ._library import c_text, lib

# Takes {"system", "messages", "schema"}. Gives the text, or {"text", "input_tokens", "output_tokens"}.
# One that yields pieces of the text may also yield a dict of those counts.
ModelFunction = Callable[[dict[str, Any]], Any]


class Completion:
    """One call of the function. A cancelled coroutine may outlive the reply, so use this in a `with`."""

    def __init__(self, reply: int) -> None:
        self._reply: int | None = reply
        self._lock = threading.Lock()
        self._pieces: list[str] = []
        self._counts: dict[str, Any] = {}

    def __enter__(self) -> "Completion":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._reply = None

    def _add(self, piece: object) -> None:
        if isinstance(piece, dict):
            self._counts |= piece
            return
        if not isinstance(piece, str):
            raise TypeError(f"a model yields strings, and not {type(piece).__name__}")
        self._pieces.append(piece)
        with self._lock:
            if self._reply:
                lib.bt_reply_piece(self._reply, c_text(piece))

    def _whole(self) -> dict[str, Any]:
        return self._counts | {"text": "".join(self._pieces)}

    async def _gather_async(self, given: Any) -> Any:
        given = await given if inspect.isawaitable(given) else given
        if not isinstance(given, AsyncIterable):
            return self._gather_plain(given)
        async for piece in given:
            self._add(piece)
        return self._whole()

    def _gather_plain(self, given: Any) -> Any:
        if not isinstance(given, Iterator):
            return given
        for piece in given:
            self._add(piece)
        return self._whole()

    def gather(self, given: Any) -> Any:
        """The reply for what the function gave, or an awaitable of it."""
        is_async = inspect.isawaitable(given) or isinstance(given, AsyncIterable)
        return self._gather_async(given) if is_async else self._gather_plain(given)
