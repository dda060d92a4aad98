"""Moving reshapes out from between ops that could fuse, by giving those ops the higher-rank shape.

Models IREE's DispatchCreation/BubbleUpExpandShapes.cpp, and MLIR's
Dialect/Tensor/Transforms/ReshapePatterns.cpp.
"""

from dispatchlens.dialects import linalg, tensor
from dispatchlens.dialects.iree_linalg_ext import ATTENTIONS
from dispatchlens.dialects.tensor import groups_of, output_sizes
from dispatchlens.ir.core import Op
from dispatchlens.ir.driver import RuleSet, apply_greedily
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.shapes import Size, permuted
from dispatchlens.ir.types import DYNAMIC, element_count
from dispatchlens.passes.canonical.cleanup import FOLDS
from dispatchlens.passes.canonical.reshapes import RESHAPE_RULES
from dispatchlens.passes.canonical.slices import EXTRACT_SLICE_RULES
from dispatchlens.passes.dispatch_creation.bubble_up_extract_slices import SLICE_BUBBLING
from dispatchlens.passes.dispatch_creation.bubble_up_past_library_ops import LIBRARY_EXPANSION
from dispatchlens.queries.reassociation import consecutive_groups
from dispatchlens.queries.windows import Window, kept_dims, window_of
from dispatchlens.rewrite.builder import Builder, in_dispatch
from dispatchlens.rewrite.deferred_sizes import DeferringSizes
from dispatchlens.rewrite.reshape_fusion import (
    expand_producer,
    expand_user,
    is_worth_raising,
    is_worth_sinking,
)


def _expand_before_slice(builder: Builder, op: Op) -> bool:
    """Possible where the slice keeps whole each dimension that is split."""
    sliced = op.source
    if sliced.op.kind is not tensor.EXTRACT_SLICE:
        return False
    source, window, type = sliced.op.source, window_of(sliced.op), op.results[0].type
    splits = dict(zip(kept_dims(window.sizes, sliced.type.shape), groups_of(op), strict=True))
    split = [position for position, group in splits.items() if len(group) > 1]
    if (not groups_of(op) and type.rank > source.type.rank) or any(
        source.type.shape[each] == DYNAMIC or source.type.shape[each] != window.sizes[each] for each in split
    ):
        return False
    spans: list[tuple[Size, Size, Size, Size]] = []
    for position, size in enumerate(builder.sizes(source)):
        if position in split:
            spans += [(type.shape[each], 0, type.shape[each], 1) for each in splits[position]]
        else:
            spans.append((size, window.offsets[position], window.sizes[position], window.strides[position]))
    groups = consecutive_groups([len(splits.get(position, (0,))) for position in range(source.type.rank)])
    whole, offsets, sizes, strides = zip(*spans, strict=True)
    builder.origins = sliced.op.origins
    builder.replace(
        op,
        [builder.extract_slice(builder.expand(source, groups, whole), Window(offsets, sizes, strides), type)],
    )
    return True


def _expand_before_concat(builder: Builder, op: Op) -> bool:
    concat, type = op.source.op, op.results[0].type
    if concat.kind is not tensor.CONCAT:
        return False
    dim = tensor.joined_axis(concat)
    first, *inner = groups_of(op)[dim]
    row = element_count(tuple([type.shape[each] for each in inner]))
    lengths = [operand.type.shape[dim] for operand in concat.operands]
    if (
        row in (0, DYNAMIC)
        or any(each != DYNAMIC and each % row for each in lengths)
        or (inner and lengths.count(DYNAMIC) > 1)
    ):
        return False
    sizes, inputs = list(output_sizes(op)), []
    for operand in concat.operands:
        sizes[first] = builder.divide(builder.size(operand, dim), row)
        inputs.append(builder.expand(operand, groups_of(op), tuple(sizes)))
    builder.origins = concat.origins
    builder.replace(
        op, builder.create(tensor.CONCAT, inputs, [type], concat.attrs.updated("dim", first)).results
    )
    return True


def _expand_before_collapse(builder: Builder, op: Op) -> bool:
    """Possible where no dimension is both merged and split, unless it is split just as it was merged."""
    collapse, wide = op.source.op, op.results[0].type.shape
    if collapse.kind is not tensor.COLLAPSE_SHAPE or not groups_of(op):
        return False
    source, pairs = collapse.source, list(zip(groups_of(collapse), groups_of(op), strict=True))
    for merged, split in pairs:
        before = permuted(source.type.shape, merged)
        is_undone = before == permuted(wide, split) and before.count(DYNAMIC) < 2
        if not is_undone and (len(merged) == len(split) or min(len(merged), len(split)) > 1):
            return False
    sizes: list[Size] = []
    splits: list[int] = []
    merges: list[int] = []
    for merged, split in pairs:
        if len(merged) > len(split):
            sizes += [builder.size(source, each) for each in merged]
        else:
            sizes += permuted(output_sizes(op), split)
        splits += [len(split)] if len(merged) == 1 else [1] * len(merged)
        merges += [len(merged)] if len(split) == 1 else [1] * len(split)
    expanded = builder.expand(source, consecutive_groups(splits), tuple(sizes))
    builder.replace(
        op, [builder.cast(builder.collapse(expanded, consecutive_groups(merges)), op.result.type)]
    )
    return True


class _Bubbler:
    def __init__(self, across_reductions: bool, across_collapses: bool) -> None:
        self.across_reductions = across_reductions
        expansion: RuleSet[Builder] = RuleSet(
            [(tensor.EXPAND_SHAPE, self.expand_producer), ((linalg.GENERIC, *ATTENTIONS), self.expand_user)]
        )
        past_views: RuleSet[Builder] = RuleSet(
            [(tensor.EXPAND_SHAPE, _expand_before_slice), (tensor.EXPAND_SHAPE, _expand_before_concat)]
        )
        self.rules = FOLDS + expansion + LIBRARY_EXPANSION + SLICE_BUBBLING + past_views
        self.rules += RESHAPE_RULES + EXTRACT_SLICE_RULES
        if across_collapses:
            self.rules += RuleSet([(tensor.EXPAND_SHAPE, _expand_before_collapse)])

    def _may_expand(self, op: Op) -> bool:
        is_allowed = op.kind in ATTENTIONS or (
            op.kind is linalg.GENERIC and (op.payload.is_parallel or self.across_reductions)
        )
        return is_allowed and not in_dispatch(op)

    def expand_producer(self, builder: Builder, op: Op) -> bool:
        is_wanted = self._may_expand(op.source.op) and not in_dispatch(op) and is_worth_raising(op)
        return is_wanted and expand_producer(builder, op)

    def expand_user(self, builder: Builder, op: Op) -> bool:
        for position in range(op.payload.input_count):
            collapse = op.operands[position].op
            if collapse.kind is not tensor.COLLAPSE_SHAPE or not self._may_expand(op):
                continue
            if is_worth_sinking(collapse) and expand_user(builder, op, position):
                return True
        return False


@memoized
def _bubbler(across_reductions: bool, across_collapses: bool) -> _Bubbler:
    return _Bubbler(across_reductions, across_collapses)


def bubble_up_expands(builder: Builder, across_reductions: bool, across_collapses: bool) -> None:
    with DeferringSizes(builder):
        apply_greedily(builder, _bubbler(across_reductions, across_collapses).rules)
