"""Laying a convolution's windows out as a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dispatchlens.interpreter.elements import Array
from dispatchlens.interpreter.lanes import gather
from dispatchlens.interpreter.loops import blocks_of, indices_in
from dispatchlens.interpreter.scalars import split_index
from dispatchlens.interpreter.step import Step, runs, with_sizes
from dispatchlens.ir.types import DYNAMIC


def _coordinates(step: Step, indices: list[Array]) -> list[Array]:
    """Each output index, split by its `output_sizes`: the batch's, then the image's, then the window's."""
    order, dynamic = step.op.attrs.integers("output_perm"), step.integers("output_sizes")
    found: list[Array] = []
    for position, static in enumerate(step.op.attrs.groups("static_output_sizes")):
        index = indices[order.index(position)] + step.mixed("offsets")[position]
        found += split_index(index, with_sizes(static, dynamic)[1:])
        dynamic = dynamic[static.count(DYNAMIC) :]
    return found


def _source_indices(step: Step, indices: list[Array]) -> list[Array]:
    listed, coordinates = step.op.attrs.integers, iter(_coordinates(step, indices))
    found = {dim: next(coordinates) for dim in listed("batch_pos")}
    found |= {
        dim: next(coordinates) * stride
        for dim, stride in zip(listed("m_pos"), listed("strides"), strict=True)
    }
    dilations = dict(zip(listed("m_pos"), listed("dilations"), strict=True))
    unbatched = sorted(listed("m_pos") + listed("k_pos"))
    for position, coordinate in zip(listed("input_k_perm"), coordinates, strict=True):
        dim = unbatched[position]
        found[dim] = found.get(dim, 0) + coordinate * dilations.get(dim, 1)
    lows = step.mixed("input_pad_low") or (0,) * len(found)
    return [found[dim] - low for dim, low in enumerate(lows)]


def _within(indices: list[Array], lows: Sequence[int], highs: Sequence[int]) -> Any:
    inside: Any = True
    for index, low, high in zip(indices, lows, highs, strict=False):
        inside = inside & (low <= index) & (index < high)
    return inside


@runs("iree_linalg_ext.im2col")
def _im2col(step: Step) -> Array:
    source, output, padding = step.values[0], np.empty_like(step.values[-1]), step.group("pad_value")
    ends = [size - high for size, high in zip(output.shape, step.mixed("output_pad_high"), strict=False)]
    for window in blocks_of(output.shape):
        indices = _source_indices(step, indices_in(window))
        if not padding:
            output[window] = gather(source, indices)
            continue
        inside = _within(indices, [0] * source.ndim, source.shape)
        inside = inside & _within(indices_in(window), step.mixed("output_pad_low"), ends)
        values = gather(source, [np.where(inside, index, 0) for index in indices])
        output[window] = np.where(inside, values, padding[0])
    return np.asarray(output)
