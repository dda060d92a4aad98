"""Sums of products, as BLAS calls. A convolution is one too, on a view of its image's windows."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from dispatchlens.interpreter.elements import Array, compact
from dispatchlens.interpreter.loops import Operand, extents, part, windows
from dispatchlens.interpreter.nest import Nest
from dispatchlens.ir.core import Value
from dispatchlens.ir.types import Shape

_MULTIPLICATIONS = ("arith.mulf", "arith.muli", "complex.mul")
_LARGEST_FACTOR = 1 << 20  # Elements in a block of a factor that must be computed or copied.
_SHORTEST_SIDE = 512  # BLAS slows down on thinner matrices.
_LONGEST_WINDOW = 64  # A depthwise filter up to this size is quicker one tap at a time.


class Factors(NamedTuple):
    left: Value
    right: Value


def contraction_factors(nest: Nest, term: Value, output: Operand) -> Factors | None:
    """The two sides of `term`, if summing it is worth a matrix product."""
    if term.op.kind.name not in _MULTIPLICATIONS or not 1 < term.type.width <= 64 << term.type.is_complex:
        return None
    left, right = term.op.operands
    in_left, in_right = nest.loops_of(left), nest.loops_of(right)
    summed = nest.loops - output.indexing.used_dims
    rows, columns = in_left - in_right - summed, in_right - in_left - summed
    if not ((rows and columns) or ((rows or columns) and nest.size(summed) > _LONGEST_WINDOW)):
        return None
    # The product comes out row-major, so the output's innermost loop should be a column.
    innermost = [loop for loop in output.indexing.dims if loop in rows | columns][-1]
    return Factors(right, left) if innermost in rows else Factors(left, right)


def contract(nest: Nest, factors: Factors, init: Operand) -> Array:
    """`init` plus the sum of products, unrounded, with a dimension for each loop."""
    assert init.view is not None
    summed = nest.loops - init.indexing.used_dims
    varying = nest.loops_of(*factors)
    kept = [loop for loop in init.indexing.dims if loop in varying]
    order = nest.largest_operand(*factors).inner_first(summed)[::-1]
    block = _block_shape(nest, factors, kept, order)
    starts_at_zero = init.view.size == 1 and not init.view.any()
    total = None
    if block != nest.sizes:
        shape = [size if loop in init.loops or loop in kept else 1 for loop, size in enumerate(nest.sizes)]
        total = np.broadcast_to(init.view, shape).copy()
    for window in windows(nest.sizes, block):
        left, right = nest.evaluate(factors, window)
        product = multiply_aligned(left, right, kept, order, extents(window))
        if total is None:
            return product if starts_at_zero else product + init.view
        part(total, window)[...] += product
    assert total is not None
    return total


def _block_shape(nest: Nest, factors: Factors, kept: list[int], summed: list[int]) -> Shape:
    """Halve outer loops until both factors fit. One that is in memory already fits as it is."""
    block = list(nest.sizes)
    for factor in factors:
        own = [loop for loop in kept if loop in nest.loops_of(factor)]
        is_stored = not nest.computes(factor) and nest.largest_operand(factor).tensor.size >= nest.size(
            frozenset(own + summed)
        )
        while not is_stored and prod([block[loop] for loop in own + summed]) > _LARGEST_FACTOR:
            loops = own if prod([block[loop] for loop in own]) > _SHORTEST_SIDE else summed
            outermost = next(loop for loop in loops if block[loop] > 1)
            block[outermost] = (block[outermost] + 1) // 2
    return tuple(block)


def multiply_aligned(
    left: Array, right: Array, kept: Sequence[int], summed: Sequence[int], sizes: Shape
) -> Array:
    """Multiply two arrays that have a dimension for each loop, and sum over some loops."""
    left, right = compact(left), compact(right)
    batch = [loop for loop in kept if left.shape[loop] > 1 and right.shape[loop] > 1]
    rows = [loop for loop in kept if left.shape[loop] > 1 and loop not in batch]
    columns = [loop for loop in kept if right.shape[loop] > 1 and loop not in batch]
    product = _matmul(
        _matrices(left, batch, rows, summed, sizes), _matrices(right, batch, summed, columns, sizes)
    )
    present = batch + rows + columns
    order = present + [loop for loop in range(len(sizes)) if loop not in present]
    shaped = product.reshape([sizes[loop] if loop in present else 1 for loop in order])
    return shaped.transpose(sorted(range(len(order)), key=order.__getitem__))


def _matrices(
    values: Array, batch: list[int], rows: Sequence[int], columns: Sequence[int], sizes: Shape
) -> Array:
    """A stack of matrices that BLAS can read. It is a view where it can be, or else the cheaper copy."""
    used = [*batch, *rows, *columns]
    shape = tuple([size if loop in used else 1 for loop, size in enumerate(sizes)])
    if values.shape != shape:
        values = np.broadcast_to(values, shape)

    def finest_stride(loops: Sequence[int]) -> float:
        return min([abs(values.strides[loop]) or np.inf for loop in loops if sizes[loop] > 1], default=np.inf)

    is_flipped = finest_stride(rows) < finest_stride(columns)
    outer, inner = (columns, rows) if is_flipped else (rows, columns)
    order = [*batch, *outer, *inner, *[loop for loop in range(len(sizes)) if loop not in used]]
    counts = [sizes[loop] for loop in batch] + [
        prod([sizes[loop] for loop in group]) for group in (outer, inner)
    ]
    stack = values.transpose(order).reshape(counts)
    if stack.strides[-1] != stack.itemsize or stack.strides[-2] < stack.itemsize * stack.shape[-1]:
        stack = np.ascontiguousarray(stack)
    return stack.swapaxes(-1, -2) if is_flipped else stack


def _matmul(left: Array, right: Array) -> Array:
    """BLAS has no integers, but floats are exact for as long as every partial sum fits their mantissa."""
    if left.dtype.kind == "i":
        bound = left.shape[-1] * prod([max(-int(each.min()), int(each.max())) for each in (left, right)])
        if bound <= 1 << 53:
            exact = np.float32 if bound <= 1 << 24 else np.float64
            return np.asarray(left.astype(exact) @ right.astype(exact)).astype(np.int64).astype(left.dtype)
    return np.asarray(left @ right)
