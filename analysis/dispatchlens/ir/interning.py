"""Sharing of immutable values, and memoising of pure functions on them.

Types, maps, attribute sets and payloads are interned, so `is` compares them and hashing is free. A
model repeats few of them many times, so a pure function of them is nearly always a cache hit.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Final, Generic, TypeVar

_MOST_ENTRIES: Final = 8192

K = TypeVar("K")
V = TypeVar("V")

_CLEARERS: Final[list[Callable[[], None]]] = []
_TABLES: Final[list[dict[Any, Any]]] = []


def memoized(function: Callable[..., V]) -> Callable[..., V]:
    cached = lru_cache(maxsize=_MOST_ENTRIES)(function)
    _CLEARERS.append(cached.cache_clear)
    return cached


def clear_caches() -> None:
    """Of memoised functions and bounded caches. They keep interned values alive."""
    for clear in _CLEARERS:
        clear()


def intern_table() -> dict[Any, Any]:
    """A table for one class of interned values. Add to it with `setdefault`: threads share it."""
    table: dict[Any, Any] = {}
    _TABLES.append(table)
    return table


def interned_count() -> int:
    return sum(len(table) for table in _TABLES)


def _references(table: dict[Any, Any], key: object) -> int:
    """One function counts for the probe and the values, as compiling changes how many it adds itself."""
    return sys.getrefcount(table[key])


def release_unused() -> None:
    """Forget the values that nothing else refers to. No other thread may be using the IR."""
    unreferenced = _references({"": object()}, "")
    for table in _TABLES[::-1]:
        for key in list(table):
            if _references(table, key) <= unreferenced:
                del table[key]


class BoundedCache(Generic[K, V]):
    """For results that are found by a key but computed from more than the key. It starts afresh when full."""

    def __init__(self) -> None:
        self._entries: dict[K, V] = {}
        _CLEARERS.append(self.clear)

    def clear(self) -> None:
        self._entries = {}

    def get(self, key: K) -> V | None:
        return self._entries.get(key)

    def put(self, key: K, value: V) -> V:
        if len(self._entries) >= _MOST_ENTRIES:
            self.clear()
        self._entries[key] = value
        return value
