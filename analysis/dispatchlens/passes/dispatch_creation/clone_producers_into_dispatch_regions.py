"""Copying cheap producers into the dispatches that use them.

Constants and static empty tensors stay shared until outlining, which copies them by the same rules.

Models IREE's DispatchCreation/CloneProducersIntoDispatchRegions.cpp.
"""

from functools import partial

from dispatchlens.dialects import flow, iree_linalg_ext, linalg
from dispatchlens.flags.options import Options
from dispatchlens.ir.core import Op, Value
from dispatchlens.passes.dispatch_creation import formation_reasons as why
from dispatchlens.passes.dispatch_creation.policies import policy_for
from dispatchlens.passes.dispatch_creation.policy import DispatchPolicy
from dispatchlens.rewrite.builder import Builder, in_dispatch
from dispatchlens.rewrite.cloning_rules import overwritten_values
from dispatchlens.rewrite.closures import has_dynamic_sizes
from dispatchlens.rewrite.dispatch_regions import clone_into, form_region, is_inside
from dispatchlens.rewrite.motion import backward_slice


def _is_wanted(builder: Builder, region: Op, policy: DispatchPolicy, kept_out: set[Value], op: Op) -> bool:
    if builder.is_shared(op) or is_inside(op, region) or not policy.is_cloned(op):
        return False
    return op.results[0] not in kept_out


def clone_producers_into(builder: Builder, region: Op, policy: DispatchPolicy) -> list[Op]:
    """Return the producers that were copied."""
    inside = region.walk()
    kept_out = overwritten_values(inside, policy.is_cloned)
    kept_out.update(region.operands)
    is_wanted = partial(_is_wanted, builder, region, policy, kept_out)  # Compiled, a closure is a cycle.
    used = [operand for op in inside for operand in op.operands]
    if has_dynamic_sizes(used):  # Only among these can the order tell two executables apart.
        from dispatchlens.passes.dispatch_creation.cloning_order import in_cloning_order

        copied = in_cloning_order(region, lambda op: op.is_shared or (op.block is not None and is_wanted(op)))
        producers = [op for op in copied if not op.is_shared]
    else:
        producers = backward_slice(used, is_wanted)
    for producer in reversed(producers):
        copy = clone_into(builder, producer, region)
        if producer.kind is not linalg.FILL:
            for user in copy.users():
                builder.record(producer, user, why.CHEAP)
    return producers


def _clone_for(builder: Builder, regions: list[Op], policy: DispatchPolicy) -> None:
    cloned = {
        producer: None for region in regions for producer in clone_producers_into(builder, region, policy)
    }
    for producer in cloned:
        builder.erase_if_dead(producer)


def _record_why_left(builder: Builder, op: Op, policy: DispatchPolicy) -> None:
    reached, pending = [], op.users()
    while pending:
        reached.append(user := pending.pop())
        if policy.is_view(user) or policy.is_metadata(user):
            pending += user.users()
    outside = [each for each in reached if not (in_dispatch(each) or policy.is_metadata(each))]
    if any(policy.is_view(each) for each in outside):
        reason = why.NEEDED_BY_RESHAPE
    elif outside:
        reason = why.NEEDED_OUTSIDE
    else:
        reason = why.UPDATED_IN_PLACE if policy.is_cloned(op) else why.GATHER_AS_GENERIC
    for user in reached:
        builder.record(op, user, reason, outside[0].origins if outside else ())


def clone_producers(builder: Builder, options: Options) -> None:
    policy = policy_for(options, builder.target)
    _clone_for(builder, builder.ops_of(flow.REGION), policy)
    # What was meant to be cloned but has a user outside any dispatch needs a dispatch of its own.
    left = [op for op in builder.ops() if op.kind is linalg.GENERIC or op.kind is iree_linalg_ext.GATHER]
    left = [op for op in left if op.results and not in_dispatch(op)]
    for op in left:
        _record_why_left(builder, op, policy)
    _clone_for(builder, [form_region(builder, op) for op in left], policy)
