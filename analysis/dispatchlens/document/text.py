"""A file's text, and the mapping between our offsets and an editor's lines and columns.

Offsets count bytes of `Text.data`, in which inline weights have stand-ins. Lines and columns
describe the file as the user sees it.
"""

from __future__ import annotations

import sys
from bisect import bisect_left
from io import BytesIO
from typing import Final

from dispatchlens.base.lines import Lines, index_lines
from dispatchlens.base.weights import restore_weights
from dispatchlens.document.skipping import SHORTEST_SKIPPED, Skip, skip_weights

UTF8: Final = "utf-8"
UTF16: Final = "utf-16"
UTF32: Final = "utf-32"  # Columns count characters.

Position = tuple[int, int]  # A line and a column, both counted from 0.


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def encode(text: str) -> bytes:
    """An editor may send half of a surrogate pair."""
    return text.encode("utf-8", "surrogatepass")


class Text:
    """Never changes: an edit gives a new one."""

    def __init__(self, data: bytes, skips: list[Skip], lines: Lines | None = None) -> None:
        self.data = data
        self.skips = skips
        self._lines = lines
        self.byte_order_mark = b""  # What stood before `data` in the file that it was loaded from.

    @staticmethod
    def of(data: bytes) -> Text:
        if len(data) < SHORTEST_SKIPPED:
            return Text(data, [])
        return Text(*skip_weights(BytesIO(data), sys.maxsize, copy=True))

    @property
    def lines(self) -> Lines:
        if self._lines is None:
            self._lines = index_lines(self.data)
        return self._lines

    def line_span(self, line: int) -> tuple[int, int]:
        """Without the line's ending. Lines past the last are empty."""
        lines = self.lines
        if line + 1 >= lines.count:
            return lines.start_of(line) if line < lines.count else len(self.data), len(self.data)
        end = lines.start_of(line + 1)
        return lines.start_of(line), end - (2 if self.data.endswith(b"\r\n", 0, end) else 1)

    def position(self, offset: int, encoding: str = UTF32) -> Position:
        line = self.lines.line_of(offset)
        start = self.lines.start_of(line)
        column = width(self.data[start:offset], encoding)
        if self.skips:
            column += sum([skip.hidden for skip in self._skips_in(start, offset) if skip.end <= offset])
        return line, column

    def offset(self, position: Position, encoding: str = UTF32) -> int:
        """A column past the end of its line means the end. One inside skipped data means its start."""
        return self._locate(position, encoding)[0]

    def edited(self, start: Position, end: Position, new: bytes, encoding: str = UTF32) -> Text:
        (first, into_first), (last, into_last) = sorted(
            [self._locate(each, encoding) for each in (start, end)]
        )
        if into_first:
            new = self._real_token(first)[:into_first] + new
        if into_last:
            new += self._real_token(last)[into_last:]
            last = self._skips_in(last, last + 1)[0].end
        return self._replaced(first, last, new)

    def _replaced(self, start: int, end: int, new: bytes) -> Text:
        # A keystroke can complete a literal, so the text around it is searched again: as far as the
        # ends of the line, or the nearest stand-ins.
        before, after = self._skips_in(0, start), self._skips_in(end, len(self.data))
        low = max(self.lines.start_of(self.lines.line_of(start)), before[-1].end if before else 0)
        high = min(self.line_span(self.lines.line_of(end))[1], after[0].start if after else len(self.data))
        high = max(high, end)
        middle = Text.of(self.data[low:start] + new + self.data[end:high])
        view = memoryview(self.data)
        data = b"".join([view[:low], middle.data, view[high:]])
        shift = len(data) - len(self.data)
        skips = before + [skip.moved(low) for skip in middle.skips] + [skip.moved(shift) for skip in after]
        return Text(data, skips, self.lines.edited(data, low, high, high + shift))

    def _skips_in(self, start: int, end: int) -> list[Skip]:
        return self.skips[bisect_left(self.skips, (start,)) : bisect_left(self.skips, (end,))]

    def _real_token(self, start: int) -> bytes:
        return restore_weights(decode(self.data[start : self._skips_in(start, start + 1)[0].end])).encode()

    def _locate(self, position: Position, encoding: str) -> tuple[int, int]:
        """An offset, and how far into the skipped token at that offset the position lies."""
        line, column = position
        start, end = self.line_span(line)
        for skip in self._skips_in(start, end):
            gap = width(self.data[start : skip.start], encoding)
            if column <= gap:
                break
            column -= gap
            length = skip.end - skip.start + skip.hidden
            if column < length:
                return skip.start, column
            start, column = skip.end, column - length
        return start + _length(self.data[start:end], column, encoding), 0


def width(data: bytes, encoding: str) -> int:
    if encoding == UTF8 or data.isascii():
        return len(data)
    characters = len(data.translate(None, _CONTINUATIONS))
    return characters + (len(data) - len(data.translate(None, _PAIR_STARTS)) if encoding == UTF16 else 0)


def _length(line: bytes, column: int, encoding: str) -> int:
    """How many bytes the first `column` units take. Part of a character counts as all of it."""
    if line.isascii():
        return min(column, len(line))
    length = bisect_left(range(len(line)), column, key=lambda end: width(line[:end], encoding))
    while length < len(line) and line[length] in _CONTINUATIONS:
        length += 1
    return length


_CONTINUATIONS: Final = bytes(range(0x80, 0xC0))
_PAIR_STARTS: Final = bytes(range(0xF0, 0xF8))  # These characters take two UTF-16 units.
