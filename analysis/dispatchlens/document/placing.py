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
