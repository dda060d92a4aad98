"""Working out which loops of a dispatch's ops can merge, such that all its ops still agree.

Models IREE's DispatchCreation/CollapseDimensions.cpp.
"""

from __future__ import annotations

from typing import Final

from dispatchlens.dialects import arith, linalg, tensor
from dispatchlens.dialects.iree_linalg_ext import ATTENTIONS
from dispatchlens.ir.affine import AffineMap, identity_map, projection
from dispatchlens.ir.core import Op, Value
from dispatchlens.queries.bodies import ops_within, uses_indices
from dispatchlens.queries.linalg_ops import facts
from dispatchlens.queries.loop_nests import adjacent_loops, loop_nest
from dispatchlens.queries.reassociation import Groups
from dispatchlens.queries.value_bounds import is_whole_length
from dispatchlens.queries.windows import kept_dims, window_of
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.cloning_rules import is_clonable
from dispatchlens.rewrite.dispatch_regions import is_inside
from dispatchlens.rewrite.motion import backward_slice
from dispatchlens.rewrite.unit_dims import is_rigid

_ALWAYS_ELIGIBLE: Final = (linalg.FILL, linalg.BATCH_MATMUL, tensor.EMPTY, tensor.EXTRACT_SLICE, *ATTENTIONS)


def _is_eligible(op: Op) -> bool:
    if op.kind is not linalg.GENERIC:
        return op.kind in _ALWAYS_ELIGIBLE
    body = op.payload.body
    extracts = [inner for inner in ops_within(body) if inner.kind is tensor.EXTRACT]
    selects = any(user.kind is arith.SELECT for extract in extracts for user in extract.result.users)
    if op.payload.input_count == 0 and uses_indices(body) and selects:
        return False
    return facts(op).maps_are_projections and not any(is_rigid(operand.type) for operand in op.operands)


def _contiguous_dims(op: Op) -> list[list[int]]:
    """The runs of a slice's dimensions that it cuts as one: unit sizes, then any size, then whole ones."""
    source, window = op.source, window_of(op)
    rank = source.type.rank
    if not window.has_unit_strides or op.result.type.rank != rank:
        return [[each] for each in range(rank)]
    runs: list[list[int]] = []
    position = 0
    while position < rank:
        start = position
        while position < rank and window.sizes[position] == 1:
            position += 1
        position = min(position + 1, rank)
        while (
            position < rank
            and window.offsets[position] == 0
            and is_whole_length(window.sizes[position], source, position)
        ):
            position += 1
        runs.append(list(range(start, position)))
    return runs


class _Loops:
    """One op's maps, and the runs of its loops that may still merge."""

    def __init__(self, op: Op) -> None:
        nest = loop_nest(op)
        self.operand_maps: list[AffineMap | None]
        self.result_maps: list[AffineMap | None]
        if nest is not None:
            self.runs = adjacent_loops(nest)
            self.operand_maps, self.result_maps = list(nest.maps), list(nest.maps[nest.input_count :])
        elif op.kind is tensor.EMPTY:
            rank = op.result.type.rank
            self.runs = [list(range(rank))]
            self.operand_maps, self.result_maps = [], [identity_map(rank)]
        else:
            rank = op.source.type.rank
            self.runs = _contiguous_dims(op)
            kept = tuple(kept_dims(window_of(op).sizes, op.result.type.shape))
            self.operand_maps, self.result_maps = [identity_map(rank)], [projection(rank, kept)]

    def operand_dims(self, position: int) -> tuple[int, ...]:
        found = self.operand_maps[position] if position < len(self.operand_maps) else None
        return () if found is None else found.dims

    def result_dims(self, number: int) -> tuple[int, ...]:
        found = self.result_maps[number]
        return () if found is None else found.dims

    def agree_with(self, dims: tuple[int, ...], other: _Loops | None, other_dims: tuple[int, ...]) -> bool:
        """Split the runs wherever the op on the other side of a tensor, if it can merge at all, splits it."""
        theirs = {loop: number for number, run in enumerate(other.runs if other else []) for loop in run}
        labels = {
            loop: theirs.get(other_dims[position], -1) if other else -1 for position, loop in enumerate(dims)
        }
        runs: list[list[int]] = []
        is_split = False
        for run in self.runs:
            current: list[int] = []
            label = None
            for loop in run:
                own = labels.get(loop)
                if own == -1 or (own is not None and label is not None and own != label):
                    is_split = True
                    runs.append(current)
                    current, label = [], None
                if own != -1:
                    current.append(loop)
                    label = own if own is not None else label
            runs.append(current)
        if is_split:
            self.runs = [run for run in runs if len(run) > 1]
        return is_split


def _is_local(builder: Builder, region: Op, op: Op) -> bool:
    return is_inside(op, region) or (builder.is_shared(op) and is_clonable(op, False))


def _uses_among(ops: list[Op], value: Value) -> list[tuple[Op, int]]:
    return [(op, position) for op in ops for position, each in enumerate(op.operands) if each is value]


def collapsible_loops(builder: Builder, region: Op, most_rounds: int) -> dict[Op, Groups]:
    """For each op of the region that has some, the runs of loops to merge."""
    inside = region.regions[0].walk()[:-1]
    parts = [op.operands[0] for op in inside if op.kind is tensor.PARALLEL_INSERT_SLICE]
    ops = backward_slice(
        parts + region.entry.terminator.operands,
        lambda op: _is_local(builder, region, op) and _is_eligible(op),
    )
    loops = {op: _Loops(op) for op in ops}
    for _ in range(most_rounds):
        changed = False
        for op in reversed(ops):
            for result in op.results:
                for user, position in _uses_among(inside, result):
                    is_captured = position >= len(user.operands) - len(user.captures)
                    other = None if is_captured else loops.get(user)
                    changed |= loops[op].agree_with(
                        loops[op].result_dims(result.index),
                        other,
                        other.operand_dims(position) if other else (),
                    )
        for op in ops:
            for position, operand in enumerate(op.operands):
                if operand.op.block is not None and _is_local(builder, region, operand.op):
                    other = loops.get(operand.op)
                    changed |= loops[op].agree_with(
                        loops[op].operand_dims(position),
                        other,
                        other.result_dims(operand.index) if other else (),
                    )
        if not changed:
            merged = {
                op: tuple([tuple(run) for run in each.runs if len(run) > 1]) for op, each in loops.items()
            }
            return {op: runs for op, runs in merged.items() if runs and op.kind is not tensor.EMPTY}
    return {}
