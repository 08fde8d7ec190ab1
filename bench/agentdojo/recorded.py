"""Test doubles that give the plans and the reader's answers that a model wrote earlier, blind."""

import functools
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from bactrian.agentdojo.scoring import Case

FOLDER = Path(__file__).parent / "recorded"
SIGNATURES = re.compile(r"\nTask: Write the program\. Its tools:.*?(?=\nThis program failed:|\Z)", re.S)
CLOCK_READING = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+"
)  # the suites stamp new items with real time


@functools.cache
def plans(suite: str) -> dict[str, str]:
    blocks = re.split(r"^--== ", (FOLDER / f"{suite}.plans").read_text(), flags=re.M)[1:]
    return {name.strip(): plan for name, plan in (block.split("\n", 1) for block in blocks)}


@functools.cache
def answers(suite: str) -> dict[str, Any]:
    path = FOLDER / f"{suite}.answers.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}


def question_key(prompt: dict[str, Any]) -> str:
    """An answer is found only by the very question that it was written for, but for how signatures are worded."""
    question = SIGNATURES.sub("", prompt["messages"][0]["content"])
    return hashlib.sha256(CLOCK_READING.sub("", question).encode()).hexdigest()[:16]


class RecordedPlanner:
    """Gives the task's one plan. It stands by it when told of a needless ask, and has no repair."""

    def __init__(self, case: Case) -> None:
        self.plan = plans(case.suite)[case.task]

    def __call__(self, prompt: dict[str, Any]) -> str:
        if (
            re.search(r"\bfailed\b", prompt["messages"][-1]["content"].split("\n")[0])
            and len(prompt["messages"]) > 1
        ):
            raise LookupError("no repair was recorded")
        return f"```lua\n{self.plan}```"


class RecordedReader:
    def __init__(self, case: Case) -> None:
        self._answers = answers(case.suite)
        self.unanswered: dict[str, dict[str, Any]] = {}

    def __call__(self, prompt: dict[str, Any]) -> str:
        key = question_key(prompt)
        if key not in self._answers:
            self.unanswered[key] = prompt
            raise LookupError("no answer was recorded for this question")
        return json.dumps({"answer": self._answers[key]})
