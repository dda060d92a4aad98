"""One module's text together with its IR, and finding the ops at a place in that text."""

from __future__ import annotations

import re
from _thread import allocate_lock
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from typing import Final

from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.document.limits import LONGEST_PART, too_long
from dispatchlens.document.splitting import SECTION_MARKER
from dispatchlens.ir.core import Op
from dispatchlens.reader.expectations import without_expected
from dispatchlens.reader.groups import OpGroups
from dispatchlens.reader.reading import Reading
from dispatchlens.reader.source import Source

_HEAD: Final = re.compile(rb'(?:%[^=]*=\s*)?("?[\w$.]*"?)')


class Parsed:
    """The text is read when its IR is first needed. `previous` is an earlier version, and only saves time."""

    def __init__(self, data: bytes, previous: Parsed | None = None) -> None:
        self.data = data
        self.refusal = too_long("this module", LONGEST_PART) if len(data) > LONGEST_PART else ""
        self.source: Source = Source(b"" if self.refusal else data, previous.source if previous else None)
        self._lock = allocate_lock()
        self._reading: Reading | None = None
        self._groups: OpGroups | None = None
        self._ops: list[Op] | None = None

    @property
    def reading(self) -> Reading:
        if self._reading is None:
            with self._lock:
                self._reading = self._reading or self._read()
        return self._reading

    @property
    def is_read(self) -> bool:
        return self._reading is not None

    def _read(self) -> Reading:
        code = "limit"
        try:
            if not self.refusal:
                return self.source.read()
        except Exception as error:
            code, self.refusal = "internal-error", f"Dispatchlens failed to read this module: {error!r}"
        reading = Source(b"").read()
        reading.diagnostics = [Diagnostic(0, 0, code, self.refusal)]
        return reading

    @property
    def is_excerpt(self) -> bool:
        """Whether this is a dump's section that shows one op of a module, and not the module."""
        return self.data.startswith(SECTION_MARKER) and self.reading.module.start == 0

    @property
    def resources(self) -> Mapping[str, str]:
        return self.reading.resources

    def errors(self) -> list[Diagnostic]:
        """What the reader and the verifier found, less what a lit test expects."""
        found = self.reading.diagnostics
        if self.is_excerpt:
            # The op's parent and the module's other symbols are not shown, so nothing is known of them.
            tops = {op.start for op in self.reading.module.entry.ops()}
            found = [each for each in found if not _needs_context(each, tops)]
        return without_expected(self.source, found)

    @property
    def ops(self) -> list[Op]:
        """In the order of the text."""
        if self._ops is None:
            self._ops = self.reading.module.walk()
        return self._ops

    @property
    def groups(self) -> OpGroups:
        if self._groups is None:
            self._groups = OpGroups(self.ops)
        return self._groups

    def ops_starting_in(self, start: int, end: int) -> list[Op]:
        ops = self.ops
        return ops[bisect_left(ops, start, key=_start) : bisect_right(ops, end, key=_start)]

    def op_at(self, offset: int) -> Op | None:
        """The innermost op whose text holds `offset`. A scalar body belongs to its op."""
        index = bisect_right(self.ops, offset, key=_start)
        op = self.ops[index - 1] if index else None
        while op is not None and not op.start <= offset < op.end:
            op = op.parent
        return op

    def name_span(self, op: Op) -> tuple[int, int]:
        """Where the op's name is, after its results."""
        head = _HEAD.match(self.source.data, op.start, op.end)
        return head.span(1) if head else (op.start, op.start)


def _start(op: Op) -> int:
    return op.start


def _needs_context(error: Diagnostic, top_op_starts: set[int]) -> bool:
    return error.code == "undefined-symbol" or (error.code == "invalid-op" and error.start in top_op_starts)
