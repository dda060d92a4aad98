"""What was meant by a name that is not defined."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.base.patterns import rare_pattern
from dispatchlens.base.spelling import nearest, with_suggestions
from dispatchlens.ir.core import Value
from dispatchlens.ir.types import UNKNOWN, Type
from dispatchlens.syntax.attribute_parser import BROKEN_ALIAS, Aliases
from dispatchlens.syntax.op_parser import Name

MOST_TRIED: Final = 6
MOST_OFFERED: Final = 3

_ALIAS: Final = rare_pattern(r"[#!][\w$\-]+", re.ASCII)


def intended_values(use: Name, type: Type, outer: dict[str, Value], nearby: dict[str, Value]) -> list[str]:
    """Those of the right type, among `nearby` and the `outer` ones that come before the use."""
    if use.text[1].isdigit():  # One number is as near as another.
        return []
    found = []
    for name in dict.fromkeys(nearest(use.text, [*outer, *nearby])):
        value = nearby.get(name) or outer[name]
        is_visible = name in nearby or value.op.end <= use.start
        if (
            is_visible
            and not name[1].isdigit()
            and (value.type is type or type is UNKNOWN or value.type is UNKNOWN)
        ):
            found.append(name)
    return found[:MOST_OFFERED]


def with_intended_alias(
    error: Diagnostic, text: str, base: int, aliases: Aliases, reads_cleanly: Callable[[str], bool]
) -> Diagnostic:
    """For any syntax error in the statement `text`, which starts at `base`."""
    written = text[error.start - base : error.end - base]
    if not _ALIAS.fullmatch(written) or written in aliases:
        return error
    pattern = re.compile(re.escape(written) + r"(?![\w$.<\-])")
    names = nearest(written, [name for name, value in aliases.items() if name and value is not BROKEN_ALIAS])
    names = [name for name in names[:MOST_TRIED] if reads_cleanly(pattern.sub(name, text))]
    spans = [(base + each.start(), base + each.end()) for each in pattern.finditer(text)]
    return with_suggestions(error, names[:MOST_OFFERED], spans)
