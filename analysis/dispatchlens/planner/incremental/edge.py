"""Having stand-ins reshape their tensors when the statements that they stand for did in the whole run.

Passes change the ranks of ops, and count on a neighbour's reshape to cancel their own. Without it, the one
that is left over wanders into the window.

A reshape is sent in only if it cannot have come from the window in the first place, as the edit may stop
that one. Any other is taken up by the stand-in, if it arrives.
"""

from __future__ import annotations

from typing import Final

from dispatchlens.catalog.defining import Step
from dispatchlens.catalog.dispatch_creation import form_dispatch_regions
from dispatchlens.dialects.tensor import RESHAPES
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.slots import Retyping, Slot
from dispatchlens.ir.trail import is_stand_in
from dispatchlens.ir.types import Type
from dispatchlens.queries.reassociation import infer_groups
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.program import Program

_FORMATION: Final = form_dispatch_regions.name


class _Crossing:
    """A retyping between a slot of the window and one outside it."""

    def __init__(self, inner: Slot, outer: Slot, retyping: Retyping, is_entering: bool) -> None:
        self.inner = inner.key
        self.outer = outer.key
        self.type = retyping.type
        self.is_entering = is_entering
        # By the numbers of the ops that were made: when the inner slot began, and the outer one was done.
        self.began = retyping.user_first if is_entering else retyping.source_first
        self.done = retyping.source_last if is_entering else retyping.user_last

    @property
    def is_led_from_outside(self) -> bool:
        return self.done > 0 and (self.done < self.began or not self.began)


def _can_reshape(old: Type, new: Type) -> bool:
    is_alike = old.is_tensor and old.is_static and new.is_static and old.with_shape(new.shape) is new
    narrow, wide = (old, new) if old.rank < new.rank else (new, old)
    return is_alike and infer_groups(wide.shape, narrow.shape) is not None


def _reshaped(builder: Builder, value: Value, type: Type) -> Value:
    if type.rank < value.type.rank:
        return builder.collapse(value, infer_groups(value.type.shape, type.shape) or ())
    return builder.expand_to(value, infer_groups(type.shape, value.type.shape) or (), type)


def _is_in(op: Op, key: object) -> bool:
    return op.mark is not None and op.mark.slot.key is key


class Edge:
    def __init__(self, program: Program, whole: dict[object, Slot], present: dict[object, Slot]) -> None:
        self._program = program
        self._stand_ins: dict[object, Op] = {
            op.origins[0].origins[0]: op
            for builder in program.builders()
            for op in builder.ops()
            if is_stand_in(op)
        }
        self._crossings: dict[int, list[_Crossing]] = {}
        for slot in [whole[key] for key in present if key in whole]:
            for source in slot.inputs:
                if source.key not in present:
                    self._add(slot, source, True)
            for user in slot.users:
                if user.key not in present:
                    self._add(slot, user, False)

    def _add(self, inner: Slot, outer: Slot, is_entering: bool) -> None:
        for each in (inner.inputs[outer] if is_entering else outer.inputs[inner]).retypings:
            self._crossings.setdefault(each.step, []).append(_Crossing(inner, outer, each, is_entering))

    def run_step(self, number: int, step: Step) -> None:
        if step.name == _FORMATION:  # From here on, reshapes stay where they are.
            self._crossings = {}
        crossings = self._crossings.get(number, [])
        departures = [each.began for each in crossings if not each.is_led_from_outside]
        awaited = []
        for each in crossings:
            if each.is_led_from_outside and all(each.done < began for began in departures if began):
                self._replay(each, False)
            else:
                awaited.append(each)
        step.run(self._program)
        for each in awaited:
            self._replay(each, True)

    def _replay(self, crossing: _Crossing, is_awaited: bool) -> None:
        """An outer op may have been fused into one that has no stand-in. Then the inner one tells which."""
        known = self._stand_ins.get(crossing.outer)
        inner = crossing.inner if known is None else None
        for stand_in in list(self._stand_ins.values()) if known is None else [known]:
            function = stand_in.parent
            if function is not None:
                builder = self._program.builder(function)
                builder.origins = ()
                retype = _retype_results if crossing.is_entering else _retype_operands
                retype(builder, stand_in, crossing.type, inner, is_awaited)


def _retype_results(builder: Builder, stand_in: Op, type: Type, user_key: object, is_awaited: bool) -> None:
    for value in stand_in.results:
        old = value.type
        if not _can_reshape(old, type) or not (
            user_key is None or any(_is_in(op, user_key) for op in value.users)
        ):
            continue
        arrived = [op for op in value.users if is_awaited and op.kind in RESHAPES and op.result.type is type]
        if arrived or not is_awaited:
            builder.set_type(value, type)
            builder.insert_after(stand_in)
            restored = _reshaped(builder, value, old)
            builder.replace_uses(value, restored, restored.op)
            for op in arrived:
                builder.replace(op, [value])
            builder.erase_if_dead(restored.op)


def _retype_operands(
    builder: Builder, stand_in: Op, type: Type, source_key: object, is_awaited: bool
) -> None:
    for position, value in enumerate(stand_in.operands):
        if is_awaited:
            if value.op.kind in RESHAPES and value.op.source.type is type:
                builder.set_operand(stand_in, position, value.op.source)
                builder.erase_if_dead(value.op)
        elif _can_reshape(value.type, type) and (source_key is None or _is_in(value.op, source_key)):
            builder.insert_before(stand_in)
            builder.set_operand(stand_in, position, _reshaped(builder, value, type))
