"""The C library's functions, through ctypes."""

import ctypes
import json
import re
import socket
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from ._media import with_media


class Error(Exception):
    """A request that was refused before anything ran. A plan that fails is a report, not an error."""

    def __init__(self, kind: str, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.line = line


class InDoubt(Exception):
    """For a tool to raise when it cannot tell whether it had its effect."""


class ToolError(Exception):
    """For a tool to raise with one of its `errors`, which is its word that it changed nothing."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" if self.message else str(self.code)


# By name, since many libraries' classes do not derive from Python's own.
_DOUBTFUL_NAMES = re.compile("Timeout|TimedOut|Connection|Disconnect|IncompleteRead|ProtocolError|Cancelled")

Callback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_void_p)
EventCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_OUT = POINTER(c_void_p)
_FUNCTIONS: dict[str, tuple[Any, list[Any]]] = {
    "bt_version": (c_char_p, []),
    "bt_free": (None, [c_void_p]),
    "bt_error_kind": (c_char_p, [c_void_p]),
    "bt_error_message": (c_char_p, [c_void_p]),
    "bt_error_line": (c_int, [c_void_p]),
    "bt_error_free": (None, [c_void_p]),
    "bt_engine_new": (c_void_p, [c_char_p, _OUT]),
    "bt_engine_free": (None, [c_void_p]),
    "bt_engine_add_tool": (c_void_p, [c_void_p, c_char_p, c_char_p, Callback, c_void_p]),
    "bt_engine_set_model": (c_void_p, [c_void_p, c_char_p, Callback, c_void_p]),
    "bt_engine_query": (c_void_p, [c_void_p, c_char_p, c_char_p, _OUT]),
    "bt_reply_value": (None, [c_void_p, c_char_p]),
    "bt_reply_piece": (None, [c_void_p, c_char_p]),
    "bt_reply_code": (None, [c_void_p, c_char_p, c_char_p]),
    "bt_reply_doubt": (None, [c_void_p, c_char_p]),
    "bt_reply_error": (None, [c_void_p, c_char_p]),
    "bt_run_new": (c_void_p, [c_void_p, c_char_p, _OUT]),
    "bt_run_decide": (c_void_p, [c_void_p, c_char_p, _OUT]),
    "bt_run_resume": (c_void_p, [c_void_p, c_char_p, _OUT]),
    "bt_run_id": (c_char_p, [c_void_p]),
    "bt_run_on_event": (None, [c_void_p, EventCallback, c_void_p]),
    "bt_run_start": (c_void_p, [c_void_p, POINTER(c_int)]),
    "bt_run_wait": (c_void_p, [c_void_p, _OUT]),
    "bt_run_cancel": (None, [c_void_p]),
    "bt_run_free": (None, [c_void_p]),
}


def _load() -> ctypes.CDLL:
    """The copy that was installed with the package; in a checkout, the one that `make` built."""
    here = Path(__file__).resolve().parent
    path = here / "libbactrian.so"
    remedy = "Install that library, or Bactrian's wheel, which carries its own"
    if not path.exists():
        path = here.parents[1] / "build/libbactrian.so"
        remedy = "In a checkout, run `scripts/setup build && make`"
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        raise ImportError(f"{error}. {remedy}.") from error
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()


def version() -> str:
    return str(lib.bt_version().decode())


def check(error: int | None) -> None:
    """Raises what a function of the library returned, if it is an error."""
    if not error:
        return
    try:
        message = lib.bt_error_message(error).decode(errors="replace")
        raise Error(lib.bt_error_kind(error).decode(), message, lib.bt_error_line(error) or None)
    finally:
        lib.bt_error_free(error)


def _fields_of(value: Any) -> dict[str, Any]:
    if not hasattr(value, "__dict__"):
        raise TypeError(f"a value of the type {type(value).__name__} cannot be written as JSON")
    return dict(vars(value))


def encode(value: Any) -> bytes:
    try:
        return to_json(value)
    except ValueError:
        value = with_media(value)
    try:
        return to_json(value)
    except ValueError:  # half a surrogate pair, which the library replaces once it is escaped
        return json.dumps(value, default=_fields_of).encode()


def encode_keys(keys: dict[str, Any]) -> bytes:
    return encode({key: value for key, value in keys.items() if value is not None})


def decode(text: bytes) -> Any:
    try:
        return from_json(text)
    except ValueError:  # deeper than it goes. The standard reader takes twice as long
        return json.loads(text)


def take_json(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last parameter receives JSON text."""
    text = c_void_p()
    check(function(*arguments, ctypes.byref(text)))
    try:
        return decode(ctypes.string_at(text))
    finally:
        lib.bt_free(text)


def leaves_doubt(error: BaseException) -> bool:
    """Whether it is, or came from, a timeout, a lost connection or an interruption. HTTP clients wrap these."""
    if not isinstance(error, Exception):
        return True
    chain: list[BaseException] = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) is not None and cause not in chain:
        chain.append(cause)
    if any(isinstance(link, InDoubt) for link in chain):
        return True
    if isinstance(chain[-1], ConnectionRefusedError | socket.gaierror):  # nothing was sent
        return False
    names = (kind.__name__ for link in chain for kind in type(link).__mro__)
    return any(_DOUBTFUL_NAMES.search(name) for name in names)


def c_text(text: object) -> bytes:
    return str(text).replace("\0", "\\0").encode(errors="replace")


def as_callback(answer: Callable[[Any, int], Any]) -> Any:
    """`answer` takes the request and the reply's address. No exception may cross into C: each becomes the reply's error."""

    def callback(_context: int | None, request: bytes, reply: int) -> None:
        returned = False
        try:
            value = answer(json.loads(request), reply)
            returned = True
            lib.bt_reply_value(reply, encode(value))
        except BaseException as error:
            text = c_text(f"{type(error).__name__}: {error}")
            if returned or leaves_doubt(error):
                lib.bt_reply_doubt(reply, text)
            elif isinstance(error, ToolError):
                lib.bt_reply_code(reply, c_text(error.code), c_text(error))
            else:
                lib.bt_reply_error(reply, text)

    return Callback(callback)
