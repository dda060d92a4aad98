"""The text that the compiler is given for a part, and the way back from its places to the user's."""

import re
from codecs import BOM_UTF8
from typing import Final

from dispatchlens.base.weights import restore_weights
from dispatchlens.document.text import decode, encode
from dispatchlens.ir.core import Op
from dispatchlens.reader.parsed import Parsed

Place = tuple[int, int]  # A line and a column of the text that was handed over, both counted from 1.

PLACE: Final = re.compile(rb'<stdin>"?:(\d+):(\d+)')

_QUOTED: Final = rb'"(?:[^"\\\r\n]|\\.)*+"'
_LOCATION: Final = re.compile(
    _QUOTED + rb"|//[^\r\n]*|((?<![^\r\n])[ \t]*#[\w$.\-]+\s*=\s*loc\(|(?<![\w$.%@#!^=])(?<!= )loc\()"
)
_BRACKET: Final = re.compile(_QUOTED + rb"|[()]")
_BEFORE_COMMENT: Final = re.compile(rb'(?:[^"/]++|' + _QUOTED + rb"|/(?!/))*+(?=//)")


def _without_locations(data: bytes) -> bytes:
    """Blank each `loc(...)`. Given such text, the compiler gives every op its place in it."""
    pieces, kept, position = [], 0, 0 if b"loc(" in data else len(data)
    while found := _LOCATION.search(data, position):
        position, depth = found.end(), 1 if found[1] else 0
        while depth and (bracket := _BRACKET.search(data, position)):
            position, depth = bracket.end(), depth + {b"(": 1, b")": -1}.get(bracket[0], 0)
        if found[1]:
            pieces += [data[kept : found.start()], re.sub(rb"[^\r\n]", b" ", data[found.start() : position])]
            kept = position
    return b"".join([*pieces, data[kept:]])


class Handover:
    """A part without its comments, locations and blank lines.

    Two versions that differ only in those have equal `code`, so the compiler's answer for one holds for both.
    """

    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        data = parsed.source.data
        if data.startswith(BOM_UTF8):
            data = data.replace(BOM_UTF8, b" " * len(BOM_UTF8), 1)
        lines = []
        self._numbers: list[int] = []  # Of each line that is kept, in the part.
        for number, line in enumerate(_without_locations(data).splitlines()):
            code = _BEFORE_COMMENT.match(line) if b"//" in line else None
            if kept := (code[0] if code else line).rstrip():
                lines.append(kept)
                self._numbers.append(number)
        self.code = b"\n".join([*lines, b""])
        self._ops: dict[Place, Op | None] = {}

    def with_weights(self) -> bytes:
        return encode(restore_weights(decode(self.code)))

    def offset_of(self, place: Place) -> int:
        """In the part."""
        (line, column), source = place, self.parsed.source
        if not (line and column):
            return 0
        if line > len(self._numbers):
            return len(source.data)
        lines, number = source.lines, self._numbers[line - 1]
        end = lines.start_of(number + 1) - 1 if number + 1 < lines.count else len(source.data)
        return min(lines.start_of(number) + column - 1, end)

    def op_at(self, place: Place | None) -> Op | None:
        if place is None or not place[0]:
            return None
        if place not in self._ops:
            self._ops[place] = self.parsed.op_at(self.offset_of(place))
        return self._ops[place]
