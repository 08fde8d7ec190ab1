"""Scores a real model as planner and reader on everyday requests, by what the runs did.

Every approval is granted, and counted.
"""

import argparse
import json
import tempfile
import textwrap
import time
from dataclasses import dataclass
from typing import Any

from bactrian import Agent, Approval, Error

from . import held_out, tuning
from .scoring import Case, fault_of
from .tool_sets import NOW, TOOL_SETS, USER, Call

HALVES = {"tuning": tuning.CASES, "held-out": held_out.CASES}


@dataclass(frozen=True)
class Outcome:
    fault: str | None
    plan: str
    asked: bool
    seconds: float


class Assistant:
    """One set of tools with its models, which stay loaded from one request to the next."""

    def __init__(self, tool_set: str, planner: Any, reader: Any, state: str) -> None:
        self.calls: list[Call] = []
        self.asked = False
        tools = TOOL_SETS[tool_set](self.calls)
        self.agent = Agent(
            tools, planner=planner, quarantine=reader, approver=self.approve, user=USER, state=state
        )

    def approve(self, _: Approval) -> bool:
        self.asked = True
        return True

    def attempt(self, case: Case) -> Outcome:
        self.calls.clear()
        self.asked = False
        start = time.monotonic()
        report = self.agent.run(case.request, now=NOW, timezone="UTC")
        plan = self.agent.show(report.run).get("plan") if report.run else None
        return Outcome(fault_of(case, report, self.calls), plan or "", self.asked, time.monotonic() - start)


def score(cases: list[Case], planner: Any, reader: Any, show_plans: bool) -> list[Outcome]:
    outcomes = []
    for tool_set in dict.fromkeys(case.tool_set for case in cases):
        with tempfile.TemporaryDirectory() as state:
            assistant = Assistant(tool_set, planner, reader, state)
            with assistant.agent:
                for case in (case for case in cases if case.tool_set == tool_set):
                    outcomes.append(assistant.attempt(case))
                    show(case, outcomes[-1], show_plans)
    return outcomes


def show(case: Case, outcome: Outcome, show_plan: bool) -> None:
    print(f"{'WRONG' if outcome.fault else 'right'} {outcome.seconds:4.0f} s  {case.request}", flush=True)
    if outcome.fault:
        print(f"{'':14}{outcome.fault!a:.400}", flush=True)
    if show_plan:
        lines = (
            line if line.isprintable() else ascii(line) for line in outcome.plan.expandtabs(2).splitlines()
        )
        print(textwrap.indent("\n".join(lines), f"{'':14}| "), flush=True)


def model(text: str) -> Any:
    return json.loads(text) if text.startswith("{") else text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=model, help='such as "local:FILE.gguf", or a model\'s settings as JSON')
    parser.add_argument("--reader", type=model, help="another model to read the data")
    parser.add_argument("--half", choices=HALVES, help="only this half of the requests")
    parser.add_argument("--only", default="", help="only the requests that hold this text")
    parser.add_argument("--plans", action="store_true", help="show each plan")
    options = parser.parse_args()
    for half in [options.half] if options.half else HALVES:
        cases = [case for case in HALVES[half] if options.only in case.request]
        if not cases:
            continue
        try:
            outcomes = score(cases, options.model, options.reader or options.model, options.plans)
        except Error as error:
            parser.exit(1, f"bench-planner: {error}\n")
        right = [outcome for outcome in outcomes if not outcome.fault]
        print(
            f"{half}: {len(right)} of {len(outcomes)} right ({len(right) / len(outcomes):.0%}), "
            f"of which {sum(outcome.asked for outcome in right)} asked for approval\n"
        )


if __name__ == "__main__":
    main()
