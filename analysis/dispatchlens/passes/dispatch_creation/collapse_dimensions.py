"""Merging neighbouring loops inside each dispatch. The reshapes that it takes end up outside, for free.

Models IREE's DispatchCreation/CollapseDimensions.cpp.
"""

from typing import Final

from dispatchlens.dialects import arith, flow, tensor
from dispatchlens.dialects.tensor import RESHAPES, groups_of
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.driver import RuleSet, drain
from dispatchlens.ir.interning import BoundedCache
from dispatchlens.ir.shapes import Size, permuted
from dispatchlens.ir.structure import StructureKey, structure_key
from dispatchlens.passes.canonical.elements import ELEMENT_FOLDS
from dispatchlens.passes.canonical.reshapes import RESHAPE_FOLDS
from dispatchlens.passes.canonical.structured import FILL_RULES
from dispatchlens.passes.dispatch_creation.collapsible_loops import collapsible_loops
from dispatchlens.queries.reassociation import Groups
from dispatchlens.queries.windows import dense_window, window_of
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.cloning_rules import is_clonable, shared_operands
from dispatchlens.rewrite.deferred_sizes import DeferringSizes
from dispatchlens.rewrite.dispatch_regions import is_inside, set_result_sizes
from dispatchlens.rewrite.loop_transforms import collapse_loops

_TIDYING: Final[RuleSet[Builder]] = RESHAPE_FOLDS + ELEMENT_FOLDS + FILL_RULES
_LEFT_OVER: Final = (*RESHAPES, tensor.EMPTY, tensor.DIM)
_DECISIONS: Final[BoundedCache[StructureKey, list[tuple[int, Groups]]]] = BoundedCache()


def _collapse_slice(builder: Builder, op: Op, merged: Groups) -> None:
    source, window = op.source, window_of(op)
    taken = {each for run in merged for each in run}
    groups = tuple(sorted([*merged, *[(each,) for each in range(source.type.rank) if each not in taken]]))
    builder.at(op)
    offsets: list[Size] = []
    for group in groups:
        offset: Size = 0
        for each in group:
            offset = builder.add(builder.multiply(offset, builder.size(source, each)), window.offsets[each])
        offsets.append(offset)
    sizes = tuple([builder.product(permuted(window.sizes, group)) for group in groups])
    sliced = builder.extract_slice(builder.collapse(source, groups), dense_window(tuple(offsets), sizes))
    builder.replace(op, [builder.expand_to(sliced, groups, op.result.type, window.sizes)])


def _is_from_outside(value: Value, region: Op) -> bool:
    holder = value.op if value.argument_of is None else value.argument_of.parent
    return holder is None or not is_inside(holder, region)


def _hoist_input_reshapes(builder: Builder, region: Op) -> None:
    builder.insert_before(region)
    for op in region.regions[0].walk():
        if op.kind in RESHAPES and all(_is_from_outside(each, region) for each in op.operands):
            builder.move(op)


def _sink_output_reshapes(builder: Builder, region: Op) -> None:
    terminator = region.entry.terminator
    if not any(value.op.kind is tensor.EXPAND_SHAPE for value in terminator.operands):
        return
    builder.insert_before(region)
    all_sizes = [builder.sizes(result) for result in region.results]
    dynamic = []
    for result in region.results:
        expand, sizes, type = terminator.operands[result.index].op, all_sizes[result.index], result.type
        if expand.kind is tensor.EXPAND_SHAPE:
            users, groups = result.uses(), groups_of(expand)
            builder.set_operand(terminator, result.index, expand.source)
            builder.set_type(result, expand.source.type)
            builder.insert_after(region)
            expanded = builder.expand_to(result, groups, type, sizes)
            for user, position in users:
                builder.rewire(user, position, expanded)
            builder.erase_if_dead(expand)
            builder.insert_before(region)
            sizes = (
                ()
                if result.type.is_static
                else tuple([builder.affine_product(permuted(sizes, group)) for group in groups])
            )
        dynamic += [
            builder.index(size) for size, static in zip(sizes, result.type.shape, strict=False) if static < 0
        ]
    if dynamic:
        set_result_sizes(builder, region, dynamic)


def _decide(builder: Builder, region: Op, ops: list[Op], most_rounds: int) -> list[tuple[int, Groups]]:
    if not all(result.type.is_static for op in ops for result in op.results):
        return [(ops.index(op), runs) for op, runs in collapsible_loops(builder, region, most_rounds).items()]
    structure, outer = structure_key(region.regions[0])
    key = (most_rounds, *structure, *shared_operands(builder, outer))
    found = _DECISIONS.get(key)
    if found is None:
        found = _DECISIONS.put(
            key,
            [(ops.index(op), runs) for op, runs in collapsible_loops(builder, region, most_rounds).items()],
        )
    return found


def _move_reshapes_out(builder: Builder, region: Op) -> None:
    _hoist_input_reshapes(builder, region)
    _sink_output_reshapes(builder, region)


def _keep_reshaped_constants_out(builder: Builder, ops: list[Op]) -> None:
    """Constants are in their kernels by now, so one that a reshape hid stays outside when that folds."""
    for reshape in [value.op for op in ops for value in op.operands if value.op.kind in RESHAPES]:
        constant = reshape.source.op
        if constant.kind is arith.CONSTANT and is_clonable(constant, False):
            builder.at(reshape)
            outer = builder.create(flow.TENSOR_CONSTANT, [], [reshape.source.type], constant.attrs)
            builder.set_origins(outer, constant.origins)
            builder.set_source(reshape, outer.result)


def _collapse_region(builder: Builder, region: Op, most_rounds: int) -> bool:
    _move_reshapes_out(builder, region)
    ops = region.regions[0].walk()
    decisions = _decide(builder, region, ops, most_rounds)
    _keep_reshaped_constants_out(builder, [ops[position] for position, _ in decisions])
    with DeferringSizes(builder):
        for position, runs in decisions:
            if ops[position].kind is tensor.EXTRACT_SLICE:
                _collapse_slice(builder, ops[position], runs)
            else:
                collapse_loops(builder, ops[position], runs)
    return bool(decisions)


def collapse_dimensions(builder: Builder, most_rounds: int = 10) -> None:
    """Every region is judged before any reshape leaves one, as a reshape would tell more of its sizes."""
    regions = [region for region in builder.ops_of(flow.REGION) if len(region.regions[0].blocks) == 1]
    for region in [region for region in regions if _collapse_region(builder, region, most_rounds)]:
        builder.collapsed_regions.add(region)
        _move_reshapes_out(builder, region)
        left = [op for op in region.regions[0].walk() if op.kind in _LEFT_OVER]
        with DeferringSizes(builder):
            drain(builder, _TIDYING, left)
