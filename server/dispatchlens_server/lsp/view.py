"""One version of an open file, in the protocol's terms."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from contextvars import Context
from functools import partial
from itertools import accumulate
from typing import Any, Final, TypeVar
from urllib.parse import unquote

from lsprotocol import types

from dispatchlens.base.cancellation import Checkpoint, never_cancel
from dispatchlens.base.diagnostic import Diagnostic, Edit
from dispatchlens.base.weights import restore_weights
from dispatchlens.plan.plan import Plan
from dispatchlens.reader.lease import Lease
from dispatchlens.session.part import Part
from dispatchlens.session.snapshot import Snapshot
from dispatchlens_server.lsp.worker import QUERIES, READING, Worker

T = TypeVar("T")

_SECTION_BYTES: Final = 1 << 20
_QUICK_BYTES: Final = 1 << 17
_FEWEST_SECTIONS: Final = 4
_HINTS_FIRST_SECONDS: Final = 0.04  # An editor asks for them a moment after an edit.
_TYPING_SECONDS: Final = 0.25  # The compiler is not started for each key.
_PROMPT_SECONDS: Final = 0.02  # How long planning may hold up the protocol loop.
_SECONDS_PER_BYTE: Final = 2e-7  # About twice what planning takes.
_POLLING_SECONDS: Final = 0.0002
_STOPPING_SECONDS: Final = 0.03  # How long a reading waits for the work on older versions to stop.


class OutdatedError(Exception):
    """The file was edited or closed, or the settings changed, while work on it was under way."""


class View:
    def __init__(self, uri: str, version: int, snapshot: Snapshot, encoding: str, worker: Worker) -> None:
        self.uri = uri
        self.version = version
        self.snapshot = snapshot
        self.encoding = encoding
        self.is_outdated = False
        self.on_look: Callable[[View], None] = lambda view: None
        # The parts to analyse unasked: all of them, but of a dump only those that were looked at last.
        self.parts_in_use = [part for part in snapshot.parts if not snapshot.is_dump or part.latest_analysis]
        self.shows_hints = asyncio.Event()  # Set at the first request for them, and kept through edits.
        # Found on request. They are shown until the next edit, once `on_look` has been called.
        self.findings: list[tuple[Part, Diagnostic]] = []
        self.is_cross_checked = False
        self._worker = worker
        self._is_edited = False
        self._outdating = asyncio.Event()
        self._earlier_leases: list[Lease] = []
        self._namings: dict[Part, asyncio.Task[Plan | None]] = {}
        self._lowerings: dict[Part, asyncio.Task[None]] = {}

    @property
    def name(self) -> str:
        return unquote(self.uri.rpartition("/")[2])

    def outdate(self) -> None:
        self.is_outdated = True
        self._outdating.set()
        self.snapshot.lease.end()

    def succeed(self, previous: View) -> None:
        previous.outdate()
        self._is_edited = True
        self.shows_hints = previous.shows_hints
        self._earlier_leases = [*previous._earlier_leases, previous.snapshot.lease]

    def offset(self, position: types.Position) -> int:
        """In the whole file."""
        return self.snapshot.text.offset((position.line, position.character), self.encoding)

    def locate(self, position: types.Position) -> tuple[Part, int]:
        """The part at a position, and the offset in that part."""
        return self.spans(types.Range(position, position))[0][:2]

    def spans(self, range: types.Range) -> list[tuple[Part, int, int]]:
        """Each part that a range touches, with the range's offsets in that part."""
        start, end = self.offset(range.start), self.offset(range.end)
        parts = self.snapshot.parts_between(start, end)
        if self.snapshot.is_dump:
            parts = self._look_at(parts)
        return [(part, max(start - part.start, 0), min(end, part.end) - part.start) for part in parts]

    def _look_at(self, sections: list[Part]) -> list[Part]:
        """Put a dump's sections to use, and return those to answer for."""
        if _leading(sections) != sections:
            # Some clients ask about the whole file. The sections that were pointed at then come first.
            asked = set(sections)
            sections = [part for part in self.parts_in_use if part in asked] or _leading(sections)
        is_new = not set(sections) <= set(self.parts_in_use)
        recent = list(dict.fromkeys(sections + self.parts_in_use))
        self.parts_in_use = _leading(recent)
        for part in recent[len(self.parts_in_use) :]:
            part.forget()
        if is_new:
            self.on_look(self)
        return sorted(sections, key=lambda part: part.start)

    def position(self, part: Part, offset: int) -> types.Position:
        return types.Position(*part.position(offset, self.encoding))

    def range(self, part: Part, start: int, end: int) -> types.Range:
        return types.Range(self.position(part, start), self.position(part, end))

    def location(self, part: Part, start: int, end: int) -> types.Location:
        return types.Location(self.uri, self.range(part, start, end))

    def text_edits(self, part: Part, edits: Iterable[Edit]) -> list[types.TextEdit]:
        return [
            types.TextEdit(self.range(part, start, end), restore_weights(text)) for start, end, text in edits
        ]

    async def pause(self, seconds: float) -> None:
        """An edit ends it at once, so that this version is let go."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._outdating.wait()
        if self.is_outdated:
            raise OutdatedError

    async def pause_for_typing(self) -> None:
        """Before planning that nobody waits for. A long plan that the next key cancels is only garbage."""
        if self._is_edited and not any(part.was_lowered for part in self.parts_in_use):
            await self.pause(min(len(self.snapshot.text.data) * _SECONDS_PER_BYTE, _TYPING_SECONDS))

    async def plan(self, part: Part, flags: Sequence[str] = ()) -> Plan:
        if self.is_outdated:
            raise OutdatedError
        if plan := part.ready_plan(flags):
            return plan
        if flags or self.snapshot.is_dump:
            await self._prepare(part)
        elif await self.names(part) is not part.ready_plan():
            await self.pause(_HINTS_FIRST_SECONDS)
        return part.ready_plan(flags) or await self.work(lambda checkpoint: part.plan(flags, checkpoint))

    async def names(self, part: Part) -> Plan:
        """A plan that is good only for its dispatches' names and members. After an edit it comes sooner."""
        if self.is_outdated:
            raise OutdatedError
        # A dump's sections come and go, and are seldom edited.
        if part.ready_plan() or self.snapshot.is_dump:
            return await self.plan(part)
        if part not in self._namings:
            self._namings[part] = detached_task(self._name(part))
        plan = await asyncio.shield(self._namings[part])
        if plan is None or self.is_outdated:
            raise OutdatedError
        return plan

    async def _name(self, part: Part) -> Plan | None:
        with suppress(OutdatedError):
            await self._prepare(part)
            whole = partial(part.predict, ())
            if not self._is_edited and self.shows_hints.is_set():  # The first edit may come at once.
                await self.work(part.prepare_for_edits)
            if not self._is_edited or part.needs_compiler():
                return await self.work(whole)
            run = self._promptly if part.end - part.start <= _QUICK_BYTES else self.work
            return await self._promptly(part.revise) or await run(whole)
        return None

    async def _promptly(self, compute: Callable[[Checkpoint], T]) -> T:
        """For work that seldom takes much longer than changing threads. If it does, it starts again."""
        deadline = time.monotonic() + _PROMPT_SECONDS

        def checkpoint() -> None:
            if self.is_outdated or time.monotonic() > deadline:
                raise OutdatedError

        with suppress(OutdatedError):
            checkpoint()
            return compute(checkpoint)
        return await self.work(compute)

    async def _prepare(self, part: Part) -> None:
        if not part.parsed.is_read:
            await self.read(lambda: part.reading)
        if part.needs_compiler():
            if part not in self._lowerings:
                self._lowerings[part] = detached_task(self._lower(part))
            await asyncio.shield(self._lowerings[part])

    async def main_plans(self) -> list[tuple[Part, Plan]]:
        return [(part, await self.plan(part)) for part in self.snapshot.main_parts]

    async def _lower(self, part: Part) -> None:
        with suppress(OutdatedError):
            if await self.work(lambda checkpoint: part.is_lowered_anew()):
                await self.pause(_TYPING_SECONDS)
            await self.work(partial(part.prepared, ()), aside=True)

    async def work(self, compute: Callable[[Checkpoint], T], aside: bool = False) -> T:
        """Run analysis off the protocol loop. Its checkpoint stops it on an edit or a cancellation.

        Work that waits for another program goes `aside`, so that it holds up no other analysis.
        """
        run = self._worker.run_aside if aside else partial(self._worker.run, uri=self.uri)
        return await self._leased(compute, run)

    async def read(self, compute: Callable[[], T]) -> T:
        """Run a job that reads parts and needs no plan. It waits for no analysis."""

        def after_older_work(checkpoint: Checkpoint) -> T:
            # Once that has stopped, the older IR can be patched, which is far quicker than a new reading.
            deadline = time.monotonic() + _STOPPING_SECONDS
            while not all(lease.is_over for lease in self._earlier_leases) and time.monotonic() < deadline:
                time.sleep(_POLLING_SECONDS)
            self._earlier_leases = []
            return compute()

        is_free = not self.is_outdated and all(lease.is_over for lease in self._earlier_leases)
        if is_free and len(self.snapshot.text.data) <= _QUICK_BYTES:
            return after_older_work(never_cancel)  # Changing threads would take as long.
        return await self._leased(after_older_work, partial(self._worker.run, uri=self.uri, lane=READING))

    async def look_up(self, compute: Callable[[], T]) -> T:
        """Answer from what is known. In a large file that takes a while, so it is done off the loop."""
        if len(self.snapshot.text.data) <= _QUICK_BYTES:
            return compute()
        return await self._leased(lambda _: compute(), partial(self._worker.run, uri=self.uri, lane=QUERIES))

    async def _leased(
        self, compute: Callable[[Checkpoint], T], run: Callable[[Callable[[], T]], Awaitable[T]]
    ) -> T:
        is_cancelled, lease = False, self.snapshot.lease

        def checkpoint() -> None:
            # Compiled passes never give up the GIL, so this call is also where other threads get a turn.
            if self.is_outdated or is_cancelled:
                lease.release(job)
                raise OutdatedError

        def job() -> T:
            lease.hold(job)
            try:
                checkpoint()
                return compute(checkpoint)
            finally:
                lease.release(job)

        try:
            result = await run(job)
        except asyncio.CancelledError:
            is_cancelled = True
            raise
        checkpoint()
        return result


def detached_task(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """A message's context holds the version before this one, and through that every earlier version."""
    return asyncio.create_task(work, context=Context())


def _leading(sections: list[Part]) -> list[Part]:
    """As many of the first sections as we keep analysed at once."""
    totals = accumulate(part.end - part.start for part in sections)
    count = sum(total <= _SECTION_BYTES for total in totals)
    return sections[: max(count, _FEWEST_SECTIONS)]
