"""Where a text's lines start, and where two texts differ."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from io import BytesIO
from itertools import accumulate
from typing import Final

_PAGE_LINES: Final = 64


class Lines:
    """Where each line starts. LF, CRLF and CR end a line, as in LSP. Lines are counted from 0.

    The starts are kept in pages, which versions of a text share: an edit moves a later page as a whole.
    """

    def __init__(self, pages: list[list[int]], offsets: list[int], firsts: list[int]) -> None:
        self._pages = pages
        self._offsets = offsets  # Where each page's first line starts now,
        self._firsts = firsts  # and its number.
        self.count: int = firsts[-1] + len(pages[-1])

    def line_of(self, offset: int) -> int:
        number = max(bisect_right(self._offsets, offset) - 1, 0)
        page = self._pages[number]
        return self._firsts[number] + bisect_right(page, offset - self._offsets[number] + page[0]) - 1

    def start_of(self, line: int) -> int:
        number = bisect_right(self._firsts, line) - 1
        page = self._pages[number]
        return page[line - self._firsts[number]] - page[0] + self._offsets[number]

    def edited(self, data: bytes, start: int, old_end: int, new_end: int) -> Lines:
        """The lines of `data`, in which the bytes up to `new_end` replace those from `start` to `old_end`."""
        # One more byte is read on the left, as an edit may join a CR to an LF.
        first, after = (
            bisect_right(self._offsets, max(start - 1, 0)) - 1,
            bisect_right(self._offsets, old_end),
        )
        shift, base, line = new_end - old_end, self._offsets[first], self._firsts[first]
        later = [offset + shift for offset in self._offsets[after:]]
        starts = _line_starts(data[base : later[0]])[:-1] if later else _line_starts(data[base:])
        gained = line + len(starts) - self._firsts[after] if later else 0
        fresh = _paged(starts)
        return Lines(
            self._pages[:first] + fresh._pages + self._pages[after:],
            self._offsets[:first] + [base + each for each in fresh._offsets] + later,
            self._firsts[:first]
            + [line + each for each in fresh._firsts]
            + [each + gained for each in self._firsts[after:]],
        )


def _line_starts(data: bytes) -> list[int]:
    if b"\r" in data:
        data = data.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
    starts = [0, *accumulate(map(len, BytesIO(data)))]
    if data and not data.endswith(b"\n"):
        starts.pop()
    return starts


def _paged(starts: list[int]) -> Lines:
    """A short rest joins the last page, so that edits do not leave ever smaller ones."""
    firsts = list(range(0, max(len(starts) - _PAGE_LINES // 2, 1), _PAGE_LINES))
    pages = [starts[first:after] for first, after in zip(firsts, [*firsts[1:], len(starts)], strict=True)]
    return Lines(pages, [page[0] for page in pages], firsts)


def index_lines(data: bytes) -> Lines:
    return _paged(_line_starts(data))


def changed_span(old: bytes, new: bytes) -> tuple[int, int, int]:
    """Where the texts begin to differ, and where the difference ends in each."""
    view, shorter = memoryview(new), min(len(old), len(new))
    start = _longest_match(shorter, lambda low, high: old.startswith(view[low:high], low))
    tail = _longest_match(
        shorter - start,
        lambda low, high: old.endswith(view[len(new) - high : len(new) - low], 0, len(old) - low),
    )
    return start, len(old) - tail, len(new) - tail


def _longest_match(limit: int, matches: Callable[[int, int], bool]) -> int:
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        if matches(low, middle):
            low = middle
        else:
            high = middle - 1
    return low
