"""Cutting the text down to a window, with stand-ins for the statements around it."""

from __future__ import annotations

from dispatchlens.dialects import linalg, tensor, util
from dispatchlens.ir.attributes import NO_ATTRS
from dispatchlens.ir.core import NO_PAYLOAD, Block, Op, Value
from dispatchlens.ir.kind import CONSTANT_LIKE
from dispatchlens.ir.symbols import symbol_name
from dispatchlens.ir.trail import OUTSIDE, OUTSIDE_WORK
from dispatchlens.ir.types import INDEX
from dispatchlens.planner.incremental.baseline import Baseline, Edit
from dispatchlens.planner.incremental.proving import is_hub
from dispatchlens.queries.linalg_ops import is_tensor_work
from dispatchlens.rewrite.motion import needed_values


def _is_ambient(op: Op) -> bool:
    if op.kind is linalg.FILL:
        return all(_is_ambient(each.op) for each in op.operands)
    return not op.operands and (op.kind is tensor.EMPTY or op.kind.has(CONSTANT_LIKE))


def excerpts(baseline: Baseline, edit: Edit, wanted: list[Op]) -> dict[Block, list[Op]]:
    """The blocks of the text, cut down to the wanted statements and stand-ins for their neighbours."""
    kept = {*wanted, *edit.added, *edit.rewired, *baseline.pinned}
    for function, ops in edit.statements.items():
        kept.update(ops[-1:])
        if function in edit.functions:  # Their order decides what is hoisted.
            kept.update([op for op in ops if op.kind.has(CONSTANT_LIKE) and not op.result.type.is_tensor])
    stand_ins: set[Op] = set()
    pending = list(kept)
    while pending:
        for value in needed_values(pending.pop()):
            op = value.op
            if op.block is None or op in kept:
                continue
            if _is_ambient(op) or op.kind is util.GLOBAL_LOAD:
                kept.add(op)
                pending.append(op)
            else:
                stand_ins.add(op)
    values = {result for op in kept if not _is_ambient(op) for result in op.results}
    values.update([value for op in kept for value in op.operands if value.argument_of is not None])
    for value in values:
        holders = [user.ancestor_in(value.block) for user in value.users]
        others = [op for op in holders if op is not None and op not in kept]
        slot = baseline.recording.slots.get(value if value.argument_of else value.op)
        if others and slot is not None and is_hub(slot):
            others = [min(others, key=_op_start), max(others, key=_op_start)]
        stand_ins.update(others)
    found = {function.entry: _cut(ops, kept, stand_ins) for function, ops in edit.statements.items()}
    unread = baseline.weights - {util.global_name(op) for op in kept if op.kind is util.GLOBAL_LOAD}
    found[baseline.module.entry] = [
        op for op in baseline.tops if op.kind is not util.GLOBAL or symbol_name(op) not in unread
    ]
    return found


def _op_start(op: Op) -> int:
    return op.start


def _cut(ops: list[Op], kept: set[Op], stand_ins: set[Op]) -> list[Op]:
    """A stand-in uses the kept values that its op does, and a token of each stand-in that reaches it."""
    found: list[Op] = []
    tokens: list[Value] = []
    reaching: dict[Op, int] = {}  # For an op that is left out, a bit for each token.
    for op in ops:
        if op in kept:
            found.append(op)
            continue
        needed, bits = needed_values(op), 0
        for value in needed:
            bits |= reaching.get(value.op, 0)
        if op in stand_ins:
            stand_in = Op(OUTSIDE_WORK if is_tensor_work(op) else OUTSIDE, [], (), NO_ATTRS, NO_PAYLOAD)
            # Set directly, as the text's values must gain no uses.
            stand_in.operands = [
                each
                for each in needed
                if each.argument_of is not None or (each.op in kept and not _is_ambient(each.op))
            ] + [token for bit, token in enumerate(tokens) if bits >> bit & 1]
            stand_in.results, stand_in.origins = list(op.results), (op,)
            bits = 0
            if stand_in.operands:
                bits = 1 << len(tokens)
                tokens.append(Value(INDEX, stand_in, len(op.results)))
                stand_in.results.append(tokens[-1])
            found.append(stand_in)
        if bits:
            reaching[op] = bits
    return found
