"""Running the pipeline with a recorder, and sorting what comes out by slot."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from dispatchlens.dialects import arith, flow, linalg, tensor, util
from dispatchlens.flags.options import Options
from dispatchlens.ir.core import NO_OP, Block, Op
from dispatchlens.ir.recorder import Recorder
from dispatchlens.ir.slots import Slot
from dispatchlens.ir.symbols import symbol_name
from dispatchlens.ir.trail import Trail
from dispatchlens.passes.const_eval.jit_globals import STAND_IN
from dispatchlens.passes.flow.outlining import drop_unread, number_dispatches
from dispatchlens.passes.input.copying import copy_program
from dispatchlens.plan.numbering import Numbering
from dispatchlens.plan.plan import Dispatch, Plan
from dispatchlens.planner.incremental.edge import Edge
from dispatchlens.planner.pipeline import run_steps
from dispatchlens.reader.reading import Reading

_AMBIENT: Final = frozenset([
    arith.CONSTANT, tensor.EMPTY, linalg.FILL, tensor.EXPAND_SHAPE, tensor.COLLAPSE_SHAPE, tensor.CAST,
    flow.TENSOR_SPLAT, flow.TENSOR_RESHAPE,
])  # fmt: skip
_NAMING: Final = frozenset([arith.CONSTANT, util.GLOBAL_LOAD, util.GLOBAL_STORE, flow.DISPATCH])


class Batch:
    """The launches that come from one slot, in a function or else in one initializer hoisted from it."""

    def __init__(self, slot: Slot, dispatches: list[Dispatch]) -> None:
        self.slot = slot
        self.dispatches = dispatches


class Unit:
    """What became of one function or initializer of the text."""

    def __init__(self, name: str | None) -> None:
        self.name = name  # None for an initializer.
        self.hoisted: dict[int, list[Batch]] = {}  # By the step that hoisted them.
        self.batches: list[Batch] = []


def numbered(units: list[Unit]) -> list[Dispatch]:
    numbering, dispatches = Numbering(), []
    for unit in units:
        for step in sorted(unit.hoisted):
            for batch in unit.hoisted[step]:
                numbering.begin(None)
                for each in batch.dispatches:
                    dispatches.append(numbering.add(each.kernel, each.launch, each.root, each.ops))
        numbering.begin(unit.name)
        for batch in unit.batches:
            for each in batch.dispatches:
                dispatches.append(numbering.add(each.kernel, each.launch, each.root, each.ops))
    return [each for each in dispatches if each.launch.block is not None]


def _in_order(batches: list[Batch], places: dict[Slot, int]) -> bool:
    found = [places.get(batch.slot, -1) for batch in batches]
    return found == sorted(found) and -1 not in found


class Recording:
    """A run of the pipeline, on the whole text or on `excerpts` of its blocks."""

    def __init__(
        self,
        reading: Reading,
        options: Options,
        checkpoint: Callable[[], None],
        excerpts: dict[Block, list[Op]],
        whole: Recording | None = None,
    ) -> None:
        recorder = Recorder(_AMBIENT, _NAMING, STAND_IN, flow.TENSOR_RESHAPE)
        recorder.excerpts, recorder.whole_trails = excerpts, whole.trails if whole else None
        self.trails: dict[object, Trail] = recorder.trails
        program = copy_program(reading, checkpoint, True, recorder)
        self.early_guesses = [(slot or recorder.nowhere, reason) for slot, reason in recorder.guesses]
        places = {
            slot: place for place, slot in enumerate(recorder.slots.values()) if isinstance(slot.key, Op)
        }
        edge = None if whole is None else Edge(program, whole.slots, recorder.slots)
        run_steps(program, options, False, None if edge is None else edge.run_step)
        recorder.step = -1
        launched, unlaunched = number_dispatches(program)
        by_function: dict[Op, list[Dispatch]] = {function: [] for function in program.functions}
        for dispatch in launched:
            by_function[dispatch.launch.ancestor_in(program.module.entry) or NO_OP].append(dispatch)
        dispatches = drop_unread(program, launched, unlaunched)
        program.end_step()
        self.plan = Plan(program.module, dispatches, program.approximate, program.verdicts)
        self.slots: dict[object, Slot] = recorder.slots
        self.late_guesses = list({reason: None for _, reason in recorder.guesses[len(self.early_guesses) :]})
        self.units: dict[Op, Unit] = {}  # By the function of the text, or by one that a pass made.
        self._sort(by_function, recorder)
        # Launches that the text has written are not put back together.
        self.is_sorted: bool = (
            [(each.name, each.runs_as) for each in numbered(list(self.units.values()))]
            == [(each.name, each.runs_as) for each in dispatches]
            and all(slot is not recorder.nowhere for slot, _ in self.early_guesses)
            and all(
                _in_order(batches, places)
                for unit in self.units.values()
                for batches in [unit.batches, *unit.hoisted.values()]
            )
        )

    def dismantle(self) -> None:
        """Its plan stays whole."""
        for slot in self.slots.values():
            slot.dismantle()

    def _sort(self, launched: dict[Op, list[Dispatch]], recorder: Recorder) -> None:
        hoisted: dict[int, list[Batch]] = {}
        for function, dispatches in launched.items():
            if function in recorder.hoisted:
                step, slot = recorder.hoisted[function]
                hoisted.setdefault(step, []).append(Batch(slot, dispatches))
                recorder.note(slot, step)
                for dispatch in dispatches:
                    _note(recorder, slot, dispatch)
                continue
            unit = Unit(None if function.kind is util.INITIALIZER else symbol_name(function))
            unit.hoisted, hoisted = hoisted, {}
            for dispatch in dispatches:
                mark = dispatch.launch.mark
                slot = recorder.nowhere if mark is None else mark.slot
                unit.batches.append(Batch(slot, [dispatch]))
                _note(recorder, slot, dispatch)
            source = function.origins[0] if function.origins else function
            if source in self.units:  # The first of the two only calls the other.
                self.units[function] = self.units.pop(source)
            self.units[source] = unit


def _note(recorder: Recorder, slot: Slot, dispatch: Dispatch) -> None:
    recorder.note(
        slot,
        hash(
            (dispatch.kernel.identity, dispatch.root, frozenset(dispatch.ops), dispatch.launch.block is None)
        ),
    )
    slot.kin.append(slot)
    for op in dispatch.ops:
        member = recorder.slots.get(op)
        if member is not None and member.inputs:  # Not a fill, which may serve every layer.
            member.kin.append(slot)
            slot.kin.append(member)
