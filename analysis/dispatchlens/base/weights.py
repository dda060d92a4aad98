"""Inline weights, which are kept out of the text that we parse.

A long `"0x..."` string or `dense<[...]>` list is replaced by a short stand-in, a string that holds
its digest. Equal data has equal stand-ins, so constants compare as they would in full.
"""

from __future__ import annotations

import re
from _thread import allocate_lock
from io import BufferedIOBase
from typing import Final
from weakref import WeakValueDictionary

from dispatchlens.base.patterns import rare_pattern

STAND_IN: Final = rare_pattern(r'"skipped:(hex|list):(\d+):[0-9a-f]{40}"')

_RESOURCE: Final = r'([\w$.\-]+|"[^"\r\n]*")\s*:\s*("[^"\r\n]*")'
_READING: Final = allocate_lock()


class Blob:
    """The place of one skipped literal: a quoted hex string or a bracketed list."""

    def __init__(self, file: BufferedIOBase, start: int, length: int) -> None:
        self._file = file
        self._start = start
        self.length = length

    def read(self) -> bytes:
        with _READING:
            self._file.seek(self._start)
            return self._file.read(self.length)


# By stand-in. The texts that hold a blob keep it alive.
BLOBS: Final[WeakValueDictionary[str, Blob]] = WeakValueDictionary()


def restore_weights(text: str) -> str:
    """Put the real data back into printed IR, or into a piece of a document's text."""

    def written(found: re.Match[str]) -> str:
        blob = BLOBS.get(found[0])
        return found[0] if blob is None else blob.read().decode("ascii")

    return STAND_IN.sub(written, text) if '"skipped:' in text else text


def resources_in(metadata: bytes) -> dict[str, str]:
    """The blobs of a `{-# dialect_resources ... #-}`, by name."""
    entries = re.findall(_RESOURCE, metadata.decode("utf-8", "surrogatepass")) if metadata else []
    return {name.strip('"'): literal for name, literal in entries}
