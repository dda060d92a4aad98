"""The linalg ops that are not loop nests with indexing maps."""

from typing import Final

from dispatchlens.ir.core import NO_BODY, Op
from dispatchlens.ir.kind import PURE, define
from dispatchlens.ir.payload import payload
from dispatchlens.syntax.format import Format

_TILING: Final = (
    "[[ outer_dims_perm = ints(outer_dims_perm) ]] inner_dims_pos = ints(inner_dims_pos)"
    " inner_tiles = mixed(inner_tiles) into $dest attrs() : type(source) -> type(dest)"
)


def _note_one_input(op: Op) -> None:
    op.payload = payload(NO_BODY, input_count=1)


def _drop_empty_permutation(op: Op) -> None:
    op.attrs = op.attrs.updated("outer_dims_perm", op.attrs.integers("outer_dims_perm") or None)


SOFTMAX: Final = define(
    "linalg.softmax",
    "Exponentials, normalised to sum to one along a dimension.",
    Format(
        "input output",
        "results*",
        "attrs() dimension ( int(dimension) ) ins ( $input : type(input) ) outs ( $output : type(output) )"
        " [[ -> type(results) ]]",
    ),
    PURE,
)
SOFTMAX.finish = _note_one_input
PACK: Final = define(
    "linalg.pack",
    "Cuts a tensor into tiles, which become its inner dimensions.",
    Format(
        "source dest padding_value? inner_tiles*:index",
        "result?:=dest",
        f"$source [[ padding_value ( $padding_value : type(padding_value) ) ]] {_TILING}",
    ),
    PURE,
)
UNPACK: Final = define(
    "linalg.unpack",
    "Reassembles a tensor from its tiles.",
    Format("source dest inner_tiles*:index", "result?:=dest", f"$source {_TILING}"),
    PURE,
)
PACK.finish = UNPACK.finish = _drop_empty_permutation

for _part in ("filter", "input", "output"):
    _text = (
        "attrs() fmr ( choice(fmr,F_2_3,F_4_3,F_2_5) ) ins ( $input : type(input) )"
        " outs ( $output : type(output) ) -> type(result)"
    )
    _summary = f"Winograd's transform of a convolution's {_part}."
    define(
        f"linalg.winograd_{_part}_transform", _summary, Format("input output", "result", _text), PURE
    ).finish = _note_one_input
