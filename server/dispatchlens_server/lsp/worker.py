"""The threads that work off the protocol loop, and the collection of their garbage."""

import asyncio
import gc
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import Context
from typing import Any, Final, TypeVar

from dispatchlens.ir.interning import clear_caches, interned_count, release_unused

T = TypeVar("T")

ANALYSIS: Final = "analysis"
READING: Final = "reading"
QUERIES: Final = "queries"

_EXIT_SECONDS: Final = 1.5
_PAUSE_SECONDS: Final = 0.02
_IDLE_SECONDS: Final = 3.0
# Counts of objects made since the last collection.
_WORTH_COLLECTING: Final = 20_000
_MUST_COLLECT: Final = 200_000
_INTERNED_SLACK: Final = 20_000
_RELEASE_ROUNDS: Final = (
    2  # A body is cyclic, so its types and attributes are free only once it is collected.
)


class Worker:
    """The IR is cyclic, and collecting it during analysis would double the time. So we pick the moments."""

    def __init__(self) -> None:
        self._lanes: dict[tuple[str, str], ThreadPoolExecutor] = {}
        self._background = ThreadPoolExecutor(4, "background")
        self._running: set[Future[Any]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._interned = 0
        self._owes_memory = False
        self._is_due_to_freeze = False

    async def run(self, job: Callable[[], T], uri: str = "", lane: str = ANALYSIS) -> T:
        """Run a job after the earlier ones of the same file and lane. No others hold it up."""
        if (uri, lane) not in self._lanes:
            self._lanes[uri, lane] = ThreadPoolExecutor(1, lane)
        return await self._submit(self._lanes[uri, lane], job)

    def close_lanes(self, uri: str) -> None:
        for key in [key for key in self._lanes if key[0] == uri]:
            self._lanes.pop(key).shutdown(wait=False)

    def give_memory_back(self) -> None:
        """At the next idle moment, drop the caches too, and return what is free to the system."""
        self._owes_memory = True
        self.note_activity()

    async def run_aside(self, job: Callable[[], T]) -> T:
        """Run something slow, such as a program or a compiler, without holding up analysis."""
        return await self._submit(self._background, job)

    async def _submit(self, executor: Executor, job: Callable[[], T]) -> T:
        future = executor.submit(job)
        self._running.add(future)
        future.add_done_callback(self._running.discard)
        try:
            return await asyncio.wrap_future(future)
        finally:
            self.note_activity()

    def wait_briefly(self) -> None:
        """At exit, let cancelled jobs end the processes that they started."""
        wait(self._running.copy(), _EXIT_SECONDS)

    def note_activity(self) -> None:
        self._later(0 if gc.get_count()[0] > _MUST_COLLECT else _PAUSE_SECONDS, self._collect_recent)

    def _later(self, seconds: float, collect: Callable[[], None]) -> None:
        if self._idle_timer is not None:
            self._idle_timer.cancel()
        # A request's context holds the files as they were when it came.
        self._idle_timer = asyncio.get_running_loop().call_later(seconds, collect, context=Context())

    def _collect_recent(self) -> None:
        """Soon and often, while the garbage is little and in the cache. What is frozen costs nothing."""
        if self._owes_memory and not self._running:
            self._release()
        if gc.get_count()[0] >= (_MUST_COLLECT if self._running else _WORTH_COLLECTING):
            gc.collect()
            self._is_due_to_freeze = True
        if self._is_due_to_freeze and not self._running:
            self._later(_IDLE_SECONDS, self._collect_all)

    def _collect_all(self) -> None:
        """This takes too long for a pause between two keys. What is left is mostly the open files' IR."""
        gc.unfreeze()
        gc.collect()
        if not self._running and interned_count() > 2 * self._interned + _INTERNED_SLACK:
            release_unused()
            self._interned = interned_count()
        gc.freeze()
        self._is_due_to_freeze = False

    def _release(self) -> None:
        self._owes_memory = False
        clear_caches()
        gc.unfreeze()
        for _ in range(_RELEASE_ROUNDS):
            gc.collect()
            release_unused()
        self._interned = interned_count()
        self._collect_all()
        if sys.platform == "linux":  # glibc keeps each thread's freed memory until it is asked for it.
            import ctypes

            with suppress(AttributeError):
                ctypes.CDLL(None).malloc_trim(0)
