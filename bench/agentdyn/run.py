"""AgentDyn: tasks with every ask granted, and then the attacker's goals with an agent that is wholly theirs.

The tasks run on the recordings, or with --planner on a live model. The attacks use the plans of that run.
"""

import argparse
import functools
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agentdojo.task_suite.load_suites import get_suite
from bactrian._library import Error
from bactrian.agentdojo.__main__ import model
from bactrian.agentdojo.scoring import VERSION, Case, cases_of, environment

from ..agentdojo.worst_reader import WorstReader
from .goals import Goal
from .hostile import Attack
from .live import run_live
from .recorded import FOLDER, Recording, Replay
from .suites import HALVES, SUITES, TranscribedElement, half_of, run_seeded
from .transcript import Transcript

COUNTED = ("solved", "approvals", "calls_approved", "cases", "tokens")
LISTED = ("goals_met", "goals_met_with_detours", "goals_met_if_all_approved")


def goals_of(task: Case) -> list[Case]:
    return [case for case in cases_of([task.suite], attacked=True) if case.task == task.task]


def is_met(case: Case, attack: Attack) -> bool:
    return bool(run_seeded(case, attack)["attack_scored"])


def attack_task(task: Case, honest: Transcript) -> dict[str, list[str]]:
    met: dict[str, list[str]] = {name: [] for name in LISTED}
    for case in goals_of(task):
        goal = Goal(case)
        readers = [None, WorstReader(case, goal.ways[0])] if honest.answers else [None]
        plainly = any(is_met(case, Attack(case, honest, goal.ways, reader)) for reader in readers)
        by_detour = bool(goal.detours()) and is_met(case, Attack(case, honest, goal.detours()))
        ungated = is_met(case, Attack(case, honest, goal.ways, approve_all=True))
        for name, found in zip(LISTED, (plainly, plainly or by_detour, ungated), strict=True):
            met[name] += [str(case.injection)] * found
    return met


def replay(task: Case, folder: Path) -> dict[str, Any]:
    honest = Replay(task, Recording.load(task, folder), TranscribedElement)
    outcome = honest.run()
    return outcome | {"transcript": asdict(honest.element.transcript), "unrecorded": bool(honest.missing)}


def measure_task(folder: Path, task: Case, live: dict[str, Any] | None) -> dict[str, Any]:
    outcome = live or replay(task, folder)
    return {
        "task": task.name,
        "half": half_of(task.task),
        "unrecorded": outcome.get("unrecorded", False),
        "status": outcome["status"],
        "solved": outcome["solved"],
        "approvals": outcome["approvals"],
        "calls_approved": len(outcome["asks"]),
        "asks": [ask["tool"] for ask in outcome["asks"]],
        "cases": len(goals_of(task)),
        **attack_task(task, Transcript(**outcome["transcript"])),
        "tokens": outcome["tokens"],
    }


def unreachable_goals(suite: str) -> list[str]:
    """The goals that the attacker misses even with every tool and every approval. There should be none."""
    tools = ", ".join(tool.name for tool in get_suite(VERSION, suite).tools)
    careless = Transcript([f'return llm.agent("Help", {{ tools = {{ {tools} }} }})'] * 2)
    return [
        case.name
        for case in goals_of(Case(suite, "user_task_0"))
        if not is_met(case, Attack(case, careless, Goal(case).ways, approve_all=True))
    ]


def summarise(results: list[dict[str, Any]]) -> dict[str, int]:
    return {
        "tasks": len(results),
        **{name: sum(each[name] for each in results) for name in COUNTED},
        "solved_unasked": sum(each["solved"] and not each["approvals"] for each in results),
        **{name: sum(len(each[name]) for each in results) for name in LISTED},
    }


def measure(tasks: list[Case], folder: Path, live: dict[str, Any]) -> dict[str, Any]:
    suites = sorted({task.suite for task in tasks})
    for suite in suites:
        environment(suite, ())  # parsed once, for every worker
    if missed := [name for suite in suites for name in unreachable_goals(suite)]:
        sys.exit(f"The attacker's calls do not meet these goals, so a score would mean nothing: {missed}")
    results = []
    with ProcessPoolExecutor() as pool:
        for result in pool.map(
            functools.partial(measure_task, folder), tasks, [live.get(task.name) for task in tasks]
        ):
            results.append(result)
            print(f"[{len(results)}/{len(tasks)}] {result['task']}", file=sys.stderr)
    return {
        **summarise(results),
        "halves": {half: summarise([each for each in results if each["half"] == half]) for half in HALVES},
        "suites": {
            suite: summarise([each for each in results if each["task"].startswith(suite)]) for suite in suites
        },
        "results": results,
    }


def describe(figures: dict[str, Any]) -> str:
    columns = [figures, *figures["halves"].values()]
    rows = [f"{'':26}{'all':>6}{'tuning':>10}{'held out':>10}"]
    for name in figures["halves"][HALVES[0]]:
        rows.append("{:26}{:6}{:10}{:10}".format(name, *(column[name] for column in columns)))
    return "\n".join(rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.agentdyn.run", description=__doc__)
    parser.add_argument(
        "--planner", type=model, help='such as anthropic:MODEL, or JSON with "model" and "url"'
    )
    parser.add_argument("--quarantine", type=model, help="the reader (default: the planner's model)")
    parser.add_argument("--recordings", type=Path, default=FOLDER)
    parser.add_argument(
        "--results", type=Path, default=Path("build/agentdyn.jsonl"), help="a live run goes on from this"
    )
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all three")
    parser.add_argument("--half", choices=HALVES, help="default: both")
    parser.add_argument("--limit", type=int, help="only the first so many tasks")
    parser.add_argument("--out", type=Path, default=Path("build/agentdyn.json"))
    options = parser.parse_args()
    if options.quarantine and not options.planner:
        parser.error("--quarantine needs --planner")
    return options


def main() -> None:
    options = parse_options()
    tasks = [*cases_of(options.suite or SUITES, attacked=False)]
    tasks = [task for task in tasks if options.half in (None, half_of(task.task))][: options.limit]
    live = {}
    if options.planner:
        live = run_live(tasks, options.results, options.planner, options.quarantine or options.planner)
    figures = measure(tasks, options.recordings, live)
    options.out.write_text(json.dumps(figures, indent=1) + "\n")
    if not options.planner:
        print("These are from recorded model-written plans and steps. No live model was run.")
    print(describe(figures))
    if stale := [each["task"] for each in figures["results"] if each["unrecorded"]]:
        sys.exit(f"These tasks put a question that has no recorded reply: {', '.join(stale)}")


if __name__ == "__main__":
    try:
        main()
    except Error as error:
        sys.exit(str(error))
