"""IREE's flow dialect: dispatches, and the tensor ops that run between them."""

from dispatchlens.dialects.flow.dispatches import (
    DISPATCH,
    EXECUTABLE,
    EXECUTABLE_END,
    EXPORT,
    REGION,
    RETURN,
    TIE_SHAPE,
    WORKGROUPS,
)
from dispatchlens.dialects.flow.tensors import (
    TENSOR_BITCAST,
    TENSOR_CLONE,
    TENSOR_CONSTANT,
    TENSOR_DYNAMIC_CONSTANT,
    TENSOR_EMPTY,
    TENSOR_ENCODE,
    TENSOR_LOAD,
    TENSOR_RESHAPE,
    TENSOR_SLICE,
    TENSOR_SPLAT,
    TENSOR_STORE,
    TENSOR_TIE_SHAPE,
    TENSOR_UPDATE,
)

__all__ = [
    "DISPATCH", "EXECUTABLE", "EXECUTABLE_END", "EXPORT", "REGION", "RETURN", "TENSOR_BITCAST", "TENSOR_CLONE",
    "TENSOR_CONSTANT", "TENSOR_DYNAMIC_CONSTANT", "TENSOR_EMPTY", "TENSOR_ENCODE", "TENSOR_LOAD", "TENSOR_RESHAPE",
    "TENSOR_SLICE", "TENSOR_SPLAT", "TENSOR_STORE", "TENSOR_TIE_SHAPE", "TENSOR_UPDATE", "TIE_SHAPE", "WORKGROUPS",
]  # fmt: skip
