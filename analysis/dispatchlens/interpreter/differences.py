"""Comparing two tensors."""

from typing import NamedTuple

import numpy as np

from dispatchlens.interpreter.elements import Array, is_inexact, shape_name, signed, to_stored
from dispatchlens.ir.types import Type


class Tolerance(NamedTuple):
    """An element matches if it is within `absolute + relative * |expected|`."""

    absolute: float = 0.0
    relative: float = 0.0


def element_text(value: Array, element: Type) -> str:
    """With the fewest digits that tell it from its neighbours."""
    text = str(int(value) if element.width == 1 else to_stored(np.asarray(value), element)[()])
    return repr(float(text)) if element.is_float else text


def position_text(flat: int, shape: tuple[int, ...]) -> str:
    return str([int(index) for index in np.unravel_index(flat, shape)])


def _excess(actual: Array, expected: Array, element: Type, tolerance: Tolerance) -> Array:
    """By how much each element misses. As in IREE, NaN matches NaN and an infinity only itself."""
    if not is_inexact(element):
        distance = abs(signed(actual).astype(float) - signed(expected).astype(float))
        return np.where(actual == expected, 0, np.maximum(distance, 1))
    wide = np.result_type(actual, np.float64)
    excess = abs(actual.astype(wide) - expected) - (tolerance.absolute + tolerance.relative * abs(expected))
    is_same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return np.where(is_same, 0, np.where(np.isfinite(actual) & np.isfinite(expected), excess, np.inf))


def difference(
    actual: Array, expected: Array, element: Type, tolerance: Tolerance, contrast: str = "{}, expected {}"
) -> str:
    """A sentence on how the tensors differ, with the worst element. Empty if they match."""
    if actual.shape != expected.shape:
        return "the shape is " + contrast.format(shape_name(actual.shape), shape_name(expected.shape))
    with np.errstate(all="ignore"):
        excess = _excess(actual, expected, element, tolerance)
    count = np.count_nonzero(excess > 0)
    if not count:
        return ""
    worst = int(excess.argmax())
    found, wanted = (element_text(each.flat[worst], element) for each in (actual, expected))
    place, values = position_text(worst, actual.shape), contrast.format(found, wanted)
    return f"{count} of {actual.size} element(s) differ; the worst is at {place}: {values}"
