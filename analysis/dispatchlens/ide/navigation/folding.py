"""The stretches of lines that an editor can fold."""

import re
from itertools import groupby
from typing import Final, NamedTuple

from dispatchlens.reader.source import Source

_OPEN_BRACE: Final = re.compile(rb"\{(?=[^{}\r\n]*+(?:[\r\n]|\{))")
_COMMENT: Final = re.compile(rb"//[^\r\n]*")


class Fold(NamedTuple):
    """Lines count from 0. The first stays visible."""

    first: int
    last: int
    category: str  # `comment`, `aliases`, or empty for braces.


def folds(source: Source) -> list[Fold]:
    """Ordered by first line, with one fold for each."""
    root, lines = source.tree.root_node, source.lines
    found: dict[int, Fold] = {}
    for brace in _OPEN_BRACE.finditer(source.data):
        node = root.named_descendant_for_byte_range(*brace.span())
        if node is not None and node.type in ("region", "dictionary", "file_metadata"):
            first, last = lines.line_of(brace.start()), lines.line_of(node.end_byte - 1)
            # The line of the closing brace stays visible: it holds result types, or opens the next region.
            if last - 1 > first:
                found.setdefault(first, Fold(first, last - 1, ""))
    aliases = [lines.line_of(node.start_byte) for node in root.children if node.type == "alias_definition"]
    for fold in _runs(aliases, "aliases") + _runs(_comment_lines(source), "comment"):
        found.setdefault(fold.first, fold)
    return sorted(found.values())


def _comment_lines(source: Source) -> list[int]:
    lines = source.lines
    placed = [(lines.line_of(found.start()), found.start()) for found in _COMMENT.finditer(source.data)]
    return [
        line for line, at in placed if not source.data[lines.start_of(line) : at].strip(b" \t\xef\xbb\xbf")
    ]


def _runs(lines: list[int], category: str) -> list[Fold]:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda each: each[1] - each[0])]
    return [Fold(run[0], run[-1], category) for run in runs if len(run) > 1]
