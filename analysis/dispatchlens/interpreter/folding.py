"""The interpreter as the constant folder uses it."""

import numpy as np

from dispatchlens.interpreter.elements import Array, to_bits
from dispatchlens.interpreter.errors import RunError
from dispatchlens.interpreter.lanes import Lanes
from dispatchlens.interpreter.literals import number_array
from dispatchlens.interpreter.machine import Machine
from dispatchlens.interpreter.scalars import SCALAR_OPS, apply_scalar
from dispatchlens.ir.attributes import Number, number
from dispatchlens.ir.core import Body, Op, Value
from dispatchlens.ir.types import Type


def to_number(value: Array, type: Type) -> Number:
    if not type.is_float:
        return number(int(value), type)
    if np.isfinite(value):
        return number(float(value), type)
    return Number(float(value), type, f"0x{int(to_bits(value, type)):0{type.width // 4}X}")


def _numbers(values: list[Array], results: list[Value]) -> list[Number] | None:
    if not all(result.type.element.is_scalar for result in results):
        return None
    return [to_number(value, result.type.element) for value, result in zip(values, results, strict=True)]


def fold_scalar(op: Op, operands: list[Number]) -> list[Number] | None:
    """The results of an arith, math or affine op, or None if it has none, as when it divides by zero.

    For an op on tensors, the numbers are those of splats.
    """
    if op.kind.name not in SCALAR_OPS:
        return None
    try:
        with np.errstate(all="ignore"):
            return _numbers(apply_scalar(op, [number_array(each) for each in operands]), op.results)
    except RunError:
        return None


def fold_body(body: Body, arguments: list[Number]) -> list[Number] | None:
    """What a body yields for its arguments and then its captures. None if it reads an index, or fails."""
    try:
        with np.errstate(all="ignore"):
            given = zip(body.args + body.captures, map(number_array, arguments), strict=True)
            lanes = Lanes(Machine(), dict(given))
            lanes.run(body.ops)
            return _numbers([lanes.values[value] for value in body.yields], body.yields)
    except RunError:
        return None
