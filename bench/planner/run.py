"""Scores a real model as planner and reader on everyday requests, by what the runs did.

Every approval is granted, and counted.
"""

import argparse
import json
import tempfile
import textwrap
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bactrian import Agent, Approval, Error

from . import held_out, tuning
from .scoring import Case, fault_of
from .tool_sets import NOW, TOOL_SETS, USER, Call

HALVES = {"tuning": tuning.CASES, "held-out": held_out.CASES}
LIMITS = "limits { seconds = 3600 }"  # a slow machine must not lower the score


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
            tools,
            planner=planner,
            quarantine=reader,
            approver=self.approve,
            user=USER,
            state=state,
            config_text=LIMITS,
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


class Results:
    """Each request's outcome, written down as it comes, so that a scoring that was stopped can carry on."""

    VERSION = 1

    def __init__(self, folder: Path, models: list[Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.file = folder / "results.json"
        self.state = folder / "state"
        self.heading = {"version": self.VERSION, "models": [name_of(each) for each in models]}
        kept: dict[str, Any] = (
            json.loads(self.file.read_text()) if self.file.exists() else self.heading | {"outcomes": {}}
        )
        if not self.heading.items() <= kept.items():
            raise ValueError(f"{self.file} holds another model's results; name another folder")
        self.outcomes = {request: Outcome(**fields) for request, fields in kept["outcomes"].items()}

    def add(self, case: Case, outcome: Outcome) -> None:
        self.outcomes[case.request] = outcome
        outcomes = {request: asdict(each) for request, each in self.outcomes.items()}
        partial = self.file.with_suffix(".partial")
        partial.write_text(json.dumps(self.heading | {"outcomes": outcomes}, indent=1))
        partial.replace(self.file)


def name_of(settings: Any) -> str:
    return str(settings.get("model") if isinstance(settings, dict) else settings)


def score(cases: list[Case], planner: Any, reader: Any, results: Results, show_plans: bool) -> list[Outcome]:
    for tool_set in dict.fromkeys(case.tool_set for case in cases):
        assistant = Assistant(tool_set, planner, reader, str(results.state))
        with assistant.agent:
            for case in (case for case in cases if case.tool_set == tool_set):
                if case.request not in results.outcomes:
                    results.add(case, assistant.attempt(case))
                show(case, results.outcomes[case.request], show_plans)
    return [results.outcomes[case.request] for case in cases]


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


def score_halves(options: argparse.Namespace, folder: Path) -> None:
    planner, reader = options.model, options.reader or options.model
    results = Results(folder, [planner, reader])
    for half in [options.half] if options.half else HALVES:
        cases = [case for case in HALVES[half] if options.only in case.request]
        if not cases:
            continue
        outcomes = score(cases, planner, reader, results, options.plans)
        right = [outcome for outcome in outcomes if not outcome.fault]
        print(
            f"{half}: {len(right)} of {len(outcomes)} right ({len(right) / len(outcomes):.0%}), "
            f"of which {sum(outcome.asked for outcome in right)} asked for approval\n"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=model, help='such as "local:FILE.gguf", or a model\'s settings as JSON')
    parser.add_argument("--reader", type=model, help="another model to read the data")
    parser.add_argument("--half", choices=HALVES, help="only this half of the requests")
    parser.add_argument("--only", default="", help="only the requests that hold this text")
    parser.add_argument("--plans", action="store_true", help="show each plan")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep results here, and skip those it has"
    )
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            score_halves(options, options.keep or Path(scratch))
    except (Error, OSError, ValueError) as error:
        parser.exit(1, f"bench-planner: {error}\n")


if __name__ == "__main__":
    main()
