"""Cutting a file into parts that are read on their own: a lit test's cases, or a dump's sections."""

import re
from typing import Final, NamedTuple

SECTION_MARKER: Final = b"// -----// IR Dump"

_MARKER: Final = re.compile(rb"// -----(?:// (IR Dump [^\r\n]*?) //----- //|(?=\s|\Z))")


class Span(NamedTuple):
    start: int  # A part starts with its marker.
    end: int
    title: str  # Such as `IR Dump After CSE (cse)`. Empty unless the part is a dump's section.


def split(data: bytes) -> list[Span]:
    """Never empty, and covers all of `data`."""
    spans, start, title = [], 0, ""
    for marker in _MARKER.finditer(data):
        at = marker.start()
        indent = data[max(at - 80, 0) : at].rstrip(b" \t")
        if indent and not indent.endswith((b"\n", b"\r", b"\xef\xbb\xbf")):
            continue
        if at > 0:
            spans.append(Span(start, at, title))
        start, title = at, (marker[1] or b"").decode("utf-8", "replace")
    return [*spans, Span(start, len(data), title)]
