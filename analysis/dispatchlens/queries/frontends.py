"""Telling which modules the compiler must lower before we can plan them."""

import re
from typing import Final

from dispatchlens.ir.kind import OpKind

_FRONTENDS: Final = frozenset(["torch", "torch_c", "tm_tensor", "stablehlo", "chlo", "vhlo", "tosa"])
_STATEMENT: Final = r"\n[ \t]*%[\w$.\-]+ = (?:{})\.\w"
_HEAD: Final = 1 << 18


def starts_with_frontend_ops(data: bytes) -> bool:
    """A glance at the text, so that the compiler can start before it is read. False proves nothing."""
    head = data[:_HEAD]
    named = [name for name in _FRONTENDS if f" = {name}.".encode() in head]
    return bool(named and re.search(_STATEMENT.format("|".join(named)).encode(), head))


def has_frontend_ops(kinds: set[OpKind]) -> bool:
    return not _FRONTENDS.isdisjoint([kind.dialect for kind in kinds])
