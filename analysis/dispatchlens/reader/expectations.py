"""A lit test's `// expected-error` comments, which announce errors that are meant to be there."""

import re
from typing import Final

from dispatchlens.base.diagnostic import ERROR, Diagnostic
from dispatchlens.base.patterns import rare_pattern
from dispatchlens.reader.source import Source

_EXPECTATION: Final = rare_pattern(rb"expected-error(?:-re)? *(?:@([+-]\d{1,9}|above|below|unknown))? *\{\{")
_ANY_EXPECTATION: Final = rare_pattern(rb"\s*//.*expected-(?:error|warning|note|remark)")


def without_expected(source: Source, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Our wording is not MLIR's, so an error is matched by the statement that it lies in."""
    if not diagnostics or not source.count(b"expected-error"):
        return diagnostics
    spans = [_announced_span(source, found) for found in _EXPECTATION.finditer(source.data)]
    return [
        each
        for each in diagnostics
        if each.severity != ERROR or not any(start <= each.start < end for start, end in spans)
    ]


def _announced_span(source: Source, expectation: re.Match[bytes]) -> tuple[int, int]:
    lines = source.lines

    def start_of(line: int) -> int:
        return lines.start_of(line) if line < lines.count else len(source.data) + 1

    line, where = lines.line_of(expectation.start()), expectation[1] or b"+0"
    if where == b"unknown":
        return 0, start_of(lines.count)
    if where in (b"above", b"below"):
        step = 1 if where == b"below" else -1
        line += step
        while 0 <= line < lines.count and _ANY_EXPECTATION.match(
            source.data[start_of(line) : start_of(line + 1)]
        ):
            line += step
    else:
        line += int(where)
    if not 0 <= line < lines.count:
        return 0, 0
    # MLIR reports at an op's name, where we may point at a token further on in it.
    start, end = start_of(line), start_of(line + 1)
    text = source.data[start:end]
    first = start + len(text) - len(text.lstrip())
    node = source.tree.root_node.descendant_for_byte_range(first, first + 1)
    while node is not None and node.type not in ("operation", "malformed", "block_label", "alias_definition"):
        node = node.parent
    return start, max(end, node.end_byte) if node is not None and node.start_byte >= start else end
