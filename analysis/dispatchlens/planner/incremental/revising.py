"""The dispatches of an edited text, from its baseline and a run of the passes on a window around the edit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from dispatchlens.ir.slots import Slot
from dispatchlens.plan.plan import Plan
from dispatchlens.planner.incremental.baseline import Baseline, Edit, UnprovableError
from dispatchlens.planner.incremental.excerpts import excerpts
from dispatchlens.planner.incremental.proving import TooNarrowError, changed_slots, start_of
from dispatchlens.planner.incremental.recording import Batch, Recording, Unit, numbered
from dispatchlens.planner.incremental.window import Window
from dispatchlens.reader.reading import Reading

_MOST_TRIES: Final = 3


def _start(batch: Batch) -> int:
    return start_of(batch.slot)


def _spliced(old: list[Batch], new: list[Batch], changed: set[object]) -> list[Batch]:
    batches = [each for each in old if each.slot.key not in changed]
    fresh = [each for each in new if each.slot.key in changed]
    return sorted(batches + fresh, key=_start) if fresh else batches


def _spliced_unit(old: Unit, new: Unit | None, changed: set[object]) -> Unit:
    unit, new = Unit(old.name), new or Unit(old.name)
    unit.batches = _spliced(old.batches, new.batches, changed)
    for step in old.hoisted.keys() | new.hoisted.keys():
        unit.hoisted[step] = _spliced(old.hoisted.get(step, []), new.hoisted.get(step, []), changed)
    return unit


def _guess_start(guess: tuple[Slot, str]) -> int:
    return start_of(guess[0])


def _guesses(whole: Recording, part: Recording, edit: Edit) -> list[str]:
    if part.late_guesses != whole.late_guesses:
        raise UnprovableError("a pass has guessed in one run only")
    redone: set[object] = {*edit.added, *edit.removed, *edit.rewired}
    early = [each for each in whole.early_guesses if each[0].key not in redone]
    early += [each for each in part.early_guesses if each[0].key in redone]
    reasons = [reason for _, reason in sorted(early, key=_guess_start)] + whole.late_guesses
    return list(dict.fromkeys(reasons))


def _revised(baseline: Baseline, part: Recording, edit: Edit) -> Plan:
    whole = baseline.recording
    if not part.is_sorted:
        raise UnprovableError("the window's plan cannot be taken apart")
    guesses = _guesses(whole, part, edit)
    changed = changed_slots(whole.slots, part.slots, edit, bool(whole.trails))
    units = [_spliced_unit(old, part.units.get(function), changed) for function, old in whole.units.items()]
    return Plan(whole.plan.module, numbered(units), guesses, [])


def revise(baseline: Baseline, reading: Reading, checkpoint: Callable[[], None]) -> Plan:
    """The names, roots and members that a whole plan would have, and why it would be approximate.

    Nothing else of the result may be used: its launches lie in two modules, and it has no verdicts.
    Raises UnprovableError if the whole text has to be planned.
    """
    edit = baseline.edit_to(reading)
    if not edit.functions:
        return baseline.plan()
    if not baseline.recording.is_sorted:
        raise UnprovableError("the plan cannot be taken apart")
    window = Window(baseline, edit)
    for _ in range(_MOST_TRIES):
        cut = excerpts(baseline, edit, window.next_try())
        part = Recording(reading, baseline.options, checkpoint, cut, baseline.recording)
        try:
            return _revised(baseline, part, edit)
        except TooNarrowError as error:
            window.widen(error.doubtful)
    raise UnprovableError("the edit's effects go on and on")
