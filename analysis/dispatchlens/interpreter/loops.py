"""Iteration spaces: their sizes, their blocks, and tensors as the loops see them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from dispatchlens.interpreter.elements import Array, compact
from dispatchlens.interpreter.errors import RunError, UnsupportedError
from dispatchlens.interpreter.lanes import check_indices, gather
from dispatchlens.interpreter.scalars import affine_value
from dispatchlens.ir import affine
from dispatchlens.ir.affine import AffineMap
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.types import Shape

Window = tuple[slice, ...]
"""A box of iterations: a range of each loop."""

BLOCK_SIZE = 1 << 16
"""Iterations in a block. Its values stay in cache, and NumPy's cost for a call is still small."""


def loop_sizes(maps: Sequence[AffineMap], operands: Sequence[Array]) -> Shape:
    sizes: dict[int, int] = {}
    for position, (indexing, operand) in enumerate(zip(maps, operands, strict=True)):
        for loop, size in zip(indexing.dims, operand.shape, strict=True):
            if loop >= 0 and sizes.setdefault(loop, size) != size:
                raise RunError(
                    f"loop d{loop} has {sizes[loop]} steps, but operand {position} gives it {size}"
                )
    if len(sizes) != maps[0].dim_count:
        raise UnsupportedError("the operands' shapes do not give the size of every loop")
    return tuple([sizes[loop] for loop in range(len(sizes))])


def block_shape(sizes: Shape, inner_first: Iterable[int], budget: int = BLOCK_SIZE) -> Shape:
    """Spend the budget on the given loops in turn. Any other loop advances one step at a time."""
    shape = [1] * len(sizes)
    for loop in inner_first:
        pieces = -(-sizes[loop] // budget)
        shape[loop] = -(-sizes[loop] // max(pieces, 1)) or 1
        budget = max(budget // shape[loop], 1)
    return tuple(shape)


def windows(sizes: Shape, block: Shape) -> Iterator[Window]:
    ranges = [
        [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for size, step in zip(sizes, block, strict=True)
    ]
    return product(*ranges)


def blocks_of(shape: Shape) -> Iterator[Window]:
    """Windows that cover a tensor in its own order."""
    return windows(shape, block_shape(shape, reversed(range(len(shape)))))


def whole(sizes: Shape) -> Window:
    return tuple([slice(0, size) for size in sizes])


def extents(window: Window) -> Shape:
    return tuple([each.stop - each.start for each in window])


def loop_index(window: Window, loop: int) -> Array:
    shape = [-1 if each == loop else 1 for each in range(len(window))]
    return np.arange(window[loop].start, window[loop].stop, dtype=np.int64).reshape(shape)


def indices_in(window: Window) -> list[Array]:
    return [loop_index(window, loop) for loop in range(len(window))]


def view_of(tensor: Array, ranges: Sequence[Any]) -> Array:
    """`tensor[ranges]`, which is a view even if there are no dimensions."""
    index: Any = (*ranges, ...)
    return np.asarray(tensor[index])


def part(aligned: Array, window: Window) -> Array:
    """The view of an array, with one dimension for each loop, that a window touches."""
    ranges = [slice(None) if size == 1 else each for size, each in zip(aligned.shape, window, strict=True)]
    return view_of(aligned, ranges)


@memoized
def _linear_form(indexing: AffineMap) -> tuple[tuple[int, tuple[tuple[int, int], ...]], ...] | None:
    """For each result, its constant and its loops with their factors. None if any is not linear."""
    rows = []
    for expr in indexing.results:
        terms = affine.linear_terms(expr)
        offset = terms.pop(affine.constant(1), 0)
        if any(term.kind != affine.DIM for term in terms):
            return None
        rows.append((offset, tuple([(term.value, factor) for term, factor in terms.items()])))
    return tuple(rows)


def aligned_view(tensor: Array, indexing: AffineMap, sizes: Shape) -> Array | None:
    """A view with one dimension for each loop, of size 1 where the map does not use the loop."""
    rows = _linear_form(indexing)
    if rows is None:
        return None
    if indexing.is_projected_permutation:
        order = sorted(range(tensor.ndim), key=indexing.dims.__getitem__)
        spread = [slice(None) if loop in indexing.used_dims else None for loop in range(len(sizes))]
        return view_of(tensor.transpose(order), spread)
    strides, corners = [0] * len(sizes), []
    for (offset, terms), stride in zip(rows, tensor.strides, strict=True):
        spans = [factor * (sizes[loop] - 1) for loop, factor in terms]
        corners.append(offset + np.array([sum(min(x, 0) for x in spans), sum(max(x, 0) for x in spans)]))
        for loop, factor in terms:
            strides[loop] += factor * stride
    check_indices(corners, tensor.shape)
    shape = [size if loop in indexing.used_dims else 1 for loop, size in enumerate(sizes)]
    return as_strided(view_of(tensor, [slice(offset, None) for offset, _ in rows]), shape, strides)


class Operand:
    """A tensor under its indexing map."""

    def __init__(self, tensor: Array, indexing: AffineMap, sizes: Shape) -> None:
        self.tensor = tensor
        self.indexing = indexing
        view = aligned_view(tensor, indexing, sizes)
        self.view = None if view is None else compact(view)  # None under `mod` or a division.
        varying = indexing.used_dims if self.view is None else range(len(sizes))
        shape = sizes if self.view is None else self.view.shape
        self.loops = frozenset([loop for loop in varying if shape[loop] > 1])  # Those that it varies along.

    def read(self, window: Window) -> Array:
        if self.view is not None:
            return part(self.view, window)
        return gather(self.tensor, self._indices(window))

    def write(self, window: Window, values: Array) -> None:
        if self.view is not None:
            part(self.view, window)[...] = values
        else:
            indices = self._indices(window)
            check_indices(indices, self.tensor.shape)
            self.tensor[tuple(indices)] = values

    def _indices(self, window: Window) -> list[Array]:
        loops = indices_in(window)
        return [affine_value(expr, loops, []) for expr in self.indexing.results]

    def inner_first(self, loops: Iterable[int]) -> list[int]:
        """`loops` from the one that moves least through this tensor's memory."""
        strides = {} if self.view is None else {loop: abs(self.view.strides[loop]) for loop in self.loops}
        return sorted(loops, key=lambda loop: (strides.get(loop, np.inf), -loop))
