"""Inline weights, which are kept out of the text that we parse.

A long `"0x..."` string or `dense<[...]>` list is replaced by a short stand-in, a string that holds
its digest. Equal data has equal stand-ins, so constants compare as they would in full.
"""

from __future__ import annotations

import re
from _thread import allocate_lock
from collections.abc import Mapping
from io import BufferedIOBase
from typing import Final
from weakref import WeakValueDictionary

from dispatchlens.ir.attributes import Elements
from dispatchlens.ir.core import Op

STAND_IN: Final = re.compile(r'"skipped:(hex|list):(\d+):[0-9a-f]{40}"')

_RESOURCE: Final = r'([\w$.\-]+|"[^"\r\n]*")\s*:\s*("[^"\r\n]*")'
_ALIGNMENT_BYTES: Final = 4  # A resource's blob starts with its alignment.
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


def resources_in(data: bytes) -> dict[str, str]:
    """The blobs of a file's `{-# dialect_resources ... #-}`, by name."""
    start = data.find(b"{-#")
    entries = re.findall(_RESOURCE, data[start:].decode("utf-8", "surrogatepass")) if start >= 0 else []
    return {name.strip('"'): literal for name, literal in entries}


def elements_data(elements: Elements, resources: Mapping[str, str]) -> bytes | str | None:
    """A constant's real data: raw little-endian bytes if it is written in hex, or else its literal.

    None means that the file does not hold it. Raises ValueError on a hex string that is malformed.
    """
    is_resource = elements.keyword == "dense_resource"
    literal = resources.get(elements.literal.strip('"')) if is_resource else elements.literal
    if literal is None:
        return None
    literal = restore_weights(literal)
    if not literal.startswith('"0x'):
        return literal
    return bytes.fromhex(literal[len('"0x') + 2 * _ALIGNMENT_BYTES * is_resource : -1])


def resources_text(root: Op, resources: Mapping[str, str]) -> str:
    """The section that must follow `root` once it is printed, if it uses any resources."""
    ops = [inner for op in root.walk() for inner in (op, *op.payload.body.region.walk())]
    names = {
        each.literal
        for op in ops
        for each in op.attrs.entries.values()
        if isinstance(each, Elements) and each.keyword == "dense_resource"
    }
    entries = [f"{name}: {resources[key]}" for name in sorted(names) if (key := name.strip('"')) in resources]
    return f"{{-# dialect_resources: {{ builtin: {{ {', '.join(entries)} }} }} #-}}\n" if entries else ""
