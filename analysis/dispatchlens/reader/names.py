"""The index of names: where each value, block, symbol and alias is spelled in a text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Final

_NAME: Final = re.compile(rb"[%^@#!][\w$.\-]+")
_QUOTED_SYMBOL_SIGNS: Final = (b'@"', b"sym_name", b"as(", b"as (")
_LINE_END: Final = re.compile(rb"[\r\n]")
_PAGE_BYTES: Final = 4096


class _Page:
    """Whole lines of the text. The versions of a file share the pages that no edit has touched."""

    def __init__(self) -> None:
        self.names: set[bytes] | None = None  # Listed when they are first needed.
        self.may_quote_symbols = False


class NameIndex:
    """Never changes: an edit gives a new one. It knows spellings, so it also finds those in comments."""

    def __init__(self, data: bytes, starts: list[int], pages: list[_Page]) -> None:
        self._data = data
        self._starts = starts  # One for each page, and then the end of the text.
        self._pages = pages

    def edited(self, data: bytes, start: int, old_end: int, new_end: int) -> NameIndex:
        """The index of `data`, in which the bytes up to `new_end` replace those from `start` to `old_end`."""
        first, after, shift = self._page_at(start), self._page_at(old_end) + 1, new_end - old_end
        later = [offset + shift for offset in self._starts[after:]]
        touched = _page_starts(data, self._starts[first], later[0])
        pages = self._pages[:first] + [_Page() for _ in touched] + self._pages[after:]
        return NameIndex(data, self._starts[:first] + touched + later, pages)

    def find(self, name: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The spans that spell `name`, in order. It has its sigil. A symbol may also be in quotes."""
        is_symbol = name.startswith(b"@")
        for number in range(self._page_at(start), self._page_at(end) + 1):
            low, high = max(start, self._starts[number]), min(end, self._starts[number + 1])
            spans = self._spelled(name, low, high) if name in self._names_on(number) else []
            if is_symbol and self._pages[number].may_quote_symbols:
                quoted = re.compile(b'@?"' + re.escape(name[1:]) + b'"')
                spans = sorted(spans + [each.span() for each in quoted.finditer(self._data, low, high)])
            yield from spans

    def _spelled(self, name: bytes, start: int, end: int) -> list[tuple[int, int]]:
        spans = []
        while (start := self._data.find(name, start, end)) >= 0:
            whole = _NAME.match(self._data, start, end)
            if whole is not None and whole[0] == name:
                spans.append((start, start + len(name)))
            start += len(name)
        return spans

    def _page_at(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._pages)) - 1

    def _names_on(self, number: int) -> set[bytes]:
        page = self._pages[number]
        if page.names is None:
            text = self._data[self._starts[number] : self._starts[number + 1]]
            page.may_quote_symbols = any(sign in text for sign in _QUOTED_SYMBOL_SIGNS)
            page.names = set(_NAME.findall(text))
        return page.names


def index_names(data: bytes) -> NameIndex:
    starts = _page_starts(data, 0, len(data))
    return NameIndex(data, [*starts, len(data)], [_Page() for _ in starts])


def _page_starts(data: bytes, start: int, end: int) -> list[int]:
    starts = [start]
    while found := _LINE_END.search(data, starts[-1] + _PAGE_BYTES, end - _PAGE_BYTES // 2):
        starts.append(found.end())
    return starts
