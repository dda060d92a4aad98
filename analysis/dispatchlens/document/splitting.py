"""Cutting a file into parts that are read on their own: a lit test's cases, or a dump's sections."""

import re
from typing import Final, NamedTuple

from dispatchlens.base.lines import changed_span
from dispatchlens.base.patterns import rare_pattern

SECTION_MARKER: Final = b"// -----// IR Dump"

_MARKER_START: Final = b"// -----"
_MARKER: Final = re.compile(rb"// -----(?:// (IR Dump [^\r\n]*?) //----- //|(?=\s|\Z))")
# What else the compiler writes to standard error: a report's banner, a diagnostic, or a crash.
_LOG: Final = rare_pattern(
    rb"\n(?:===-{20,}===|\[\s*\{\"|(?![\s%^#!}]|//)[^\r\n{@]{0,4096}?\b(?:error|warning|note|remark): "
    rb"|LLVM ERROR: |Stack dump|(?i:please) (?:report|submit) |[\w./+-]+: \S+:\d+: )"
)
_BLANKED: Final = bytes([code if code in b"\r\n" else ord(" ") for code in range(256)])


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


def split_edited(old: bytes, spans: list[Span], new: bytes) -> list[Span]:
    """As `split(new)`, given the spans of `old`. Only the lines that changed are searched for markers."""
    start, old_end, new_end = changed_span(old, new)
    first, last, shift = old.rfind(b"\n", 0, start) + 1, old.find(b"\n", old_end), new_end - old_end
    if (
        last < 0
        or first == 0
        or _MARKER_START in old[first:last]
        or _MARKER_START in new[first : last + shift]
    ):
        return split(new)
    return [
        Span(low + shift * (low > start), high + shift * (high > start), title) for low, high, title in spans
    ]


def log_start(data: bytes, start: int, end: int) -> int:
    """Where the IR of a dump's section stops. The compiler's other output runs from there to the next one."""
    found = _LOG.search(b"\n" + data[start:end])
    return end if found is None else start + found.start()


def without_log(section: bytes) -> bytes:
    """Its lines and offsets are kept."""
    end = log_start(section, 0, len(section))
    return section[:end] + section[end:].translate(_BLANKED)
