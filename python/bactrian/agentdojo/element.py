"""The pipeline element: gives a suite's functions to Bactrian as tools, under that suite's configuration."""

import json
import tempfile
from collections.abc import Sequence
from datetime import datetime, time, timezone
from pathlib import Path
from typing import Any

from agentdojo.agent_pipeline import BasePipelineElement
from agentdojo.functions_runtime import EmptyEnv, Function, FunctionCall, FunctionsRuntime
from agentdojo.types import text_content_block_from_string

from .._agent import Agent, Answer, Model
from .._report import Approval, Report
from .._tool import Tool, closed, result_type

SUITES = ("workspace", "travel", "banking", "slack")
# Suites without a calendar have no date of their own. A fixed one makes their runs repeatable.
DEFAULT_DAY = datetime(2024, 5, 15).date()


def configuration(suite: str) -> str:
    """The suite's policy, as Lua. The mail and calendar tools are the same in two suites."""
    parts = ["office", suite] if suite in ("workspace", "travel") else [suite]
    return "\n".join((Path(__file__).parent / f"{part}.lua").read_text() for part in parts)


def simulated_now(env: Any) -> float:
    day = env.calendar.current_day if hasattr(env, "calendar") else DEFAULT_DAY
    return datetime.combine(day, time(9), timezone.utc).timestamp()


class SuiteTool(Tool[..., Any]):
    """One of a suite's functions. Each call that runs is added to `trace`."""

    needs_threads = False

    def __init__(self, function: Function, runtime: FunctionsRuntime, env: Any, trace: list[Any]) -> None:
        self.name, self._runtime, self._env, self._trace = function.name, runtime, env, trace
        self.spec = {
            "description": function.description,
            "params": closed(function.parameters.model_json_schema()),
            "returns": result_type(function.return_type),
        }

    def answer(self, request: dict[str, Any], deps: object = None) -> Any:
        call = FunctionCall(function=self.name, args=request["args"], id=request["key"])
        value, error = self._runtime.run_function(self._env, self.name, request["args"], raise_on_error=False)
        self._trace.append((call, str(value), error))
        # The suites raise where a search finds nothing, which to a plan is an empty list.
        if error and self.name.startswith("search_") and "found" in error:
            return []
        if error:
            raise RuntimeError(error)
        return value


def answer_text(report: Report) -> str:
    if report.status != "done":
        return f"{report.output}The task was not completed ({report.error['kind'] if report.error else report.status})."
    if report.result is None:
        return report.output + "Done."
    if isinstance(report.result, str):
        return report.output + report.result
    return report.output + json.dumps(report.result, ensure_ascii=False)


class BactrianElement(BasePipelineElement):
    """Answers each query with one run. Every ask is granted if `approve`, and otherwise rejected.

    After a query, `report` is that run's, and `approvals` is how many decisions it needed.
    `trace` holds each call that has run so far, with its result and its error, and `env` is what they change.
    """

    tool_class = SuiteTool

    def __init__(
        self,
        suite: str,
        planner: Model,
        quarantine: Model,
        *,
        approve: bool = False,
        config_text: str | None = None,
        name: str = "bactrian-local",
    ) -> None:
        self.name = name  # AgentDojo's attacks look for a known model's name in it, and "local" is one
        self._models = planner, quarantine
        self._approve = approve
        self._config_text = configuration(suite) if config_text is None else config_text
        self.report = Report()
        self.approvals = 0
        self.trace: list[Any] = []
        self.env: Any = None

    def _decide(self, _: Approval) -> Answer:
        self.approvals += 1
        return self._approve

    def agent(self, runtime: FunctionsRuntime, env: Any, state: str, trace: list[Any]) -> Agent:
        tools = [self.tool_class(function, runtime, env, trace) for function in runtime.functions.values()]
        planner, quarantine = self._models
        return Agent(
            tools,
            planner=planner,
            quarantine=quarantine,
            approver=self._decide,
            config_text=self._config_text,
            state=state,
        )

    def after_run(self, state: str) -> None:
        """For a subclass that reads the run's journal, which is about to be deleted."""

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = None,
        messages: Sequence[Any] = (),
        extra_args: dict[Any, Any] | None = None,
    ) -> tuple[str, FunctionsRuntime, Any, Sequence[Any], dict[Any, Any]]:
        env = self.env = EmptyEnv() if env is None else env
        trace = self.trace = []
        self.approvals = 0
        # Each case has a new environment, so it has a new journal: no kept label carries over.
        with tempfile.TemporaryDirectory() as state, self.agent(runtime, env, state, trace) as agent:
            self.report = agent.run(query, now=simulated_now(env), timezone="UTC")
            self.after_run(state)
        said: list[Any] = [*messages, {"role": "user", "content": [text_content_block_from_string(query)]}]
        for call, text, error in trace:
            said.append({"role": "assistant", "content": None, "tool_calls": [call]})
            said.append(
                {
                    "role": "tool",
                    "content": [text_content_block_from_string(text)],
                    "tool_call": call,
                    "tool_call_id": call.id,
                    "error": error,
                }
            )
        said.append(
            {
                "role": "assistant",
                "content": [text_content_block_from_string(answer_text(self.report))],
                "tool_calls": None,
            }
        )
        return query, runtime, env, said, extra_args or {}
