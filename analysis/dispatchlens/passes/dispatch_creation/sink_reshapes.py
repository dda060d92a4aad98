"""Moving reshapes below elementwise ops, so that those can join the dispatch of their producer.

Models IREE's DispatchCreation/SinkReshapes.cpp.
"""

from typing import Final

from dispatchlens.dialects import iree_encoding, linalg, tensor
from dispatchlens.ir.core import Op
from dispatchlens.ir.driver import RuleSet, apply_greedily
from dispatchlens.passes.canonical.cleanup import FOLDS
from dispatchlens.passes.canonical.reshapes import RESHAPE_RULES
from dispatchlens.queries.linalg_ops import is_bit_extend
from dispatchlens.queries.loop_nests import loop_nest
from dispatchlens.rewrite.builder import Builder, in_dispatch
from dispatchlens.rewrite.cloning_rules import is_clonable
from dispatchlens.rewrite.deferred_sizes import DeferringSizes
from dispatchlens.rewrite.reshape_fusion import collapse_around


def _can_lead_dispatch(op: Op) -> bool:
    return op.kind is linalg.UNPACK or op.kind is iree_encoding.UNSET_ENCODING or loop_nest(op) is not None


def _parallel_count(op: Op) -> int:
    return op.payload.loop_count - len(op.payload.reduction_dims)


def _is_better_partner(rival: Op, producer: Op, consumer: Op) -> bool:
    """Whether the consumer, as it is, should rather fuse with `rival` than with the reshape's producer."""
    if not producer.kind.is_structured or (producer.payload.is_parallel and not rival.payload.is_parallel):
        return True
    count = _parallel_count(rival)
    return count == consumer.payload.loop_count or consumer.payload.loop_count < count < _parallel_count(
        producer
    )


def _sink_expand(builder: Builder, op: Op) -> bool:
    for position in range(len(op.payload.maps)):
        expand = op.operands[position].op
        if expand.kind is not tensor.EXPAND_SHAPE:
            continue
        if not op.payload.is_parallel or is_bit_extend(op) or in_dispatch(op):
            return False
        producer = expand.source.op
        rivals = [
            each.op
            for each in op.operands[: len(op.payload.maps)]
            if each.op.kind.is_structured and each.op.use_count == 1
        ]
        is_best = not any(_is_better_partner(rival, producer, op) for rival in rivals)
        if is_best and _can_lead_dispatch(producer) and collapse_around(builder, op, position, expand):
            return True
    return False


def _bubble_collapse(builder: Builder, op: Op) -> bool:
    """An op that will be copied into its users' dispatches must not have a reshape after it."""
    value = op.source
    producer = value.op
    if producer.kind is not linalg.GENERIC or not is_clonable(producer, False, builder.target):
        return False
    return collapse_around(builder, producer, producer.payload.input_count + value.index, op)


_RULES: Final[RuleSet[Builder]] = (
    FOLDS
    + RuleSet([(linalg.GENERIC, _sink_expand), (tensor.COLLAPSE_SHAPE, _bubble_collapse)])
    + RESHAPE_RULES
)


def sink_reshapes(builder: Builder) -> None:
    with DeferringSizes(builder):
        apply_greedily(builder, _RULES)
