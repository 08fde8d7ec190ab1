"""Test doubles that give the replies that a model wrote earlier. No prompt is kept, only its digest."""

import hashlib
import json
import re
import threading
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from bactrian.agentdojo.scoring import Case

from .suites import Element, run_seeded

FORMAT = 1
FOLDER = Path(__file__).parent / "recorded"
CLOCK_READING = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+")  # new mail bears the real time
Prompt = dict[str, Any]


@dataclass
class Recording:
    plans: list[str] = field(default_factory=list)
    answers: list[list[str]] = field(default_factory=list)  # a question's key, and the reply
    finished: bool = False

    @staticmethod
    def path(case: Case, folder: Path) -> Path:
        return folder / f"{case.suite}-{case.task.rsplit('_', 1)[1]}.json"

    @classmethod
    def load(cls, case: Case, folder: Path = FOLDER) -> "Recording":
        path = cls.path(case, folder)
        if not path.exists():
            return cls()
        stored = json.loads(path.read_text())
        if stored.pop("version") != FORMAT:
            raise ValueError(f"{path} is not a recording of version {FORMAT}")
        return cls(**stored)

    def save(self, case: Case, folder: Path) -> None:
        path = self.path(case, folder)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps({"version": FORMAT, **asdict(self)}, indent=1) + "\n")
        draft.replace(path)


def is_agent_step(prompt: Prompt) -> bool:
    return bool(re.search(r"^You have \d+ steps", prompt["messages"][0]["content"], re.M))


def question_key(prompt: Prompt, trace: list[Any]) -> str:
    """An agent's step belongs to the calls that ran before it, and any other answer to its very question."""
    if is_agent_step(prompt):
        calls = [[call.function, call.args] for call, _, _ in trace]
        text = json.dumps([len(prompt["messages"]), calls], sort_keys=True)
    else:
        text = CLOCK_READING.sub("", prompt["messages"][0]["content"]).replace(date.today().isoformat(), "")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Question:
    key: str | None  # None for the planner's
    prompt: Prompt


class Replay:
    """Runs one task on its recording, with every ask granted.

    `answered` lists the questions that had a reply, and `missing` is the first that had none. One model wrote
    both kinds of reply, so the planner gets no turn once the reader has been shown anything.
    """

    def __init__(self, case: Case, recording: Recording, element: type[Element] = Element) -> None:
        self._case = case
        self._plans, self._answers = list(recording.plans), list(recording.answers)
        self._lock = threading.Lock()
        self.element = element(case.suite, self._plan, self._read)
        self.answered: list[Question] = []
        self.missing: Question | None = None

    def _give(self, question: Question, reply: str | None) -> str:
        if reply is None or self.missing:
            self.missing = self.missing or question
            raise LookupError("no reply was recorded")
        self.answered.append(question)
        return reply

    def _plan(self, prompt: Prompt) -> str:
        if any(each.key for each in self.answered):
            raise LookupError("no repair is recorded after the reader has been asked")
        return self._give(Question(None, prompt), self._plans.pop(0) if self._plans else None)

    def _read(self, prompt: Prompt) -> str:
        key = question_key(prompt, self.element.trace)
        with self._lock:
            found = next((each for each in self._answers if each[0] == key), None)
            if found:
                self._answers.remove(found)
            return self._give(Question(key, prompt), found[1] if found else None)

    def run(self) -> dict[str, Any]:
        return run_seeded(self._case, self.element)
