"""Choosing the statements to plan again. A poor choice costs time, and never gives a wrong plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from dispatchlens.ir.core import Op
from dispatchlens.ir.slots import Slot
from dispatchlens.planner.incremental.baseline import Baseline, Edit, work_count
from dispatchlens.planner.incremental.proving import is_hub, outermost_users

# An edit changes its own dispatches, the next ones must come out the same, and the cut disturbs the last.
_FEWEST_RINGS: Final = 2
_MOST_RINGS: Final = 5
# Of the statements that do work, for all the tries together. Recording slows a try, and one in four fails.
_TOTAL_SHARE: Final = 0.55


class _Region:
    """Slots that grow outwards, one ring of dispatches at a time."""

    def __init__(self, baseline: Baseline, seeds: list[Slot]) -> None:
        self._constant = baseline.constant
        self.slots: set[Slot] = set()
        self._rim: list[Slot] = []
        self._add_dispatches(self._with_readers(seeds))

    def _is_constant(self, slot: Slot) -> bool:
        return slot.key in self._constant and not is_hub(slot)

    def _with_readers(self, seeds: list[Slot]) -> list[Slot]:
        """Work on constants is hoisted or fused as the ops that read its result allow."""
        found, seen = list(seeds), set(seeds)
        for slot in found:
            fresh = [each for each in slot.users if each not in seen] if self._is_constant(slot) else []
            seen.update(fresh)
            found += fresh
        return found

    def _add_dispatches(self, slots: list[Slot]) -> None:
        """Each comes with the work on constants that it reads, as a stand-in would not be constant."""
        pending = _in_dispatches_of(slots)
        self._rim = []
        while pending:
            slot = pending.pop()
            if slot not in self.slots:
                self.slots.add(slot)
                self._rim.append(slot)
                pending += [each for each in slot.inputs if self._is_constant(each)]

    def _beside(self, is_downstream: bool) -> list[Slot]:
        """Rules look through reshapes and the like, so a slot that is in no dispatch stops nothing."""
        found: dict[Slot, None] = {}
        pending = list(self._rim)
        while pending:
            slot = pending.pop()
            for each in _users(slot) if is_downstream else list(slot.inputs):
                if each not in self.slots and each not in found:
                    found[each] = None
                    if not each.kin and not is_hub(each):
                        pending.append(each)
        return list(found)

    def grow(self) -> None:
        self._add_dispatches(self._beside(True) + self._beside(False))

    def with_edge(self) -> set[Slot]:
        """A producer without the rest of its dispatch would join its user's. A user needs no more."""
        producers = _in_dispatches_of([each for slot in self._rim for each in slot.inputs])
        return {*self.slots, *producers, *[each for slot in self._rim + producers for each in _users(slot)]}


def _users(slot: Slot) -> list[Slot]:
    return [] if is_hub(slot) else slot.users


def _in_dispatches_of(slots: list[Slot]) -> list[Slot]:
    homes = {home for slot in slots for home in slot.kin if home in home.kin}
    return slots + [member for home in homes for member in home.kin]


def _seeds(baseline: Baseline, edit: Edit) -> list[Slot]:
    """The slots of the statements that have gone, and of those that new ones have become neighbours of."""
    slots = baseline.recording.slots
    gone = [slots[op] for op in edit.removed]
    known = {beside.key for slot in gone for beside in [*slot.inputs, *slot.users]}
    keys: list[object] = [
        value if value.argument_of else value.op for op in edit.added for value in op.operands
    ]
    keys += edit.rewired
    return gone + [slots[key] for key in keys if key in slots and key not in known]


def _witnesses(region: _Region) -> list[Slot]:
    hubs = [slot for slot in region.slots if is_hub(slot)]
    return hubs + [each for hub in hubs for each in outermost_users(hub)]


def windows(baseline: Baseline, edit: Edit) -> Iterator[list[Op]]:
    """The statements to try with, and while those prove too few, more."""
    region, spent = _Region(baseline, _seeds(baseline, edit)), 0
    region.grow()
    around_hubs = _Region(baseline, _witnesses(region))
    for _ in range(_FEWEST_RINGS, _MOST_RINGS + 1):
        region.grow()
        keys = [slot.key for slot in region.with_edge() | around_hubs.with_edge()]
        window = [
            op for op in keys if isinstance(op, Op) and op.block is not None and op in baseline.producers
        ]
        spent += work_count(window) + len(edit.added)
        if spent > _TOTAL_SHARE * baseline.work:
            return
        yield window
        around_hubs.grow()
