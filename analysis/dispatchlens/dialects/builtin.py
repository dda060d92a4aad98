"""The builtin dialect."""

from typing import Final

from dispatchlens.ir.core import Block, Op
from dispatchlens.ir.kind import ISOLATED, PURE, SYMBOL_TABLE, define
from dispatchlens.syntax.format import Format


def _give_block(module: Op) -> None:
    if module.regions and not module.regions[0].blocks:
        module.regions[0].append(Block())


MODULE: Final = define(
    "builtin.module",
    "A container of functions, globals and other symbols.",
    Format(
        "",
        "",
        "[[ choice(sym_visibility,public,private,nested) ]] [[ name(sym_name) ]] attributes() region()",
    ),
    ISOLATED | SYMBOL_TABLE,
)
MODULE.finish = _give_block

UNREALIZED_CAST: Final = define(
    "builtin.unrealized_conversion_cast",
    "A placeholder cast that a later conversion is expected to remove.",
    Format("inputs*", "outputs*", "[[ $inputs : type(inputs) ]] to type(outputs) attrs()"),
    PURE,
)
