"""Rules for the iree_tensor_ext dialect."""

import re

from dispatchlens.dialects import iree_tensor_ext as ext
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import DYNAMIC, DispatchTensorType, Type
from dispatchlens.verifier.flow import BINDING, check_sizes
from dispatchlens.verifier.rules import (
    INDEX_ONLY,
    STORAGE,
    TENSOR,
    add_rule,
    constrain,
    invalid,
    invalid_value,
    require,
    require_dimension,
    require_shape,
    require_type,
    rule,
)
from dispatchlens.verifier.tensor import require_slice_type, require_window

constrain([ext.LOAD], BINDING, "source")
constrain([ext.STORE], BINDING, "target")
constrain([ext.STORE], TENSOR, "value")
constrain([ext.LOAD, ext.BITCAST, ext.BARRIER_START, ext.BARRIER_END], TENSOR, "result")
constrain([ext.BITCAST], TENSOR, "source")
constrain([ext.WORKLOAD_ORDINAL], INDEX_ONLY)
constrain([ext.CAST_TO_RAGGED_SHAPE, ext.LINEARIZE_RAGGED_DIMS], STORAGE, "source result")
add_rule([ext.LOAD, ext.STORE, ext.BITCAST, ext.BARRIER_START, ext.BARRIER_END], check_sizes)
add_rule([ext.CAST_TO_RAGGED_SHAPE, ext.LINEARIZE_RAGGED_DIMS], check_sizes)


@rule(ext.LOAD)
def _load(op: Op) -> None:
    require_window(op, op.operands[0].type.rank)


@rule(ext.STORE)
def _store(op: Op) -> None:
    target = op.operands[1].type
    if isinstance(target, DispatchTensorType) and target.access == "readonly":
        raise invalid("this binding is `readonly`", 1)
    require_slice_type(op, op.operands[0], require_window(op, target.rank)[1])


@rule(ext.BARRIER_START, ext.BARRIER_END)
def _barrier(op: Op) -> None:
    require_type(op, op.result, op.operands[0].type)


def _ragged_dimension(type: Type) -> int | None:
    found = re.search(r"#iree_tensor_ext\.ragged_shape<(\d{1,9})>", str(type.encoding))
    return int(found[1]) if found else None


@rule(ext.CAST_TO_RAGGED_SHAPE)
def _to_ragged(op: Op) -> None:
    source, lengths = op.operands[:2]
    ragged, shape = require_dimension(op, "raggedDim", source.type.rank), source.type.shape
    if _ragged_dimension(op.result.type) != ragged:
        raise invalid_value(op, op.result, f"the result must have `#iree_tensor_ext.ragged_shape<{ragged}>`")
    require_shape(op, lengths, (DYNAMIC,), exactly=bool(op.group("row_count")))
    rows = DYNAMIC if op.group("row_count") else lengths.type.shape[0] - 1
    require(
        op.group("row_count") or rows > 0,
        "without `num_ragged_rows`, `column_lengths` needs a static size above 1",
    )
    require_shape(op, op.result, (*shape[:ragged], rows, DYNAMIC, *shape[ragged + 1 :]), exactly=True)


@rule(ext.LINEARIZE_RAGGED_DIMS)
def _from_ragged(op: Op) -> None:
    source = op.operands[0].type
    ragged = _ragged_dimension(source)
    if ragged is None:
        raise invalid("this operand must have `#iree_tensor_ext.ragged_shape`", 0)
    if op.result.type.encoding is not None and (
        op.result.type.is_tensor or _ragged_dimension(op.result.type) is not None
    ):
        raise invalid_value(op, op.result, "the result cannot have an encoding")
    require_shape(op, op.result, (*source.shape[:ragged], DYNAMIC, *source.shape[ragged + 2 :]))
