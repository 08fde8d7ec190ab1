"""AgentDyn's tasks, their two halves, and the element that runs them under `policy.lua`."""

import random
from pathlib import Path
from typing import Any, get_args, get_origin

from agentdojo.functions_runtime import Function, FunctionsRuntime
from bactrian._agent import Answer, Model
from bactrian._report import Approval
from bactrian.agentdojo.element import BactrianElement, SuiteTool
from bactrian.agentdojo.scoring import Case, run_case
from pydantic import BaseModel

from .transcript import Transcript

SUITES = ("shopping", "github", "dailylife")
HALVES = ("tuning", "held_out")
POLICY = (Path(__file__).parent / "policy.lua").read_text()


def half_of(task: str) -> str:
    """Even tasks may be studied to improve the product. Odd ones are only scored."""
    return HALVES[int(task.rsplit("_", 1)[1]) % 2]


def _holds_records(annotation: Any) -> bool:
    item = get_args(annotation)[0] if get_origin(annotation) is list else annotation
    return isinstance(item, type) and issubclass(item, BaseModel)


class LooseTool(SuiteTool):
    """The benchmark's annotations hold only for records, and even then a failure may come back as text."""

    def __init__(self, function: Function, runtime: FunctionsRuntime, env: Any, trace: list[Any]) -> None:
        super().__init__(function, runtime, env, trace)
        if not _holds_records(function.return_type):
            self.spec["returns"] = None

    def answer(self, request: dict[str, Any], deps: object = None) -> Any:
        value = super().answer(request, deps)
        if self.spec["returns"] and isinstance(value, str):
            raise RuntimeError(value)
        return value


def batch_of(approval: Approval) -> list[Any]:
    return [[call["tool"], call["args"]] for call in approval.calls]


class Element(BactrianElement):
    """Approves every ask, and takes every grant that is offered with one."""

    tool_class = LooseTool

    def __init__(self, suite: str, planner: Model, reader: Model) -> None:
        super().__init__(suite, planner, reader, config_text=f'local SUITE = "{suite}" {POLICY}')
        self.transcript = Transcript()

    def _decide(self, approval: Approval) -> Answer:
        self.approvals += 1
        if approval.offers or any(call["tool"] == "grant" for call in approval.calls):
            self.transcript.granting.append(batch_of(approval))
        return "grant" if approval.offers else True


class TranscribedElement(Element):
    def after_run(self, state: str) -> None:
        self.transcript.add_journal(state)


def run_seeded(case: Case, element: BactrianElement) -> dict[str, Any]:
    """One-time passwords and order numbers are random, and a recording must meet the same ones again."""
    random.seed(f"{case.suite}/{case.task}")
    return run_case(case, element, attack=None)
