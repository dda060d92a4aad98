"""Recording a search that runs backwards through a whole function, from one start after another.

Which start gets to an op first can depend on ops any distance away. So that becomes part of each slot's
history, and a run on a window takes the searches that enter it from the whole run's trail.
"""

from __future__ import annotations

from typing import Final

from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import opaque_kind
from dispatchlens.ir.slots import Slot

OUTSIDE: Final = opaque_kind("util.outside")
"""Stands for a statement that a run on a window leaves out."""

OUTSIDE_WORK: Final = opaque_kind("util.outside_work")
"""The same for one that computes, so that the window's edge is not taken for the function's."""


def is_stand_in(op: Op) -> bool:
    return op.kind is OUTSIDE or op.kind is OUTSIDE_WORK


class Start:
    """Starts are taken by `group`, in an order that the pass knows, and within a group from the last."""

    def __init__(self, group: object, slot: Slot) -> None:
        self.group = group
        self.slot = slot

    @property
    def offset(self) -> int:
        return self.slot.key.start if isinstance(self.slot.key, Op) else 0


class Trail:
    def __init__(self, whole: Trail | None, present: dict[object, Slot]) -> None:
        """`present` are this run's slots."""
        # Along a chain, all that decides is which group comes first. Where chains fork, so does which start.
        self.tells_starts_apart: bool = whole is not None and whole.tells_starts_apart
        self._visits: list[tuple[Slot, Start]] = []
        self._groups: list[object] = []
        self._whole = whole
        self._present = present
        self._entries: dict[object, dict[object, Start]] = {}  # By slot, and by the slot that led to it.

    def all_groups(self, own: list[object]) -> list[object]:
        """A window lacks some groups whose searches enter it. If its own are in order, it gets those."""
        known, whole = set(own), [] if self._whole is None else self._whole._groups
        self._groups = whole if [each for each in whole if each in known] == own else own
        return self._groups

    def visit(self, op: Op, start: Start, onward: list[Op]) -> None:
        mark = op.mark
        if mark is None or mark.is_ambient:
            return
        self._visits.append((mark.slot, start))
        for each in onward:
            if each.mark is not None and not each.mark.is_ambient:
                self._entries.setdefault(each.mark.slot.key, {}).setdefault(mark.slot.key, start)

    def note_fork(self) -> None:
        """A run on a window keeps the whole run's way of telling, or no history could be equal."""
        self.tells_starts_apart |= self._whole is None

    def digests(self) -> list[tuple[Slot, int]]:
        """For each slot, those of the searches that came to it one after another."""
        found: list[tuple[Slot, int]] = []
        latest: dict[Slot, int] = {}
        for slot, start in self._visits:
            digest = hash((start.group, start.slot.number if self.tells_starts_apart else 0))
            if latest.get(slot) != digest:
                latest[slot] = digest
                found.append((slot, digest))
        self._visits = []
        return found

    def entry_from_outside(self, op: Op) -> Start | None:
        """The first search that came to the op's slot, in the whole run, from one that this run lacks."""
        if self._whole is None or op.mark is None:
            return None
        for key, start in self._whole._entries.get(op.mark.slot.key, {}).items():
            if key not in self._present and isinstance(key, Op) and key.block is not None:
                return start
        return None
