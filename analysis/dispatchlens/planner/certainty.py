"""The kind of program and flags on which our prediction has been measured to be IREE's nearly every time.

Everything here is listed as allowed, so that whatever is new is left to the compiler. docs/confirming.md has
the measurement, which must be repeated before anything is added.
"""

from typing import Final

from dispatchlens.dialects import tensor
from dispatchlens.ir.core import Body, Op
from dispatchlens.ir.kind import OpKind
from dispatchlens.ir.types import Type
from dispatchlens.plan.plan import Dispatch

_FLAGS: Final = ("--iree-opt-level=O0", "--iree-opt-level=O3")
_ELEMENTS: Final = ("f32", "f16", "bf16", "i1", "i8", "i32", "i64")
_ON_TENSORS: Final = """
    arith.constant iree_linalg_ext.attention iree_linalg_ext.scan
    linalg.batch_matmul linalg.broadcast linalg.conv_1d_ncw_fcw
    linalg.conv_2d_nchw_fchw linalg.conv_2d_nhwc_hwcf linalg.depthwise_conv_2d_nchw_chw linalg.fill
    linalg.generic linalg.matmul linalg.pooling_nchw_max linalg.pooling_nhwc_sum linalg.transpose
    linalg.vecmat tensor.collapse_shape tensor.concat tensor.empty tensor.expand_shape tensor.extract_slice
    tensor.pad util.optimization_barrier
"""
_AROUND_THEM: Final = """
    builtin.module func.func func.return util.func util.call util.return util.global util.global.load
    util.null hal.devices.get hal.fence.await hal.fence.create hal.tensor.barrier hal.tensor.export
    hal.tensor.import
"""
_OPS: Final = frozenset((_ON_TENSORS + _AROUND_THEM).split())
_IN_BODIES: Final = ("arith.", "math.", "linalg.index", "tensor.extract", "cf.assert")


def _is_plain(type: Type) -> bool:
    return not type.is_tensor or (
        type.is_static and 0 not in type.shape and type.encoding is None and type.element.text in _ELEMENTS
    )


def has_doubtful_merges(dispatches: list[Dispatch]) -> bool:
    """Merging loops moves each `tensor.empty` of a kernel down to its user, where ours stay at the top.

    So if it has several, IREE may tell a kernel whose loops were merged from one that was written so.
    """
    collapsed = {each.runs_as for each in dispatches if each.was_collapsed}
    doubted = {each.kernel for each in dispatches if not each.was_collapsed and each.runs_as in collapsed}
    return any(len([op for op in each.function.walk() if op.kind is tensor.EMPTY]) > 1 for each in doubted)


def is_surely_predicted(ops: list[Op], flags: tuple[str, ...]) -> bool:
    """`ops` are all those that the passes start from, and `flags` all that the compiler would be given."""
    if not all(flag in _FLAGS for flag in flags):
        return False
    kinds: set[OpKind] = set()
    bodies: set[Body] = set()
    types: set[Type] = set()
    for op in ops:
        kinds.add(op.kind)
        bodies.add(op.payload.body)
        for operand in op.operands:
            types.add(operand.type)
    return (
        all(kind.name in _OPS for kind in kinds)
        and all(op.kind.name.startswith(_IN_BODIES) for body in bodies for op in body.ops)
        and all(_is_plain(type) for type in types)
    )
