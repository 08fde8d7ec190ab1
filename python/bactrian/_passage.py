"""Waits for one pass of a run, which the library drives on a thread of its own.

Python code is never blocked inside C, so Ctrl-C and task cancellation work. A blocking caller runs the tools on
its own thread. For an async caller, coroutines run on its loop, and plain functions on the run's thread.
The reads of a call_each may come on several of the library's threads at once. Wherever the host's code runs, it
sees the caller's context variables. Events are told on the caller's thread or loop, in order.
"""

import asyncio
import concurrent.futures
import contextvars
import ctypes
import inspect
import json
import os
import queue
import select
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ._library import EventCallback, check, lib, take_json
from ._report import Event, Report

GRACE_SECONDS = 1.0  # for a cancelled run to stop, before the caller is let go without it
# Python acts on a signal only between its own steps. One that comes just before a wait starts, or to another
# thread, does not end that wait. So no wait of a blocking caller's is longer than this.
WAKE_SECONDS = 0.1

Watcher = Callable[[Event], object]
Unfinished = tuple[Awaitable[Any], concurrent.futures.Future[Any]]  # work, and where its result goes


@dataclass(frozen=True)
class Host:
    """What a caller gives a run that stays in Python."""

    on_event: Watcher | None
    deps: object


async def _awaited(value: Any) -> Any:
    return await value


async def tell(on_event: Watcher | None, event: Event) -> None:
    if on_event and inspect.isawaitable(told := on_event(event)):
        await told


async def _awaited_until(value: Any, given_up: threading.Event) -> Any:
    """Keeps its loop waking, for Ctrl-C and for `given_up`."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()

    def wake() -> None:
        if task and given_up.is_set():
            task.cancel()
        else:
            loop.call_later(WAKE_SECONDS, wake)

    wake()
    return await value


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def resolve(value: Any) -> Any:
    """Waits for `value` if it is awaitable, on a loop of its own."""
    if not inspect.isawaitable(value):
        return value
    given_up = threading.Event()
    work = _awaited_until(value, given_up)
    if not _has_running_loop():
        return asyncio.run(work)
    with concurrent.futures.ThreadPoolExecutor(1) as elsewhere:  # this thread's loop is blocked by its caller
        try:
            outcome = elsewhere.submit(contextvars.copy_context().run, asyncio.run, work)
            while not outcome.done():
                concurrent.futures.wait([outcome], WAKE_SECONDS)
        finally:
            given_up.set()
        return outcome.result()


class Passage:
    def __init__(self, opener: Any, engine: ctypes.c_void_p, request: bytes, host: Host) -> None:
        self._run = ctypes.c_void_p()
        check(opener(engine, request, ctypes.byref(self._run)))
        self.id: str = lib.bt_run_id(self._run).decode()
        self.loop: asyncio.AbstractEventLoop | None = None
        self._ready = ctypes.c_int(-1)
        self._work: queue.SimpleQueue[tuple[Callable[[], Any], concurrent.futures.Future[Any]]] = (
            queue.SimpleQueue()
        )
        self._wake = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_SEMAPHORE)
        self._lock = threading.Lock()
        self._stopping = False
        self._under_way: set[concurrent.futures.Future[Any]] = set()
        self._context = contextvars.copy_context()
        self._on_event, self.deps = host.on_event, host.deps
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()  # for an async caller; None ends them
        self._watch_failure: Exception | None = None
        if host.on_event:
            self._callback = EventCallback(self._queue_event)
            lib.bt_run_on_event(self._run, self._callback, None)

    def _queue_event(self, _context: int | None, text: bytes) -> None:
        event = Event(json.loads(text))
        with self._lock:
            if self._stopping:
                return
            if self.loop:
                self.loop.call_soon_threadsafe(self._events.put_nowait, event)
            else:
                self._work.put((lambda: self._tell(event), concurrent.futures.Future()))
                os.eventfd_write(self._wake, 1)

    def _tell(self, event: Event) -> None:
        """For a blocking caller, who gets the watcher's exception once the run has been cancelled."""
        try:
            if self._on_event and not self._watch_failure:
                resolve(self._on_event(event))
        except Exception as error:
            self._watch_failure = error
            lib.bt_run_cancel(self._run)

    def in_context(self, work: Callable[[], Any]) -> Any:
        return self._context.copy().run(work)

    def perform(self, work: Callable[[], Any], on_this_thread: bool) -> Any:
        """Called on a thread of the run's, for each call of a tool or a model."""
        return self.in_context(lambda: self._perform(work, on_this_thread))

    def _perform(self, work: Callable[[], Any], on_this_thread: bool) -> Any:
        if on_this_thread and not self.loop:
            return resolve(work())
        value = work() if self.loop else None
        if self.loop and not inspect.isawaitable(value):
            return value
        with self._lock:
            if self._stopping:
                raise concurrent.futures.CancelledError
            if self.loop:
                future = asyncio.run_coroutine_threadsafe(_awaited(value), self.loop)
            else:
                future = concurrent.futures.Future()
                self._work.put((work, future))
                os.eventfd_write(self._wake, 1)
            self._under_way.add(future)
        try:
            return future.result()
        finally:
            with self._lock:
                self._under_way.discard(future)

    def _begin_work(self) -> Unfinished | None:
        """Does the next piece of work, up to where it has to be awaited."""
        os.eventfd_read(self._wake)
        work, future = self._work.get()
        try:
            value = work()
        except Exception as error:
            future.set_exception(error)
            return None
        if inspect.isawaitable(value):
            return value, future
        future.set_result(value)
        return None

    async def _finish_work(self, first: Unfinished) -> None:
        """Awaits it, with any that comes meanwhile. What the run does after those must not find a loop going."""
        loop = asyncio.get_running_loop()
        tasks: dict[asyncio.Task[Any], concurrent.futures.Future[Any]] = {}
        ended: asyncio.Queue[asyncio.Task[Any]] = asyncio.Queue()

        def start(unfinished: Unfinished | None) -> None:
            if unfinished:
                task = loop.create_task(_awaited(unfinished[0]))
                task.add_done_callback(ended.put_nowait)
                tasks[task] = unfinished[1]

        start(first)
        loop.add_reader(self._wake, lambda: start(self._begin_work()))
        while tasks:
            task = await ended.get()
            future = tasks.pop(task)
            if not tasks:
                loop.remove_reader(self._wake)
            try:
                future.set_result(task.result())
            except Exception as error:
                future.set_exception(error)

    def wait(self) -> Report:
        check(lib.bt_run_start(self._run, ctypes.byref(self._ready)))
        events = select.poll()
        events.register(self._ready.value, select.POLLIN)
        events.register(self._wake, select.POLLIN)
        while True:
            readable = dict(events.poll(WAKE_SECONDS * 1000))
            if self._wake in readable:
                if unfinished := self._begin_work():
                    resolve(self._finish_work(unfinished))
            elif readable:
                break
        if self._watch_failure:
            raise self._watch_failure
        return Report(take_json(lib.bt_run_wait, self._run))

    async def wait_async(self) -> Report:
        loop = self.loop = asyncio.get_running_loop()
        check(lib.bt_run_start(self._run, ctypes.byref(self._ready)))

        def end_events() -> None:
            loop.remove_reader(self._ready.value)
            self._events.put_nowait(None)

        loop.add_reader(self._ready.value, end_events)
        try:
            while event := await self._events.get():
                await tell(self._on_event, event)
        finally:
            loop.remove_reader(self._ready.value)
        return Report(take_json(lib.bt_run_wait, self._run))

    def close(self, then: Callable[[], None]) -> None:
        """Cancels the run if it is still going, frees it once it has stopped, and then calls `then`."""
        lib.bt_run_cancel(self._run)
        with self._lock:
            self._stopping = True
            for future in self._under_way:
                future.cancel()
            os.close(self._wake)

        def free() -> None:
            lib.bt_run_free(self._run)
            then()

        events = select.poll()
        if self._ready.value >= 0:
            events.register(self._ready.value, select.POLLIN)
        if self._ready.value < 0 or events.poll(0 if self.loop else GRACE_SECONDS * 1000):
            free()
        else:
            threading.Thread(target=free, daemon=True).start()
