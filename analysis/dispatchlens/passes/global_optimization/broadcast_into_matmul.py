"""Letting a contraction read a batch-broadcast operand straight from its source."""

from dispatchlens.dialects import linalg
from dispatchlens.ir.affine import compose
from dispatchlens.ir.core import Op
from dispatchlens.passes.global_optimization.transposes_into_matmul import read_through
from dispatchlens.passes.support.builder import Builder, in_dispatch
from dispatchlens.passes.support.facts import facts, is_contraction


def _absorb_broadcast(builder: Builder, op: Op, position: int) -> None:
    producer = op.operands[position].op
    if not producer.kind.is_structured or producer.kind is linalg.FILL or not facts(producer).is_broadcasting:
        return
    maps = op.payload.maps
    direct = compose(producer.payload.maps[0], maps[position])
    dropped = maps[position].used_dims - direct.used_dims
    if dropped <= maps[1 - position].used_dims & maps[2].used_dims and not in_dispatch(op):
        builder.at(op)
        read_through(builder, op, position, direct)
        builder.erase_if_dead(producer)


def fold_broadcasts_into_contractions(builder: Builder) -> None:
    for op in builder.ops():
        if (
            (op.kind is linalg.BATCH_MATMUL or op.kind is linalg.GENERIC)
            and is_contraction(op)
            and op.results
        ):
            _absorb_broadcast(builder, op, 1)
            _absorb_broadcast(builder, op, 0)
