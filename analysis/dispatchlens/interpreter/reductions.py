"""Recognising the associative ops that NumPy can reduce, accumulate and scatter with."""

from typing import NamedTuple

import numpy as np

from dispatchlens.interpreter.elements import Array, is_inexact, is_narrow_float, stored_dtype, unsigned
from dispatchlens.interpreter.step import Step
from dispatchlens.ir.core import Value
from dispatchlens.ir.types import Type

_ASSOCIATIVE: dict[str, np.ufunc] = {
    "arith.addf": np.add, "arith.addi": np.add, "complex.add": np.add,
    "arith.mulf": np.multiply, "arith.muli": np.multiply, "complex.mul": np.multiply,
    "arith.maximumf": np.maximum, "arith.maxsi": np.maximum, "arith.maxui": np.maximum,
    "arith.minimumf": np.minimum, "arith.minsi": np.minimum, "arith.minui": np.minimum,
    "arith.maxnumf": np.fmax, "arith.minnumf": np.fmin,
    "arith.andi": np.bitwise_and, "arith.ori": np.bitwise_or, "arith.xori": np.bitwise_xor,
}  # fmt: skip
_ON_BITS: dict[str, np.ufunc] = {
    "arith.addi": np.bitwise_xor,
    "arith.maxsi": np.minimum,
    "arith.minsi": np.maximum,
}


class Combiner(NamedTuple):
    """An associative op that folds `term` into an output."""

    ufunc: np.ufunc
    term: Value
    element: Type
    is_unsigned: bool

    def operand(self, values: Array) -> Array:
        return unsigned(values, self.element) if self.is_unsigned else values


def find_combiner(step: Step, yielded: Value, carried: Value) -> Combiner | None:
    """Recognise `yielded = carried <op> term`, where nothing else sees either of the two."""
    op, element = yielded.op, yielded.type
    ufunc = _ASSOCIATIVE.get(op.kind.name)
    if ufunc is None or carried not in op.operands or carried.use_count != 1 or yielded.use_count != 1:
        return None
    if is_inexact(element) and ufunc in (np.add, np.multiply):
        if step.machine.rounds_each_step or "roundingmode" in op.attrs:
            return None
        note_wide_sum(step, element)
    if element.width == 1:  # As a signed number, true is -1.
        ufunc = _ON_BITS.get(op.kind.name, ufunc)
    return Combiner(ufunc, op.operands[op.operands[0] is carried], element, op.kind.name.endswith("ui"))


def note_wide_sum(step: Step, element: Type) -> None:
    if is_narrow_float(element):
        advice = "--accumulate=as-written rounds at each step"
        step.machine.note(
            f"sums in {element.text} were accumulated in f32 and rounded once; {advice}", step.op
        )


def sum_in_order(values: Array, axis: int, element: Type) -> Array:
    """The running sums along an axis, rounded to `element` at each step."""
    stored = stored_dtype(element)
    return np.add.accumulate(values.astype(stored), axis, stored).astype(values.dtype)
