"""IREE's iree_tensor_ext dialect: the edges of a dispatch."""

from typing import Final

from dispatchlens.dialects.tensor import WINDOW_OPERANDS
from dispatchlens.ir.kind import PURE, define
from dispatchlens.syntax.format import Format

RETYPING_SYNTAX: Final = Format(
    "source source_dims*:index result_dims*:index",
    "result",
    "$source : type(source) sizes(source_dims) -> type(result) sizes(result_dims) attributes()",
)
_WINDOW: Final = "offsets = mixed(offsets) , sizes = mixed(sizes) , strides = mixed(strides) attrs()"
_BARRIER: Final = Format(
    "value value_dims*:index", "result", "$value : type(value) sizes(value_dims) -> type(result) attributes()"
)

BITCAST: Final = define(
    "iree_tensor_ext.bitcast", "The same bits, as another tensor type.", RETYPING_SYNTAX, PURE
)
BARRIER_START: Final = define(
    "iree_tensor_ext.compute_barrier.start",
    "Keeps reshapes from moving above the computation.",
    _BARRIER,
    PURE,
)
BARRIER_END: Final = define(
    "iree_tensor_ext.compute_barrier.end", "Keeps reshapes from moving below the computation.", _BARRIER, PURE
)
LOAD: Final = define(
    "iree_tensor_ext.dispatch.tensor.load",
    "Reads a window of a dispatch's binding.",
    Format(
        f"source source_dims*:index {WINDOW_OPERANDS}",
        "result",
        f"$source , {_WINDOW} : type(source) sizes(source_dims) -> type(result)",
    ),
    PURE,
)
STORE: Final = define(
    "iree_tensor_ext.dispatch.tensor.store",
    "Writes a window of a dispatch's binding.",
    Format(
        f"value target target_dims*:index {WINDOW_OPERANDS}",
        "",
        f"$value , $target , {_WINDOW} : type(value) -> type(target) sizes(target_dims)",
    ),
)
WORKGROUP_COUNT_FROM_SLICE: Final = define(
    "iree_tensor_ext.dispatch.workgroup_count_from_slice",
    "A workgroup count that code generation works out from the workload.",
    Format("operands*:index", "x:index y:index z:index", "attrs() ( $operands )"),
    PURE,
)
WORKLOAD_ORDINAL: Final = define(
    "iree_tensor_ext.dispatch.workload.ordinal",
    "Marks a value as one entry of the dispatch's workload.",
    Format("operand", "result:=operand", "attrs() $operand , int(ordinal) : type(operand)"),
    PURE,
)
SPLIT_REDUCTION_COUNT: Final = define(
    "iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier",
    "A workgroup count, multiplied by the number of parts that a reduction is split into.",
    Format(
        "count_x:index count_y:index count_z:index workload*:index",
        "x:index y:index z:index",
        "attrs() workgroups ( $count_x , $count_y , $count_z ) workload ( $workload )",
    ),
    PURE,
)
CAST_TO_RAGGED_SHAPE: Final = define(
    "iree_tensor_ext.cast_to_ragged_shape",
    "Views one dimension as rows of differing lengths.",
    Format(
        "source column_lengths row_count?:index source_dims*:index",
        "result",
        "$source ragged_dim ( int(raggedDim) ) column_lengths ( $column_lengths )"
        " [[ num_ragged_rows ( $row_count ) ]]"
        " attrs() : ( type(source) sizes(source_dims) , type(column_lengths) ) -> type(result)",
    ),
    PURE,
)
LINEARIZE_RAGGED_DIMS: Final = define(
    "iree_tensor_ext.linearize_ragged_dims",
    "Views rows of differing lengths as one dimension.",
    Format(
        "source result_dims*:index",
        "result",
        "$source attrs() : type(source) -> type(result) sizes(result_dims)",
    ),
    PURE,
)
