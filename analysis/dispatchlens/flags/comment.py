"""The `// iree-compile:` comments among those that open a file."""

import re
from collections.abc import Iterator
from typing import Final

MARKER: Final = b"iree-compile:"
HEAD_BYTES: Final = 1 << 16  # The comments are at the top, so we need not search a whole model for them.

_LINE: Final = re.compile(rb"\s*+//[ \t]*+(iree-compile:)?([^\r\n]*+)")
_BYTE_ORDER_MARK: Final = b"\xef\xbb\xbf"


def text_start(data: bytes) -> int:
    return len(_BYTE_ORDER_MARK) if data.startswith(_BYTE_ORDER_MARK) else 0


def flag_spans(data: bytes) -> Iterator[tuple[int, int]]:
    """The stretch of each line that holds flags. A line that ends in `\\` goes on in the next comment."""
    position, is_continued = text_start(data), False
    while position < HEAD_BYTES and (line := _LINE.match(data, position)):
        position = line.end()
        if line[1] or is_continued:
            text = line[2].rstrip()
            is_continued = text.endswith(b"\\")
            yield line.start(2), line.start(2) + len(text) - is_continued


def comment_text(data: bytes) -> str:
    return " ".join([data[start:end].decode("utf-8", "replace") for start, end in flag_spans(data)])


def span_of(data: bytes, word: str) -> tuple[int, int] | None:
    """Where the comment last has `word`, whose value may follow a space."""
    name, equals, value = (re.escape(each.encode()) for each in word.lstrip("-").partition("="))
    pattern = re.compile(rb"(?<![^\s:])-*" + name + (rb"(?:=|\s+)" + value if equals else b"") + rb"(?!\S)")
    found = [each.span() for span in flag_spans(data) for each in pattern.finditer(data, *span)]
    return found[-1] if word and found else None


def marker_span(data: bytes) -> tuple[int, int]:
    start = max(data.find(MARKER, 0, HEAD_BYTES), 0)
    return start, start + len(MARKER)
