"""Reading what a `loc(...)` says: its frames, and its name."""

from __future__ import annotations

import re
from typing import Final, NamedTuple

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.ir.core import Op
from dispatchlens.syntax.cursor import STRING, Cursor

MOST_FRAMES: Final = 64  # The innermost ones. Aliases can double a stack on each line.

_ALIAS: Final = rare_pattern(rb"(#[\w$.\-]+)\s*=\s*loc\s*\(")
_KEYWORD: Final = rare_pattern(rb"loc\s*\(")
_TOKEN: Final = rare_pattern(
    rb"(" + STRING.pattern.encode() + rb")(?:\s*:\s*(\d{1,9})(?:\s*:\s*(\d{1,9}))?)?|(#[\w$.\-]+)|[()<>]"
)
_LONGEST: Final = 1 << 16


class Frame(NamedTuple):
    file: str  # As written: it may be relative, or no file at all.
    line: int  # Both count from 1, with 0 for unknown.
    column: int


class Location:
    def __init__(self, frames: tuple[Frame, ...], name: str) -> None:
        self.frames = frames  # A callee comes before its caller. Fused locations follow each other.
        self.name = name  # The first, such as JAX's `jit(f)/block0/add`.


NOWHERE: Final = Location((), "")


class Locations:
    """The locations of one module's text. Nothing is read before it is asked for."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.are_present = b"loc(" in data
        self._starts: dict[bytes, int] | None = None
        self._aliases: dict[bytes, Location] = {}

    def _alias_starts(self) -> dict[bytes, int]:
        if self._starts is None:
            self._starts = {found[1]: found.end() for found in _ALIAS.finditer(self._data)}
        return self._starts

    def _tokens(self, start: int) -> tuple[list[re.Match[bytes]], int]:
        """The strings and aliases from `start`, which follows `loc(`, and where its bracket closes."""
        tokens: list[re.Match[bytes]] = []
        depth, in_metadata = 1, 0
        for token in _TOKEN.finditer(self._data, start, start + _LONGEST):
            text = token[0]
            if text == b"<" or text == b">":
                in_metadata += 1 if text == b"<" else -1
            elif text == b"(" or text == b")":
                depth += 1 if text == b"(" else -1
                if depth == 0:
                    return tokens, token.end()
            elif in_metadata <= 0:
                tokens.append(token)
        return [], start

    def _resolve(self, alias: bytes) -> Location:
        """Without recursion, as a stack may be thousands of aliases deep. A cycle counts as unknown."""
        starts, known = self._alias_starts(), self._aliases
        waiting: list[tuple[bytes, list[re.Match[bytes]] | None]] = [(alias, None)]
        while waiting:
            name, tokens = waiting.pop()
            if tokens is not None:
                known[name] = self._joined(tokens)
            elif name not in known:
                known[name] = NOWHERE
                found = self._tokens(starts[name])[0] if name in starts else []
                waiting.append((name, found))
                waiting += [(token[4], None) for token in found if token[4]]
        return known[alias]

    def _joined(self, tokens: list[re.Match[bytes]]) -> Location:
        frames: list[Frame] = []
        name = ""
        for token in tokens:
            if token[4]:
                inner = self._aliases.get(token[4]) or self._resolve(token[4])
                if len(tokens) == 1:
                    return inner
                frames += inner.frames
                name = name or inner.name
            elif token[2]:
                frames.append(Frame(_string(token[1]), int(token[2]), int(token[3] or 0)))
            else:
                name = name or _string(token[1])
        return Location(tuple(dict.fromkeys(frames))[:MOST_FRAMES], name)

    def between(self, start: int, end: int) -> Location:
        """What the strings and aliases of this stretch of a location say."""
        return self._joined([each for each in _TOKEN.finditer(self._data, start, end) if each[1] or each[4]])

    def starting_at(self, offset: int) -> Location:
        """`offset` follows `loc(`."""
        return self._joined(self._tokens(offset)[0])

    def of(self, op: Op) -> Location:
        """The one that ends the op's text. Others belong to its arguments or to the ops inside it."""
        start = op.end if self.are_present and self._data.endswith(b")", 0, op.end) else -1
        while (
            start >= 0 and (start := self._data.rfind(b"loc", max(op.start, op.end - _LONGEST), start)) >= 0
        ):
            if keyword := _KEYWORD.match(self._data, start):
                tokens, close = self._tokens(keyword.end())
                if close == op.end:
                    return self._joined(tokens)
        return NOWHERE


def _string(literal: bytes) -> str:
    return Cursor(literal.decode("latin-1")).string()
