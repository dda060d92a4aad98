"""IREE's iree_encoding dialect: tensors whose layout is chosen later."""

from typing import Final

from dispatchlens.ir.kind import PURE, define
from dispatchlens.syntax.format import Format

_CONVERSION: Final = "attrs() $source [[ encoding_dims { $encoding_dims } ]] : type(source) -> type(result)"

SET_ENCODING: Final = define(
    "iree_encoding.set_encoding",
    "Puts a tensor into an encoded layout.",
    Format("source encoding_dims*:index", "result", _CONVERSION),
    PURE,
)
UNSET_ENCODING: Final = define(
    "iree_encoding.unset_encoding",
    "Takes a tensor out of an encoded layout.",
    Format("source result_dims*:index encoding_dims*:index", "result", f"{_CONVERSION} sizes(result_dims)"),
    PURE,
)
