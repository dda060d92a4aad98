"""Loop nests whose body carries a value in a way that we do not recognise, such as an argmax."""

from collections.abc import Callable

import numpy as np

from dispatchlens.interpreter.elements import Array
from dispatchlens.interpreter.errors import RunError
from dispatchlens.interpreter.loops import BLOCK_SIZE, Operand, Window, block_shape, windows
from dispatchlens.interpreter.nest import Nest


def run_in_order(nest: Nest) -> list[Array]:
    """Keep the order of the iterations that may touch the same output element."""
    outputs = [
        nest.writable_output(position, keep_contents=True) for position in range(len(nest.body.yields))
    ]
    independent = nest.loops.intersection(*[output.indexing.dims for output in outputs])
    ordered = sorted(nest.loops - independent)
    block = list(block_shape(nest.sizes, nest.largest_operand(*nest.body.yields).inner_first(independent)))
    is_carried = bool(ordered) and not any(ordered[-1] in output.indexing.used_dims for output in outputs)
    if is_carried:
        block[ordered[-1]] = nest.sizes[ordered[-1]]
    for window in windows(nest.sizes, tuple(block)):
        state = [output.read(window) for output in outputs]
        state = _carry(nest, window, ordered[-1], state) if is_carried else _step(nest, window, state)
        _write(outputs, window, state)
    return [output.tensor for output in outputs]


def _step(nest: Nest, window: Window, state: list[Array]) -> list[Array]:
    return nest.evaluate(tuple(nest.body.yields), window, True, state)


def _write(outputs: list[Operand], window: Window, state: list[Array]) -> None:
    copies = [values.copy() for values in state]  # A body may yield one output as another.
    for output, values in zip(outputs, copies, strict=True):
        output.write(window, values)


def _carry(nest: Nest, window: Window, loop: int, state: list[Array]) -> list[Array]:
    def advance(steps: slice, state: list[Array]) -> list[Array]:
        return _step(nest, (*window[:loop], steps, *window[loop + 1 :]), state)

    return carry(advance, state, loop, nest.sizes[loop])


def carry(
    advance: Callable[[slice, list[Array]], list[Array]], state: list[Array], loop: int, size: int
) -> list[Array]:
    """Run one loop to its end, skipping the steps that change nothing.

    A search seldom changes what it carries. So we try many steps at once on the current state, and
    take up from the first that changes it. The result is that of running each step, for any body.
    """
    position, width, widest = 0, 1, max(BLOCK_SIZE // max(state[0].size, 1), 1)
    while position < size:
        width = min(width, widest, size - position)
        try:
            tried = advance(slice(position, position + width), state)
        except RunError:
            if width == 1:
                raise
            widest = 1  # The fault may lie in a step that was tried on a stale state.
            continue
        changes = _changing_steps(state, tried, loop) if widest > 1 else np.zeros(1, int)
        if changes.size:
            first = int(changes[0])
            state = [values.take([min(first, values.shape[loop] - 1)], loop) for values in tried]
            position, width = position + first + 1, 4 * first + 1
        else:
            position, width = position + width, 4 * width
    return state


def _changing_steps(state: list[Array], tried: list[Array], loop: int) -> Array:
    others = tuple([axis for axis in range(state[0].ndim) if axis != loop])
    changed = np.zeros(1, bool)
    for before, after in zip(state, tried, strict=True):
        if before.dtype.kind == "f":  # By bits, so that a NaN that stays is no change and -0 for +0 is one.
            before, after = before.view(f"u{before.itemsize}"), after.view(f"u{after.itemsize}")
        changed = changed | (before != after).any(others)
    return np.flatnonzero(changed)
