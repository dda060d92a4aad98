"""Sharing of immutable values, and memoising of pure functions on them.

Types, maps, attribute sets and payloads are interned, so `is` compares them and hashing is free. A
model repeats few of them many times, so a pure function of them is nearly always a cache hit.
"""

import sys
from functools import lru_cache
from typing import Any, Final

memoized: Final = lru_cache(maxsize=8192)

_TABLES: Final[list[dict[Any, Any]]] = []


def intern_table() -> dict[Any, Any]:
    """A table for one class of interned values. Add to it with `setdefault`: threads share it."""
    table: dict[Any, Any] = {}
    _TABLES.append(table)
    return table


def interned_count() -> int:
    return sum(len(table) for table in _TABLES)


def release_unused() -> None:
    """Forget the values that nothing else refers to. No other thread may be using the IR."""
    probe = {"": object()}
    unreferenced = sys.getrefcount(probe[""])
    for table in reversed(_TABLES):
        for key in list(table):
            if sys.getrefcount(table[key]) <= unreferenced:
                del table[key]
