"""Having stand-ins reshape their tensors when the statements that they stand for did in the whole run.

Passes change the ranks of ops, and count on a neighbour's reshape to cancel their own. Without it, the one
that is left over wanders into the window. This only makes a window likelier to be wide enough.
"""

from __future__ import annotations

from typing import Final

from dispatchlens.catalog.defining import Step
from dispatchlens.catalog.dispatch_creation import form_dispatch_regions
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.slots import Slot
from dispatchlens.ir.trail import is_stand_in
from dispatchlens.ir.types import Type
from dispatchlens.queries.reassociation import infer_groups
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.program import Program

_FORMATION: Final = form_dispatch_regions.name


class _Retyping:
    """From some step on, a tensor of this type passed between a slot of the window and one outside it."""

    def __init__(self, inner: object, outer: object, type: Type, is_entering: bool) -> None:
        self.inner = inner
        self.outer = outer
        self.type = type
        self.is_entering = is_entering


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
        self._retypings: dict[int, list[_Retyping]] = {}
        for slot in [whole[key] for key in present if key in whole]:
            for source in slot.inputs:
                if source.key not in present:
                    self._add(slot, source, True)
            for user in slot.users:
                if user.key not in present:
                    self._add(slot, user, False)

    def _add(self, inner: Slot, outer: Slot, is_entering: bool) -> None:
        for step, type in (inner.inputs[outer] if is_entering else outer.inputs[inner]).retypings:
            self._retypings.setdefault(step, []).append(_Retyping(inner.key, outer.key, type, is_entering))

    def before_step(self, number: int, step: Step) -> None:
        if step.name == _FORMATION:  # From here on, reshapes stay where they are.
            self._retypings = {}
        for retyping in self._retypings.get(number, []):
            # An outer op may have been fused into one that has no stand-in.
            known = self._stand_ins.get(retyping.outer)
            for stand_in in self._stand_ins.values() if known is None else [known]:
                function = stand_in.parent
                if function is not None:
                    builder = self._program.builder(function)
                    builder.origins = ()
                    inner = retyping.inner if known is None else None
                    if retyping.is_entering:
                        _retype_results(builder, stand_in, retyping.type, inner)
                    else:
                        _retype_operands(builder, stand_in, retyping.type, inner)


def _retype_results(builder: Builder, stand_in: Op, type: Type, user_key: object) -> None:
    for value in stand_in.results:
        old = value.type
        if _can_reshape(old, type) and (user_key is None or any(_is_in(op, user_key) for op in value.users)):
            builder.set_type(value, type)
            builder.insert_after(stand_in)
            restored = _reshaped(builder, value, old)
            builder.replace_uses(value, restored, restored.op)


def _retype_operands(builder: Builder, stand_in: Op, type: Type, source_key: object) -> None:
    for position, value in enumerate(stand_in.operands):
        if _can_reshape(value.type, type) and (source_key is None or _is_in(value.op, source_key)):
            builder.insert_before(stand_in)
            builder.set_operand(stand_in, position, _reshaped(builder, value, type))
