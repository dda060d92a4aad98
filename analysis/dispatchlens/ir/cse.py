"""Common subexpression elimination, over just the ops that have changed."""

from dispatchlens.ir.core import Block, Op
from dispatchlens.ir.kind import COMMUTATIVE, READS
from dispatchlens.ir.rewriter import Rewriter, merged_origins


def _key(op: Op, block: Block | None) -> tuple[object, ...]:
    operands = sorted(op.operands, key=id) if op.kind.has(COMMUTATIVE) else op.operands
    return (block, op.kind, op.attrs, op.payload, op.results[0].type, *operands)


def _is_candidate(op: Op) -> bool:
    if op.block is None or op.regions or not op.results or not op.is_pure:
        return False
    return not op.kind.has(READS) or "is_immutable" in op.attrs


def _twin(rewriter: Rewriter, op: Op, block: Block | None, key: tuple[object, ...]) -> Op | None:
    """An equal op in `block`. The table is never purged, so check that an entry still holds."""
    twin = rewriter.known_ops.get(key)
    if twin is None or twin is op or twin.block is not block or _key(twin, block) != key:
        return None
    return twin if twin.result_types == op.result_types else None


def _dominating_twin(rewriter: Rewriter, op: Op) -> Op | None:
    inner: Op | None = op
    while inner is not None and inner.block is not None and inner.block.region is not None:
        block, region = inner.block, inner.block.region
        if inner is not op:
            twin = _twin(rewriter, op, block, _key(op, block))
            if twin is not None and twin.is_before(inner):
                return twin
        entry = region.blocks[0]
        if block is not entry and (twin := _twin(rewriter, op, entry, _key(op, entry))):
            return twin
        inner = None if region is rewriter.region else region.op
    return None


def _merge(rewriter: Rewriter, kept: Op, dropped: Op, pending: list[Op]) -> None:
    pending += dropped.users()
    if kept.operands and kept.operands[0].type.is_tensor:  # Not fills, which merge by the hundred.
        kept.origins = merged_origins(kept.origins, dropped.origins)
    rewriter.replace(dropped, kept.results)
    rewriter.notice(kept)


def eliminate_common_subexpressions(rewriter: Rewriter, ops: list[Op]) -> None:
    """Merge each of `ops` with any equal op that an earlier call has seen, keeping the first."""
    pending = list(ops)
    entry = rewriter.region.blocks[0]
    for op in pending:  # Grows as merges make users equal.
        if not _is_candidate(op):
            continue
        key = _key(op, op.block)
        twin = _twin(rewriter, op, op.block, key)
        if twin is None and op.block is not entry:
            twin = _dominating_twin(rewriter, op)
        if twin is not None and (twin.block is not op.block or twin.is_before(op)):
            _merge(rewriter, twin, op, pending)
            continue
        rewriter.known_ops[key] = op
        if twin is not None:
            _merge(rewriter, op, twin, pending)
