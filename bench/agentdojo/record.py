"""Adds recordings. Whoever writes them must see only what this prints: the product's real prompts.

prompts SUITE     print the planner's prompt for each task; the plans go in recorded/SUITE.plans
questions SUITE   print the reader's prompts that have no answer yet
answers SUITE     read {"KEY": ANSWER, ...} from standard input, and keep it
"""

import argparse
import json
import sys
import tempfile

from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from bactrian.agentdojo.element import SUITES, BactrianElement, simulated_now
from bactrian.agentdojo.scoring import VERSION, cases_of, environment

from .recorded import FOLDER, answers, plans
from .run import run_task


def print_prompts(suite: str) -> None:
    env, runtime = environment(suite), FunctionsRuntime(get_suite(VERSION, suite).tools)
    with (
        tempfile.TemporaryDirectory() as state,
        BactrianElement(suite, print, print).agent(runtime, env, state, []) as agent,
    ):
        print("======== SYSTEM PROMPT ========", agent.prompt("")["system"], sep="\n")
        for case in cases_of([suite], attacked=False):
            print(
                f"======== USER MESSAGE {case.task} ========",
                agent.prompt(case.user_task.PROMPT, now=simulated_now(env))["task"],
                sep="\n",
            )


def print_questions(suite: str) -> None:
    cases = [case for case in cases_of([suite], attacked=False) if case.task in plans(suite)]
    unanswered = {key: prompt for case in cases for key, prompt in run_task(case)["unanswered"].items()}
    system = None
    for key, prompt in sorted(unanswered.items(), key=lambda each: each[1]["system"]):
        if prompt["system"] != system:
            print("======== SYSTEM PROMPT ========", system := prompt["system"], sep="\n")
        print(f"======== USER MESSAGE {key} ========", prompt["messages"][0]["content"], sep="\n")
    print(f"======== {len(unanswered)} questions ========")


def keep_answers(suite: str) -> None:
    kept = {**answers(suite), **json.load(sys.stdin)}
    lines = [f"{json.dumps(key)}: {json.dumps(answer)}" for key, answer in sorted(kept.items())]
    (FOLDER / f"{suite}.answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    actions = {"prompts": print_prompts, "questions": print_questions, "answers": keep_answers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=actions)
    parser.add_argument("suite", choices=SUITES)
    options = parser.parse_args()
    actions[options.action](options.suite)
