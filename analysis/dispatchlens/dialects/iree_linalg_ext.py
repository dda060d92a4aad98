"""IREE's iree_linalg_ext dialect: tensor ops that linalg cannot express.

As with linalg, `op.inputs` and `op.inits` give the `ins` and `outs`, and a region is the payload's body.
Any other operands, such as `index_base`, come last among `op.inputs`; `op.group` tells them apart.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.dialects.common import RETURN_SYNTAX
from dispatchlens.dialects.linalg.structured import indexing_maps_of, iterators_of
from dispatchlens.ir.attributes import attributes
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import PURE, SCALAR_BODY, TERMINATOR, OpKind, define
from dispatchlens.ir.payload import payload
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import SEGMENTS, holds_integers

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import OpParser

_INS_OUTS: Final = "[[ ins ( $inputs : type(inputs) ) ]] outs ( $outputs : type(outputs) )"
_RESULTS: Final = "[[ -> type(results) ]]"
_PLAIN: Final = f"{_INS_OUTS} {_RESULTS}"
_WITH_BODY: Final = f"{_INS_OUTS} region() {_RESULTS}"
_DIMENSION: Final = "attrs() dimension ( int(dimension) )"
_MAPPED: Final = "attrs() dimension_map = ints(dimension_map)"
_LOOPS: Final = "indexing_maps = attr(indexing_maps) , iterator_types = attr(iterator_types)"
_REMAPPING: Final = f"attrs() $inputs into $outputs region() : type(inputs) into type(outputs) {_RESULTS}"
_ATTENTION: Final = f"properties(indexing_maps,decomposition_config) {_WITH_BODY}"
_QUANTIZING: Final = (
    "properties(indexing_maps,quant_min,quant_max,storage_unsigned,input_unsigned,zp_unsigned)"
)
_IM2COL_LISTS: Final = (
    "kernel_size", "offsets",
    "output_sizes", "input_pad_low", "input_pad_high", "output_pad_low", "output_pad_high",
)  # fmt: skip


class _DestinationFormat(Format):
    """`roles` has a letter for each operand segment of the generic form: `i`n, `o`ut or e`x`tra.

    With no `i`, the generic form has no segments, and the last operands are the `outs`: one for each `o`.
    """

    def __init__(self, roles: str, text: str, extras: str) -> None:
        super().__init__(f"inputs* {extras} outputs*", "results*", text)
        self._roles = roles

    def parse_generic(self, parser: OpParser) -> None:
        super().parse_generic(parser)
        count, init_count = len(parser.operands), self._roles.count("o")
        written = attributes(parser.attrs)
        sizes = written.integers(SEGMENTS) if holds_integers(written.get(SEGMENTS), 1) else ()
        if "i" not in self._roles or len(sizes) != len(self._roles) or sum(sizes) != count or min(sizes) < 0:
            parser.attrs[SEGMENTS] = (count - init_count, *[0] * self._roles.count("x"), init_count)
            return
        roles = "".join([role * size for role, size in zip(self._roles, sizes, strict=True)])
        order = sorted(range(count), key=lambda position: "ixo".index(roles[position]))
        parser.operands = [parser.operands[position] for position in order]
        parser.operand_names = [parser.operand_names[position] for position in order]
        extras = [size for role, size in zip(self._roles, sizes, strict=True) if role == "x"]
        parser.attrs[SEGMENTS] = (roles.count("i"), *extras, roles.count("o"))


def _finish(op: Op) -> None:
    maps = indexing_maps_of(op) if "indexing_maps" in op.attrs else ()
    iterators = iterators_of(op) if "iterator_types" in op.attrs else ()
    op.payload = payload(op.payload.body, maps, iterators, sum(op.attrs.integers(SEGMENTS)[:-1]))


def _op(
    name: str, summary: str, roles: str, text: str, extras: str = "", traits: int = SCALAR_BODY
) -> OpKind:
    kind = define(f"iree_linalg_ext.{name}", summary, _DestinationFormat(roles, text, extras), PURE | traits)
    kind.finish = _finish
    return kind


def _winograd(part: str, dimensions: str) -> OpKind:
    sizes = "output_tile_size ( int(output_tile_size) ) kernel_size ( int(kernel_size) )"
    text = f"attrs() {sizes} {dimensions} ( ints({dimensions}) ) {_PLAIN}"
    return _op(f"winograd.{part}_transform", f"Winograd's transform of a convolution's {part}.", "o", text)


def _assigned(directive: str, *names: str) -> str:
    return " ".join([f"{name} = {directive}({name})" for name in names])


ATTENTION: Final = _op("attention", "softmax(Q K^T * scale + mask) V, as one op.", "o", _ATTENTION)
ONLINE_ATTENTION: Final = _op(
    "online_attention", "Attention that also keeps a running maximum and sum.", "ooo", _ATTENTION
)
SCATTER: Final = _op(
    "scatter",
    "Combines slices into a tensor at the given indices.",
    "o",
    f"{_MAPPED} unique_indices ( choice(unique_indices,false,true) ) {_WITH_BODY}",
)
GATHER: Final = _op("gather", "Reads slices at the given indices.", "o", f"{_MAPPED} {_PLAIN}")
SORT: Final = _op(
    "sort",
    "Sorts tensors together along a dimension.",
    "io",
    f"{_DIMENSION} [[ is_stable ( choice(is_stable,false,true) ) ]] {_WITH_BODY}",
)
FFT: Final = _op(
    "fft", "One stage of a fast Fourier transform.", "oo", f"attrs() {_INS_OUTS} [[ : type(results) ]]"
)
SCAN: Final = _op(
    "scan",
    "A running reduction along a dimension, such as a cumulative sum.",
    "oo",
    f"{_DIMENSION} inclusive ( choice(inclusive,false,true) ) {_WITH_BODY}",
)
TOPK: Final = _op(
    "topk", "The k best values along a dimension, and their indices.", "oo", f"{_DIMENSION} {_WITH_BODY}"
)
TOPK_V2: Final = _op(
    "topk_v2",
    "The k best values along a dimension, with indices if asked.",
    "iioo",
    f"{_DIMENSION} flag(is_sorted) {_WITH_BODY}",
)
ARG_COMPARE: Final = _op(
    "arg_compare",
    "The best value along a dimension, and its index.",
    "iioox",
    f"{_DIMENSION} {_INS_OUTS} [[ index_base ( $index_base : type(index_base) ) ]] region() {_RESULTS}",
    "index_base?:index",
)
MAP_LOAD: Final = _op(
    "map_load", "Reads each element from the position that the body computes.", "o", _REMAPPING
)
MAP_STORE: Final = _op(
    "map_store", "Writes each element to the position that the body computes.", "o", _REMAPPING
)
EXP_REDUCTION: Final = _op(
    "exp_reduction",
    "A reduction of exponentials that rescales as its running maximum grows.",
    "io",
    f"{{ {_LOOPS} , {_assigned('ints', 'exp_reduced_operands')} }} attrs() {_WITH_BODY}",
)
CUSTOM_OP: Final = _op(
    "custom_op",
    "Tensor ops that are tiled as one. Its region holds ordinary ops, and is not frozen.",
    "io",
    f"{{ {_LOOPS} }} attributes() {_WITH_BODY}",
    traits=0,
)
IM2COL: Final = _op(
    "im2col",
    "Lays a convolution's windows out as the rows of a matrix.",
    "ioxxxxxxxx",
    f"attrs() {_assigned('ints', 'strides', 'dilations')} {_assigned('mixed', *_IM2COL_LISTS[:2])}"
    f" {_assigned('mixed_lists', 'output_sizes')}"
    f" {_assigned('ints', 'batch_pos', 'm_pos', 'k_pos', 'input_k_perm', 'output_perm')}"
    f" [[ {_assigned('mixed', *_IM2COL_LISTS[3:5])} ]] [[ {_assigned('mixed', *_IM2COL_LISTS[5:])} ]]"
    f" [[ pad_value ( $pad_value : type(pad_value) ) ]] {_PLAIN}",
    " ".join([f"{name}*:index" for name in _IM2COL_LISTS]) + " pad_value?",
)
WINOGRAD_INPUT: Final = _winograd("input", "image_dimensions")
WINOGRAD_FILTER: Final = _winograd("filter", "kernel_dimensions")
WINOGRAD_OUTPUT: Final = _winograd("output", "image_dimensions")
QUANTIZE_AFFINE: Final = _op(
    "quantize_affine",
    "Divides by a scale, rounds, adds a zero point and clamps.",
    "o",
    f"{_QUANTIZING} {_PLAIN}",
)
DEQUANTIZE_AFFINE: Final = _op(
    "dequantize_affine", "Subtracts a zero point and multiplies by a scale.", "o", f"{_QUANTIZING} {_PLAIN}"
)
GROUP_MATMUL: Final = _op(
    "group_matmul", "A matmul in which each run of rows has its own weights.", "o", f"attrs() {_PLAIN}"
)
GROUP_MMT4D: Final = _op("group_mmt4d", "A group_matmul on tiled matrices.", "o", f"attrs() {_PLAIN}")
YIELD: Final = define(
    "iree_linalg_ext.yield", "Passes values out of the op's body.", RETURN_SYNTAX, TERMINATOR
)
INDEX: Final = define(
    "iree_linalg_ext.index",
    "The current index of one loop.",
    Format("", "result", "int(dim) attrs() : type(result)"),
    PURE,
)
