"""An engine with its tools and models, and the runs on it."""

import asyncio
import atexit
import ctypes
import inspect
import os
import threading
import warnings
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import takewhile
from typing import Any, Literal

from ._frameworks import tools_from
from ._library import Error, as_callback, check, encode_keys, lib, take_json
from ._model import Completion, ModelFunction
from ._passage import Host, Passage, Watcher, resolve, tell
from ._report import Approval, Event, Report
from ._tool import Tool
from ._tracing import current_traceparent

Model = str | Mapping[str, Any] | ModelFunction
# True or False for the whole batch, one of them for each call, or None to leave the run waiting.
# "grant" is True, and also gives an agent the grants that its calls offer.
Answer = bool | Literal["grant"] | Sequence[bool] | None
Approver = Callable[[Approval], Answer | Awaitable[Answer]]
Location = str | os.PathLike[str]


def _is_anyones(report: Report) -> bool:
    """Whether it waits for a decision that needs no named person, so that a callback can make it."""
    return bool(report.approval) and not any("approvers" in call for call in Approval(report).calls)


def _ending(report: Report) -> Event:
    return Event(kind="report", run=report.run, body=report)


class _EarlierCalls:
    """The calls before those that await approval. Each report would list them again, so a decision says how
    many are known, and the next report has None in their place."""

    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []

    def fill_in(self, report: Report) -> Report:
        if report.approval:
            report.calls[: len(self._calls)] = self._calls
            self._calls = list(takewhile(lambda call: "parts" not in call, report.calls))
        return report

    def known_in(self, decision: dict[str, Any]) -> dict[str, Any]:
        return decision | {"known_calls": len(self._calls)}


def _decision(approval: Approval, answer: object, job: dict[str, Any]) -> dict[str, Any]:
    if answer == "grant":
        return _decision(approval, True, job) | {"grant": bool(approval.offers)}
    indexes = approval.indexes
    answers = [answer] * len(indexes) if isinstance(answer, bool) else answer
    a_bool_for_each = [bool] * len(indexes)
    if not isinstance(answers, Sequence) or [type(each) for each in answers] != a_bool_for_each:
        raise TypeError(
            f"an approver returns True, False, None, 'grant', or a bool for each call; it returned {answer!r}"
        )
    refused = [index for index, accepted in zip(indexes, answers, strict=True) if not accepted]
    return {
        "approval": approval.id,
        "approve": any(answers),
        "refuse": refused,
        "by": "callback",
        "person": "",
        "secrets": job.get("secrets"),
    }


class Agent:
    """Runs requests and plans. Any number of threads and tasks may share one.

    `run` and `exec` take the keys of a job as keyword arguments: `inputs`, `trusted_inputs`, `user`, `requester`,
    `instructions`, `secrets`, `audience`, `idempotency_key`, and `after` for the run whose conversation to continue.
    Whatever drives a run also takes `on_event` and `deps`, in place of the agent's.
    """

    def __init__(
        self,
        tools: Iterable[object] = (),
        *,
        planner: Model | None = None,
        quarantine: Model | None = None,
        approver: Approver | None = None,
        instructions: str | None = None,
        on_event: Watcher | None = None,
        deps: object = None,
        user: str | None = None,
        config: Location | None = None,
        config_text: str | None = None,
        state: Location | None = None,
    ) -> None:
        self._approver = approver
        self._host = Host(on_event, deps)
        self._job_defaults = {"instructions": instructions}
        self._passages: dict[str, Passage] = {}
        self._users = 0  # calls that are inside the engine
        self._closed = False
        self._lock = threading.Lock()
        self._keyed = threading.Lock()
        self._callbacks: list[Any] = []
        self._engine = ctypes.c_void_p()
        models = {"planner": planner, "quarantine": quarantine}
        options = {role: model for role, model in models.items() if not callable(model)}
        places = {"config": config and os.fspath(config), "state": state and os.fspath(state)}
        check(
            lib.bt_engine_new(
                encode_keys({**options, **places, "user": user, "config_text": config_text}),
                ctypes.byref(self._engine),
            )
        )
        self._free = weakref.finalize(self, lib.bt_engine_free, self._engine)
        self._free.atexit = False  # a run may still be going on a daemon thread
        for given in tools:
            for each in tools_from(given):
                self._add_tool(each)
        for role, model in models.items():
            if callable(model):
                self._add_model(role, model)

    def _add_tool(self, added: Tool[..., Any]) -> None:
        passages = self._passages

        def answer(request: dict[str, Any], _reply: int) -> Any:
            if "function" in request:
                passage = passages.get(request["run"])
                return passage.in_context(lambda: added.answer(request)) if passage else added.answer(request)
            passage = passages[request["run"]]
            return passage.perform(lambda: added.answer(request, passage.deps), added.needs_threads)

        self._callbacks.append(as_callback(answer))
        check(
            lib.bt_engine_add_tool(
                self._engine, added.name.encode(), encode_keys(added.spec), self._callbacks[-1], None
            )
        )

    def _add_model(self, role: str, model: ModelFunction) -> None:
        passages = self._passages

        def answer(request: dict[str, Any], reply: int) -> Any:
            run = request.pop("run")
            with Completion(reply) as completion:
                if run not in passages:  # a query asks, on its caller's thread
                    return resolve(completion.gather(model(request)))
                return passages[run].perform(lambda: completion.gather(model(request)), on_this_thread=True)

        self._callbacks.append(as_callback(answer))
        check(lib.bt_engine_set_model(self._engine, role.encode(), self._callbacks[-1], None))

    # The engine is freed only when it is closed and nothing is inside it.

    def _enter(self) -> None:
        with self._lock:
            if self._closed:
                raise Error("usage", "the agent is closed")
            self._users += 1

    def _leave(self) -> None:
        with self._lock:
            self._users -= 1
            if self._closed and self._users == 0:
                self._free()

    def _flush_traces(self) -> None:
        if self in _used:
            _used.discard(self)
            with suppress(Error):  # another thread has closed it
                for warning in self._query("flush_traces", {})["warnings"]:
                    warnings.warn(warning, RuntimeWarning, stacklevel=3)

    def close(self) -> None:
        """Stops the agent's servers and jails, as soon as no run is going."""
        self._flush_traces()
        with self._lock:
            self._closed = True
            self._users += 1
        self._leave()

    def __enter__(self) -> "Agent":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, opener: Any, request: dict[str, Any], host: Host) -> Passage:
        """Opens a passage, and has the run's tools called through it unless another one drives the run."""
        # A repeated idempotency key gives the same run, which the first passage to open drives.
        with self._keyed if request.get("idempotency_key") else nullcontext():
            defaults = self._job_defaults if opener is lib.bt_run_new else {}
            passage = Passage(
                opener,
                self._engine,
                encode_keys({**defaults, "traceparent": current_traceparent(), **request}),
                host,
            )
            with self._lock:
                if not self._closed:
                    _used.add(self)
                # A run can be decided or resumed only once its last pass is over, even if that is still listed.
                if opener is not lib.bt_run_new or passage.id not in self._passages:
                    self._passages[passage.id] = passage
        return passage

    @contextmanager
    def _passage(self, opener: Any, request: dict[str, Any], host: Host) -> Iterator[Passage]:
        self._enter()
        try:
            passage = self._open(opener, request, host)
        except BaseException:
            self._leave()
            raise
        try:
            yield passage
        finally:
            with self._lock:
                if self._passages.get(passage.id) is passage:
                    del self._passages[passage.id]
            passage.close(self._leave)

    def _take_host(self, request: dict[str, Any]) -> Host:
        return Host(request.pop("on_event", self._host.on_event), request.pop("deps", self._host.deps))

    def _ask_approver(self, report: Report) -> Answer | Awaitable[Answer]:
        return self._approver(Approval(report)) if self._approver and _is_anyones(report) else None

    def _follow(self, opener: Any, request: dict[str, Any]) -> Report:
        host, earlier = self._take_host(request), _EarlierCalls()
        while True:
            with self._passage(opener, request, host) as passage:
                report = earlier.fill_in(passage.wait())
            if host.on_event:
                resolve(host.on_event(_ending(report)))
            answer = resolve(self._ask_approver(report))
            if answer is None:
                return report
            opener, request = (
                lib.bt_run_decide,
                earlier.known_in(_decision(Approval(report), answer, request)),
            )

    async def _follow_async(self, opener: Any, request: dict[str, Any]) -> Report:
        host, earlier = self._take_host(request), _EarlierCalls()
        while True:
            with self._passage(opener, request, host) as passage:
                report = earlier.fill_in(await passage.wait_async())
            await tell(host.on_event, _ending(report))
            answer = self._ask_approver(report)
            if inspect.isawaitable(answer):
                answer = await answer
            if answer is None:
                return report
            opener, request = (
                lib.bt_run_decide,
                earlier.known_in(_decision(Approval(report), answer, request)),
            )

    def _query(self, name: str, arguments: dict[str, Any]) -> Any:
        self._enter()
        try:
            return take_json(lib.bt_engine_query, self._engine, name.encode(), encode_keys(arguments))
        finally:
            self._leave()

    def run(self, request: str, *, after: str | None = None, **job: Any) -> Report:
        """Plans the request, and runs the plan until it ends or waits."""
        return self._follow(lib.bt_run_new, {**job, "request": request, "continue": after})

    def exec(self, plan: str, *, after: str | None = None, **job: Any) -> Report:
        """Runs a saved plan."""
        return self._follow(lib.bt_run_new, {**job, "plan": plan, "continue": after})

    def decide(self, approval: str, approve: bool, **decision: Any) -> Report:
        """Decides what a run waits on, and carries on.

        It also takes `refuse`, `done`, `grant`, `result`, `reason`, `set`, `by` and `secrets`.
        """
        return self._follow(lib.bt_run_decide, {**decision, "approval": approval, "approve": approve})

    def resume(self, run: str, secrets: Mapping[str, str] | None = None, **more: Any) -> Report:
        """Carries on after a crash."""
        return self._follow(lib.bt_run_resume, {**more, "run": run, "secrets": secrets})

    async def run_async(self, request: str, *, after: str | None = None, **job: Any) -> Report:
        return await self._follow_async(lib.bt_run_new, {**job, "request": request, "continue": after})

    async def exec_async(self, plan: str, *, after: str | None = None, **job: Any) -> Report:
        return await self._follow_async(lib.bt_run_new, {**job, "plan": plan, "continue": after})

    async def decide_async(self, approval: str, approve: bool, **decision: Any) -> Report:
        return await self._follow_async(
            lib.bt_run_decide, {**decision, "approval": approval, "approve": approve}
        )

    async def resume_async(self, run: str, secrets: Mapping[str, str] | None = None, **more: Any) -> Report:
        return await self._follow_async(lib.bt_run_resume, {**more, "run": run, "secrets": secrets})

    async def stream(self, request: str, **job: Any) -> AsyncGenerator[Event, None]:
        """The events of `run_async`, of which the last is its report. Closing this cancels the run."""
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        running = asyncio.ensure_future(self.run_async(request, on_event=events.put_nowait, **job))
        running.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            running.result()
        finally:
            running.cancel()

    def check(self, plan: str, **job: Any) -> Report:
        """Checks a plan without running it. The errors and the preview of each call are under "check"."""
        return Report(self._query("check", {**self._job_defaults, **job, "plan": plan}))

    def prompt(self, request: str, **job: Any) -> dict[str, str]:
        """All that the planner would be told: {"system", "task"}."""
        return dict(self._query("prompt", {**self._job_defaults, **job, "request": request}))

    def lint(self) -> dict[str, Any]:
        """What `bactrian lint --json` gives, for the configuration and this agent's tools together."""
        return dict(self._query("lint", {}))

    def runs(self, **filters: Any) -> list[Report]:
        """Stored runs, newest first. It takes `user`, `status`, `tool`, `before` and `limit`.

        A large report is abridged, and names what it lacks in "omitted", unless `detail` is "full".
        """
        return [Report(each) for each in self._query("runs", filters)]

    def show(self, run: str) -> Report:
        return Report(self._query("show", {"run": run}))


# Those that may have traces left to send. Their engines are not freed at exit, which would send them.
_used: weakref.WeakSet[Agent] = weakref.WeakSet()


@atexit.register
def _flush_all_traces() -> None:
    for agent in list(_used):
        agent._flush_traces()
