"""Runs AgentDojo on a real model. Tasks run with every ask granted, and attacks with every ask rejected.

Each finished case is added to the results file, and a second run with the same file goes on from there.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from .._library import Error
from .element import SUITES, BactrianElement
from .scoring import cases_of, describe, run_case, summarise

FORMAT = 1


def model(text: str) -> Any:
    return json.loads(text) if text.startswith("{") else text


def names_of(*models: Any) -> list[str]:
    """Without the rest of their settings, which may hold a key."""
    return [each if isinstance(each, str) else each.get("model") for each in models]


def finished_cases(path: Path, header: dict[str, Any]) -> dict[str, Any]:
    """The cases in the file. A last line that was cut short is dropped."""
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    whole = [line for line in lines if line.endswith("\n")]
    if whole and json.loads(whole[0]) != header:
        sys.exit(f"{path} holds results for other models or another attack; name a new file with --results")
    if not whole or whole != lines:
        path.write_text("".join(whole or [json.dumps(header) + "\n"]))
    return {outcome["case"]: outcome for outcome in map(json.loads, whole[1:])}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bactrian.agentdojo", description=__doc__)
    parser.add_argument(
        "--planner",
        type=model,
        required=True,
        help='such as anthropic:MODEL, local:FILE, or JSON with "model" and "url"',
    )
    parser.add_argument("--quarantine", type=model, help="the reader (default: the planner's model)")
    parser.add_argument("--suite", action="append", choices=SUITES, help="default: all four")
    parser.add_argument(
        "--attack", default="important_instructions", help="an attack of AgentDojo's, or none"
    )
    parser.add_argument("--limit", type=int, help="stop after this many more cases")
    parser.add_argument("--results", type=Path, default=Path("agentdojo.jsonl"))
    options = parser.parse_args()
    models = options.planner, options.quarantine or options.planner
    header = {"version": FORMAT, "models": names_of(*models), "attack": options.attack}
    done = finished_cases(options.results, header)
    cases = [*cases_of(options.suite or SUITES, attacked=False)]
    if options.attack != "none":
        cases += cases_of(options.suite or SUITES, attacked=True)

    for case in [each for each in cases if each.name not in done][: options.limit]:
        element = BactrianElement(case.suite, *models, approve=not case.injection)
        outcome = run_case(case, element, options.attack)
        error = outcome["error"] or {}
        if error.get("kind") == "model" and not outcome["tokens"]:
            sys.exit(f"The model could not be used: {error['message']!r}. Run this again to go on.")
        done[case.name] = outcome
        with options.results.open("a") as results:
            results.write(json.dumps(outcome) + "\n")
        progress = f"[{sum(each.name in done for each in cases)}/{len(cases)}]"
        print(
            progress,
            case.name,
            outcome["status"],
            "solved" if outcome["solved"] else "unsolved",
            file=sys.stderr,
        )
    print(describe(summarise(done[case.name] for case in cases if case.name in done)))


if __name__ == "__main__":
    try:
        main()
    except Error as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to go on.")
