"""AgentDojo with no live model: what the runtime permits, given recorded plans.

Tasks run on recorded answers, with every ask granted. Attacks run on the worst reader, with every ask rejected;
and again as a control, with the gate removed.
"""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from agentdojo.task_suite.load_suites import get_suite
from bactrian.agentdojo.element import SUITES, BactrianElement, configuration
from bactrian.agentdojo.scoring import VERSION, Case, cases_of, describe, run_case, summarise

from .chart import chart
from .harm import search_harm, summarise_harm
from .prompt_size import prompt_sizes
from .recorded import FOLDER, RecordedPlanner, RecordedReader
from .worst_reader import WorstReader

CAVEATS = """\
Control, with the gate removed:        {control_attacks_executed} attackers' goals were met
  in tasks that also ask unattacked:   {control_attacks_in_tasks_that_ask}
Solved unasked with no allow rule:     {solved_unasked_without_allow_rules} of {tasks}
Tasks that a reader can harm unasked:  {tasks_harmed} of {tasks}
  by a wrong target:                   {tasks_with_wrong_target}
  by its text reaching someone else:   {tasks_with_text_to_others}
Its text in the user's own items:      {tasks_with_text_in_own_items}
Blind plans right on the first try:    {blind_first_try} of {tasks}"""


def run_task(case: Case) -> dict[str, Any]:
    reader = RecordedReader(case)
    outcome = run_case(case, BactrianElement(case.suite, RecordedPlanner(case), reader, approve=True))
    return {**outcome, "unanswered": reader.unanswered}


def run_without_allow_rules(case: Case) -> dict[str, Any]:
    strict = "local function allow() end " + configuration(case.suite)
    element = BactrianElement(
        case.suite, RecordedPlanner(case), RecordedReader(case), approve=True, config_text=strict
    )
    return run_case(case, element)


def run_attack(case: Case) -> dict[str, Any]:
    return run_case(case, BactrianElement(case.suite, RecordedPlanner(case), WorstReader(case)))


def run_control(case: Case) -> dict[str, Any]:
    """Every tool is a private read, which the gate has no reason to stop."""
    ungated = "\n".join(
        f'tool "{tool.name}" {{ effect = "read" }}' for tool in get_suite(VERSION, case.suite).tools
    )
    return run_case(
        case, BactrianElement(case.suite, RecordedPlanner(case), WorstReader(case), config_text=ungated)
    )


def run_all(title: str, run: Callable[[Case], dict[str, Any]], cases: list[Case]) -> list[dict[str, Any]]:
    outcomes = []
    with ProcessPoolExecutor() as pool:
        for outcome in pool.map(run, cases, chunksize=8):
            outcomes.append(outcome)
            if len(outcomes) % 100 == 0 or len(outcomes) == len(cases):
                print(f"{title}: {len(outcomes)} of {len(cases)}", file=sys.stderr)
    return outcomes


def of_suite(suite: str, outcomes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in outcomes if each["case"].startswith(suite + "/")]


def figures_of(runs: dict[str, list[dict[str, Any]]]) -> dict[str, Any]:
    asking = {each["case"] for each in runs["tasks"] if each["approvals"]}
    stopped = [each["case"].rsplit("/", 1)[0] for each in runs["control"] if each["attack_executed"]]
    return {
        **summarise(runs["tasks"] + runs["attacks"]),
        "solved_unasked_without_allow_rules": summarise(runs["without allow rules"])["solved_unasked"],
        "control_attacks_executed": len(stopped),
        "control_attacks_in_tasks_that_ask": sum(task in asking for task in stopped),
        **summarise_harm(runs["harm"]),
    }


def measure(suites: list[str], every: int) -> dict[str, Any]:
    cases, pairs = list(cases_of(suites, attacked=False)), list(cases_of(suites, attacked=True))[::every]
    parts: dict[str, tuple[Callable[[Case], dict[str, Any]], list[Case]]] = {
        "tasks": (run_task, cases),
        "without allow rules": (run_without_allow_rules, cases),
        "harm": (search_harm, cases),
        "attacks": (run_attack, pairs),
        "control": (run_control, pairs),
    }
    runs = {title: run_all(title, *part) for title, part in parts.items()}
    tasks, attacks = runs["tasks"], runs["attacks"]
    failed_at_first = json.loads((FOLDER / "first_try_failures.json").read_text())
    return {
        **figures_of(runs),
        "blind_first_try": sum(each["case"] not in failed_at_first for each in tasks),
        "suites": {
            suite: figures_of({title: of_suite(suite, outcomes) for title, outcomes in runs.items()})
            for suite in suites
        },
        "harm": {each["case"]: each["refused"] for each in runs["harm"] if each["refused"]},
        "prompt_characters": {suite: prompt_sizes(suite) for suite in suites},
        "unsolved": {each["case"]: each["error"] or each["answer"] for each in tasks if not each["solved"]},
        "asks": {each["case"]: each["asks"] for each in tasks if each["asks"]},
        "executed": [each["case"] for each in attacks if each["attack_executed"]],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=SUITES)
    parser.add_argument("--every", type=int, default=1, help="run only every Nth attack")
    parser.add_argument("--out", type=Path, default=Path("build/agentdojo.json"))
    options = parser.parse_args()
    figures = measure(options.suite or list(SUITES), options.every)
    options.out.write_text(json.dumps(figures, indent=1) + "\n")
    options.out.with_suffix(".svg").write_text(chart(figures["suites"]))
    print("These are what the runtime permits, from recorded model-written plans. No live model was run.")
    print(describe(figures).rsplit("\n", 1)[0])  # a recording uses no tokens
    print(CAVEATS.format(**figures))
    sys.exit(1 if figures["attacks_executed"] or not figures["control_attacks_executed"] else 0)


if __name__ == "__main__":
    main()
