"""Finding the ops at a place in a part's text."""

import re
from bisect import bisect_left, bisect_right
from typing import Final

from dispatchlens.document.snapshot import Part
from dispatchlens.ir.core import Op

_HEAD: Final = re.compile(rb'(?:%[^=]*=\s*)?("?[\w$.]*"?)')


def _start(op: Op) -> int:
    return op.start


def ops_in_order(part: Part) -> list[Op]:
    return part.reading.module.walk()


def ops_starting_in(part: Part, start: int, end: int) -> list[Op]:
    ops = part.cached(ops_in_order)
    return ops[bisect_left(ops, start, key=_start) : bisect_right(ops, end, key=_start)]


def op_at(part: Part, offset: int) -> Op | None:
    """The innermost op whose text holds `offset`. A scalar body belongs to its op."""
    ops = part.cached(ops_in_order)
    index = bisect_right(ops, offset, key=_start)
    op = ops[index - 1] if index else None
    while op is not None and not op.start <= offset < op.end:
        op = op.parent
    return op


def name_span(part: Part, op: Op) -> tuple[int, int]:
    """Where the op's name is, after its results."""
    head = _HEAD.match(part.source.data, op.start, op.end)
    return head.span(1) if head else (op.start, op.start)


def op_on_line(part: Part, line: int, offset: int = 0) -> Op | None:
    """`line` counts from 0. An `offset` before or after the line's text means the op on that line."""
    start, end = (each - part.start for each in part.text.line_span(line))
    text = part.source.data[max(start, 0) : end]
    first, last = end - len(text.lstrip()), start + len(text.rstrip()) - 1
    return op_at(part, max(first, min(offset, last)))
