"""A part's last good hints, which stay on their lines through edits until better ones are known."""

import re
from collections.abc import Hashable
from typing import Final, NamedTuple

from dispatchlens.base.lines import changed_span, index_lines

_RESULTS: Final = re.compile(rb"[ \t]*%[^=\n]*=[ \t]*")


class Mark(NamedTuple):
    """A hint before an op's name."""

    line: int  # In the part, from 0.
    name: bytes
    label: str
    tooltip: str


class HeldHints:
    """It keeps no IR, which later versions may change. `note` is for the holder."""

    def __init__(self, data: bytes, marks: list[Mark], note: Hashable = None) -> None:
        self.note = note
        self._data, self._lines, self._marks = data, index_lines(data), marks

    def follow(self, data: bytes) -> None:
        """Move to the next version of the text. Only hints on the lines that changed may be lost."""
        start, old_end, new_end = changed_span(self._data, data)
        first, last = self._lines.line_of(start), self._lines.line_of(old_end)
        lines = self._lines.edited(data, start, old_end, new_end)
        shift = lines.count - self._lines.count
        self._data, self._lines = data, lines
        if shift:
            moved = [self._moved(mark, first, last, shift) for mark in self._marks]
            self._marks = [mark for mark in moved if mark]

    def _moved(self, mark: Mark, first: int, last: int, shift: int) -> Mark | None:
        if mark.line < first:
            return mark
        shifted = mark._replace(line=mark.line + shift)
        if mark.line > last:
            return shifted
        # The edit began or ended on its line, or else it is gone.
        places = [mark] * (mark.line == first) + [shifted] * (mark.line == last)
        return next((each for each in places if each.name in self._data[slice(*self._span(each))]), None)

    def _span(self, mark: Mark) -> tuple[int, int]:
        line, lines = mark.line, self._lines
        if not 0 <= line < lines.count:
            return 0, 0
        return lines.start_of(line), lines.start_of(line + 1) if line + 1 < lines.count else len(self._data)

    def _offset(self, mark: Mark) -> int:
        """If the op's name is being retyped, the hint stays after its results. -1 if those are gone too."""
        start, end = self._span(mark)
        found = self._data.find(mark.name, start, end)
        results = _RESULTS.match(self._data, start, end) if found < 0 else None
        return results.end() if results else found

    def between(self, start: int, end: int) -> list[tuple[int, Mark]]:
        """The hints in this stretch of the latest text, each with its offset."""
        first, last = self._lines.line_of(start), self._lines.line_of(end)
        placed = [(self._offset(mark), mark) for mark in self._marks if first <= mark.line <= last]
        return [(offset, mark) for offset, mark in placed if start <= offset <= end]
