"""Affine quantization."""

from collections.abc import Callable

import numpy as np

from dispatchlens.interpreter.elements import Array, convert, round_to, signed, unsigned
from dispatchlens.interpreter.loops import Operand, blocks_of, loop_sizes
from dispatchlens.interpreter.step import Step, runs


def _integers(step: Step, position: int, values: Array, flag: str) -> Array:
    numbers = (
        unsigned(values, step.op.operands[position].type.element) if flag in step.op.attrs else signed(values)
    )
    return numbers.astype(np.int64)


def _mapped(step: Step, formula: Callable[[Array, Array, Array], Array]) -> Array:
    """`formula` takes values, scales and zero points. Its arithmetic is in the scales' type."""
    maps = step.op.payload.maps
    sizes = loop_sizes(maps, step.values)
    *inputs, output = (
        Operand(*each, sizes) for each in zip([*step.values[:-1], step.values[-1].copy()], maps, strict=True)
    )
    for window in blocks_of(sizes):
        values, scale, *zero_points = (each.read(window) for each in inputs)
        zero = _integers(step, 2, zero_points[0], "zp_unsigned") if zero_points else np.asarray(0)
        output.write(window, convert(formula(values, scale, zero), step.op.result.type.element))
    return output.tensor


@runs("iree_linalg_ext.quantize_affine")
def _quantize(step: Step) -> Array:
    real, attrs = step.op.operands[1].type.element, step.op.attrs

    def formula(values: Array, scale: Array, zero: Array) -> Array:
        shifted = round_to(np.rint(round_to(round_to(values, real) / scale, real)) + zero, real)
        clamped = np.fmin(
            np.fmax(shifted.astype(float), attrs.integer("quant_min")), attrs.integer("quant_max")
        )
        return np.asarray(clamped, np.int64)

    return _mapped(step, formula)


@runs("iree_linalg_ext.dequantize_affine")
def _dequantize(step: Step) -> Array:
    real = step.op.operands[1].type.element

    def formula(values: Array, scale: Array, zero: Array) -> Array:
        return round_to(round_to(_integers(step, 0, values, "input_unsigned") - zero, real) * scale, real)

    return _mapped(step, formula)
