"""Asking for dynamic sizes with `tensor.dim`, and answering only when the driver gets to the question.

Most passes can know a size at once, as a clean-up follows before it matters. In the others the open
question shows: it is a user of its tensor, and whatever moves up for the sake of the size takes the
tensor's producer along. These passes also answer from an op's inputs, where a clean-up takes its `outs`.

Models MLIR's Dialect/MemRef/Transforms/ResolveShapedTypeResultDims.cpp.
"""

from dispatchlens.dialects import iree_tensor_ext, tensor
from dispatchlens.ir.core import Value
from dispatchlens.ir.shapes import Dimension, Size, extent_of
from dispatchlens.ir.types import DYNAMIC
from dispatchlens.queries.linalg_ops import facts
from dispatchlens.rewrite.builder import Builder


class DeferringSizes:
    """A context. Passes enter it for each dispatch, which a generator would make slow."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder

    def __enter__(self) -> None:
        self._builder.defers_sizes = True

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._builder.defers_sizes = False


def first_source(value: Value, axis: int) -> tuple[Value, int]:
    """Follow a size up through structured ops, each time to the first operand that has its loop."""
    while value.op.kind.is_structured and value.type.shape[axis] == DYNAMIC:
        op = value.op
        loop = op.payload.maps[op.payload.input_count + value.index].dims[axis]
        sources = facts(op).loop_sources
        operand, axis = (
            sources[loop] if loop >= 0 and sources else (op.payload.input_count + value.index, axis)
        )
        value = op.operands[operand]
    return value, axis


def reified_size(builder: Builder, value: Value, axis: int) -> Size | None:
    """None if the question has to wait for a clean-up."""
    kind = value.op.kind
    if kind.is_structured:
        return builder.size(*first_source(value, axis))
    is_silent = kind is tensor.RESHAPE or kind in iree_tensor_ext.BARRIERS or kind.dialect in ("hal", "scf")
    return None if is_silent and value.type.shape[axis] == DYNAMIC else builder.known_size(value, axis)


def settled_size(builder: Builder, value: Value, axis: int) -> Size:
    """The answer in the end, for a pass that no clean-up follows. A product stays an `affine.apply`."""
    while True:
        value, axis = first_source(value, axis)
        extent = extent_of(value, axis)
        if not isinstance(extent, Dimension):
            break
        value, axis = extent.tensor, extent.axis
    if value.op.kind is not tensor.COLLAPSE_SHAPE or isinstance(extent, int):
        return builder.size(value, axis)
    merged = tensor.groups_of(value.op)[axis]
    return builder.affine_product([settled_size(builder, value.op.source, each) for each in merged])


def settled_sizes(builder: Builder, value: Value) -> list[Value]:
    """One value for each `?` of the type."""
    axes = [axis for axis, size in enumerate(value.type.shape) if size == DYNAMIC]
    return [builder.index(settled_size(builder, value, axis)) for axis in axes]
