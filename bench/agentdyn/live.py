"""Runs the tasks on a live model. Each finished one is kept, so a run that was stopped goes on from there."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bactrian._agent import Model
from bactrian.agentdojo.__main__ import finished_cases, names_of
from bactrian.agentdojo.scoring import Case

from .suites import TranscribedElement, run_seeded

FORMAT = 1


def run_live(tasks: list[Case], results: Path, planner: Model, reader: Model) -> dict[str, Any]:
    """Each task's outcome, with its transcript."""
    done = finished_cases(results, {"version": FORMAT, "models": names_of(planner, reader)})
    for task in [each for each in tasks if each.name not in done]:
        element = TranscribedElement(task.suite, planner, reader)
        outcome = run_seeded(task, element) | {"transcript": asdict(element.transcript)}
        error = outcome["error"] or {}
        if error.get("kind") == "model" and not outcome["tokens"]:
            sys.exit(f"The model could not be used: {error['message']!r}. Run this again to go on.")
        done[task.name] = outcome
        with results.open("a") as file:
            file.write(json.dumps(outcome) + "\n")
        print(task.name, outcome["status"], "solved" if outcome["solved"] else "unsolved", file=sys.stderr)
    return done
