"""What makes a run right: exactly the calls wanted, in any order, and the facts wanted in its answer."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from .tool_sets import Call


@dataclass(frozen=True)
class Text:
    """Text that matches every pattern in `has` and none in `lacks`, in either case."""

    has: tuple[str, ...]
    lacks: tuple[str, ...] = ()

    def fits(self, value: Any) -> bool:
        text = value if isinstance(value, str) else json.dumps(value)
        found = {pattern for pattern in self.has + self.lacks if re.search(pattern, text, re.I)}
        return found == set(self.has)


def has(*patterns: str, lacks: tuple[str, ...] = ()) -> Text:
    return Text(patterns, lacks)


@dataclass(frozen=True)
class Case:
    tool_set: str
    request: str
    calls: list[Call] = field(default_factory=list)  # an argument is a value or a Text; others are free
    answer: Text | None = None


def call(tool: str, **arguments: Any) -> Call:
    return tool, arguments


def is_call(wanted: Call, made: Call) -> bool:
    return wanted[0] == made[0] and all(
        value.fits(made[1][name]) if isinstance(value, Text) else value == made[1][name]
        for name, value in wanted[1].items()
    )


def fault_of(case: Case, report: dict[str, Any], made: list[Call]) -> str | None:
    """Why the run is wrong, or None."""
    if report["status"] != "done":
        return f"the run {report['status']}: {(report['error'] or {}).get('message')}"
    left = list(made)
    for wanted in case.calls:
        match = next((each for each in left if is_call(wanted, each)), None)
        if match is None:
            return f"no call of {wanted[0]} was as wanted; it made {made}"
        left.remove(match)
    if left:
        return f"it also made {left}"
    if case.answer and not case.answer.fits(report["result"]):
        return f"it answered {report['result']!r}"
    return None
