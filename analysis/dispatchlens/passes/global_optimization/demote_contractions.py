"""Narrowing the inputs of named f32 matmuls and convolutions, which still accumulate in f32."""

from typing import Final

from dispatchlens.ir.types import F32, named_type
from dispatchlens.passes.support.builder import Builder
from dispatchlens.passes.support.named_ops import converted, named_op

_MATMULS: Final = ("matmul", "matvec", "vecmat", "batch_matmul", "batch_matvec", "batch_vecmat")
_CONVOLUTIONS: Final = tuple(
    [
        f"conv_2d{layout}"
        for layout in ("", "_nchw_fchw", "_nhwc_hwcf", "_nhwc_fhwc", "_ngchw_fgchw", "_ngchw_gfchw")
    ]
)
_CHOSEN: Final = {"matmul": _MATMULS, "conv": _CONVOLUTIONS, "all": _MATMULS + _CONVOLUTIONS}


def demote_contraction_inputs(builder: Builder, operations: str, type: str) -> None:
    names = [f"linalg.{name}" for name in _CHOSEN.get(operations, ())]
    for op in builder.ops():
        if op.kind.name in names and op.results and all(each.type.element is F32 for each in op.operands):
            builder.at(op)
            inputs = [converted(builder, each, named_type(type)) for each in op.inputs]
            builder.replace(op, [named_op(builder, op.kind.name, inputs, op.inits[0], op.attrs)])
