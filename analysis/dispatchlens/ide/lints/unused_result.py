from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from dispatchlens.base.diagnostic import ERROR, HINT, OUTDATED, Edit, Fix
from dispatchlens.base.edits import line_start
from dispatchlens.ide.lints.lint import Finding, Lint
from dispatchlens.ide.navigation.tree import node_at, regions_of, statement_of
from dispatchlens.ir.core import Body, Op
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.kind import SYMBOL_TABLE

if TYPE_CHECKING:
    from dispatchlens.session.part import Part

_RESULTS: Final = re.compile(rb"%[^=]*?(?=\s*=)")
_LINE_END: Final = re.compile(rb"[ \t]*(?:\r\n?|\n)")


def check(part: Part) -> Iterator[Finding]:
    """Nothing uses the result of an op that has no other effect.

    The compiler drops the op. Often a later op was meant to use it: tensors are values, so `linalg.fill`
    and `tensor.insert_slice` leave their destination as it was and return a new tensor.

    The fix removes the op. The lint waits until the file has no errors, as broken text may hide a use.
    """
    if any(each.severity == ERROR and each.code != OUTDATED for each in part.reading.diagnostics):
        return
    groups = part.parsed.groups
    unused = dict.fromkeys([op for op in groups.unused if op.is_pure and not _is_loose(op)])
    for op in unused:
        yield from _finding(part, op, op.start, op.end)
    for payload, ops in groups.by_payload.items():
        dead = _dead_inside(payload.body)
        for op in ops if dead else ():
            if op not in unused:
                yield from _findings_inside(part, op, dead)


def _is_dead(op: Op) -> bool:
    return bool(op.results) and op.is_unused and op.is_pure


def _is_loose(op: Op) -> bool:
    """A pasted fragment has no function around it, and so no return."""
    return op.parent is None or op.parent.kind.has(SYMBOL_TABLE)


@memoized
def _dead_inside(body: Body) -> tuple[int, ...]:
    return tuple([position for position, op in enumerate(body.ops) if _is_dead(op)])


def _findings_inside(part: Part, op: Op, dead: tuple[int, ...]) -> Iterator[Finding]:
    """A scalar body's ops have no positions, so they are matched with the tree's."""
    statement = statement_of(node_at(part.source, op.start))
    regions = regions_of(statement) if statement else []
    written = [node for region in regions for node in region.children if node.type == "operation"]
    if len(written) == len(op.payload.body.ops) + 1:
        for position in dead:
            yield from _finding(part, op, written[position].start_byte, written[position].end_byte)


def _finding(part: Part, op: Op, start: int, end: int) -> Iterator[Finding]:
    data = part.source.data
    names = _RESULTS.match(data, start, end)
    if names is None:
        return
    first, rest = line_start(data, start), _LINE_END.match(data, end)
    removal = Edit(first, rest.end(), "") if rest and not data[first:start].strip() else Edit(start, end, "")
    message = f"`{names[0].decode('utf-8', 'replace')}` is never used"
    yield Finding(op, message, names.span(), fixes=(Fix("Remove the unused op", (removal,)),))


LINT: Final = Lint("unused-result", HINT, check_ir=check)
