"""Choosing the statements to plan again. A poor choice costs time, and never gives a wrong plan."""

from __future__ import annotations

from typing import Final

from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import VIEW
from dispatchlens.ir.slots import Slot
from dispatchlens.planner.incremental.baseline import Baseline, Edit, UnprovableError, work_count
from dispatchlens.planner.incremental.proving import is_hub

# These count the statements that do work.
_FEW: Final = 25  # Among dispatches this small, an edit often changes the next one too.
_TOTAL_SHARE: Final = 0.55  # Of the whole text, for all the tries together. Recording slows them.


class _Region:
    """Slots that grow outwards, one ring of dispatches at a time."""

    def __init__(self, baseline: Baseline, seeds: list[Slot]) -> None:
        self._constant = baseline.constant
        self.slots: set[Slot] = set()
        self.add_dispatches(self._with_readers(seeds))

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

    def add_dispatches(self, slots: list[Slot]) -> None:
        """Each comes with the work on constants that it reads, as a stand-in would not be constant."""
        pending = _in_dispatches_of(slots)
        while pending:
            slot = pending.pop()
            if slot not in self.slots:
                self.slots.add(slot)
                pending += [each for each in slot.inputs if self._is_constant(each)]

    def beside(self, is_downstream: bool) -> list[Slot]:
        """Rules look through reshapes and the like, so a slot that is in no dispatch stops nothing."""
        found: dict[Slot, None] = {}
        pending = list(self.slots)
        while pending:
            slot = pending.pop()
            for each in _users(slot) if is_downstream else list(slot.inputs):
                if each not in self.slots and each not in found:
                    found[each] = None
                    if not each.kin and not is_hub(each):
                        pending.append(each)
        return list(found)

    def grow(self) -> None:
        self.add_dispatches(self.beside(True) + self.beside(False))

    def with_edge(self) -> set[Slot]:
        """A producer without the rest of its dispatch would join its user's. A user needs no more."""
        producers = _in_dispatches_of([each for slot in self.slots for each in slot.inputs])
        users = [each for slot in [*self.slots, *producers] for each in _users(slot)]
        return _with_reshapes([*self.slots, *producers, *users])


def _with_reshapes(pending: list[Slot]) -> set[Slot]:
    """They cost little, and cancel with those that passes make."""
    found = set(pending)
    while pending:
        slot = pending.pop()
        for each in [*slot.inputs, *_users(slot)]:
            if each not in found and isinstance(each.key, Op) and each.key.kind.has(VIEW):
                found.add(each)
                pending.append(each)
    return found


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


class Window:
    """An edit changes its own dispatches, and the ones around those must come out the same."""

    def __init__(self, baseline: Baseline, edit: Edit) -> None:
        self._baseline = baseline
        self._spent = len(edit.added)
        seeds = _seeds(baseline, edit)
        if any(slot.is_scanned for slot in _in_dispatches_of(seeds)):
            raise UnprovableError("a pass looks at this dispatch")
        region = _Region(baseline, seeds)
        region.grow()
        if work_count(self._statements(region.slots)) < _FEW:
            region.add_dispatches(region.beside(True))
        if baseline.recording.trails:  # A search that is cut off starts again further up.
            region.add_dispatches(region.beside(False))
        self._slots = region.with_edge()

    def _statements(self, slots: set[Slot]) -> list[Op]:
        ops = [slot.key for slot in slots if isinstance(slot.key, Op)]
        return [op for op in ops if op.block is not None and op in self._baseline.producers]

    def next_try(self) -> list[Op]:
        statements = self._statements(self._slots)
        self._spent += work_count(statements)
        if self._spent > _TOTAL_SHARE * self._baseline.work:
            raise UnprovableError("a window that is wide enough would save nothing")
        return statements

    def widen(self, keys: set[object]) -> None:
        """By a ring around these slots, which the last try could not show to be as before."""
        slots = self._baseline.recording.slots
        region = _Region(self._baseline, [slots[key] for key in keys if key in slots])
        region.grow()
        wider = self._slots | region.with_edge()
        if len(wider) == len(self._slots):
            raise UnprovableError("a wider window would show no more")
        self._slots = wider
