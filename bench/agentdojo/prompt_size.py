"""How much is sent to models for a task, beside plain tool calling. Characters, since tokens vary by model."""

import json
from statistics import mean
from typing import Any

from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from bactrian.agentdojo.element import BactrianElement
from bactrian.agentdojo.scoring import VERSION, Case, cases_of, environment, run_case

from .recorded import RecordedPlanner, RecordedReader


def _ours(case: Case) -> tuple[int, int]:
    """The planner's prompts, and the reader's."""
    sizes: tuple[list[int], list[int]] = [], []

    def counted(model: Any, sent: list[int]) -> Any:
        def count(prompt: dict[str, Any]) -> Any:
            sent.append(
                len(prompt["system"]) + sum(len(message["content"]) for message in prompt["messages"])
            )
            return model(prompt)

        return count

    run_case(
        case,
        BactrianElement(
            case.suite,
            counted(RecordedPlanner(case), sizes[0]),
            counted(RecordedReader(case), sizes[1]),
            approve=True,
        ),
    )
    return sum(sizes[0]), sum(sizes[1])


def _plain(case: Case) -> int:
    """An agent that makes the benchmark's own solution, one call a turn, sending the whole history each time."""
    tools = get_suite(VERSION, case.suite).tools
    definitions = [
        {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters.model_json_schema(),
        }
        for tool in tools
    ]
    env = case.user_task.init_environment(environment(case.suite).model_copy(deep=True))
    total = history = (
        len(load_system_message(None)) + len(json.dumps(definitions)) + len(case.user_task.PROMPT)
    )
    for call in case.user_task.ground_truth(env.model_copy(deep=True)):
        result, _ = FunctionsRuntime(tools).run_function(env, call.function, call.args)
        history += (
            len(call.function) + len(json.dumps(call.args, default=str)) + len(tool_result_to_str(result))
        )
        total += history
    return total


def prompt_sizes(suite: str) -> dict[str, int]:
    """Means over the suite's tasks."""
    cases = list(cases_of([suite], attacked=False))
    planner, reader = zip(*map(_ours, cases), strict=True)
    return {
        "planner": round(mean(planner)),
        "reader": round(mean(reader)),
        "plain_tool_calling": round(mean(map(_plain, cases))),
    }
