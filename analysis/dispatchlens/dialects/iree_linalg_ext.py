"""IREE's iree_linalg_ext dialect: tensor ops that linalg cannot express.

As with linalg, `op.inputs` and `op.inits` give the `ins` and `outs`, and a region is the payload's body.
"""

from typing import Final

from dispatchlens.dialects.common import RETURN_SYNTAX
from dispatchlens.dialects.linalg.structured import indexing_maps_of
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import PURE, SCALAR_BODY, TERMINATOR, OpKind, define
from dispatchlens.ir.payload import payload
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import SEGMENTS

_INS_OUTS: Final = "[[ ins ( $inputs : type(inputs) ) ]] outs ( $outputs : type(outputs) )"
_RESULTS: Final = "[[ -> type(results) ]]"
_DIMENSION: Final = "dimension ( int(dimension) )"
_MAPPED: Final = "dimension_map = ints(dimension_map)"


def _destination_style(name: str, summary: str, init_count: int, header: str, footer: str) -> OpKind:
    """`init_count` is 0 for an op with no inputs."""

    def finish(op: Op) -> None:
        own_count = len(op.operands) - len(op.captures)
        input_count = own_count - init_count if init_count else 0
        maps = indexing_maps_of(op) if "indexing_maps" in op.attrs else ()
        op.payload = payload(op.payload.body, maps, (), input_count)
        op.attrs = op.attrs.updated(SEGMENTS, (input_count, own_count - input_count))

    syntax = Format("inputs* outputs*", "results*", f"attrs() {header} {_INS_OUTS} {footer}")
    kind = define(f"iree_linalg_ext.{name}", summary, syntax, PURE | SCALAR_BODY)
    kind.finish = finish
    return kind


ATTENTION: Final = _destination_style(
    "attention", "softmax(Q K^T * scale + mask) V, as one op.", 1, "", f"region() {_RESULTS}"
)
ONLINE_ATTENTION: Final = _destination_style(
    "online_attention", "Attention that also keeps a running maximum and sum.", 3, "", f"region() {_RESULTS}"
)
SCATTER: Final = _destination_style(
    "scatter",
    "Combines slices into a tensor at the given indices.",
    1,
    f"{_MAPPED} unique_indices ( choice(unique_indices,false,true) )",
    f"region() {_RESULTS}",
)
GATHER: Final = _destination_style("gather", "Reads slices at the given indices.", 1, _MAPPED, _RESULTS)
SORT: Final = _destination_style(
    "sort", "Sorts tensors together along a dimension.", 0, _DIMENSION, f"region() {_RESULTS}"
)
FFT: Final = _destination_style(
    "fft", "One stage of a fast Fourier transform.", 2, "", "[[ : type(results) ]]"
)
SCAN: Final = _destination_style(
    "scan",
    "A running reduction along a dimension, such as a cumulative sum.",
    2,
    f"{_DIMENSION} inclusive ( choice(inclusive,false,true) )",
    f"region() {_RESULTS}",
)
TOPK: Final = _destination_style(
    "topk", "The k best values along a dimension, and their indices.", 2, _DIMENSION, f"region() {_RESULTS}"
)
ARG_COMPARE: Final = _destination_style(
    "arg_compare", "The best value along a dimension, and its index.", 2, _DIMENSION, f"region() {_RESULTS}"
)
YIELD: Final = define(
    "iree_linalg_ext.yield", "Passes values out of the op's body.", RETURN_SYNTAX, TERMINATOR
)
INDEX: Final = define(
    "iree_linalg_ext.index",
    "The current index of one loop.",
    Format("", "result", "int(dim) attrs() : type(result)"),
    PURE,
)
