"""Dominance among the blocks of a region. Within a block, the reader's scopes see to it."""

from dispatchlens.ir.core import Block, Region, Value
from dispatchlens.ir.kind import OPAQUE, TERMINATOR
from dispatchlens.verifier.findings import Findings


def _immediate_dominators(entry: Block) -> dict[Block, Block]:
    """Cooper, Harvey and Kennedy's iteration, over the blocks that can be reached."""
    order: list[Block] = []
    predecessors: dict[Block, list[Block]] = {entry: []}
    pending = [(entry, list(entry.terminator.successors))]
    while pending:
        block, rest = pending[-1]
        if not rest:
            order.append(pending.pop()[0])
            continue
        target = rest.pop()
        if target not in predecessors:
            pending.append((target, list(target.terminator.successors)))
        predecessors.setdefault(target, []).append(block)
    rank = {block: position for position, block in enumerate(order)}
    dominators, has_changed = {entry: entry}, True
    while has_changed:
        has_changed = False
        for block in reversed(order[:-1]):
            common, *others = [each for each in predecessors[block] if each in dominators]
            for other in others:
                while common is not other:
                    if rank[common] < rank[other]:
                        common = dominators[common]
                    else:
                        other = dominators[other]
            has_changed |= dominators.get(block) is not common
            dominators[block] = common
    return dominators


def _dominance_intervals(entry: Block) -> dict[Block, range]:
    """A block dominates another if its range holds the start of the other's."""
    dominators = _immediate_dominators(entry)
    sizes = dict.fromkeys(dominators, 1)
    for block in reversed(list(dominators)[1:]):
        sizes[dominators[block]] += sizes[block]
    intervals, free = {entry: range(sizes[entry])}, {entry: 1}
    for block in list(dominators)[1:]:
        start = free[dominators[block]]
        free[dominators[block]] += sizes[block]
        intervals[block], free[block] = range(start, start + sizes[block]), start + 1
    return intervals


def check_dominance(findings: Findings, region: Region) -> None:
    """A value may be used in another block only if every path there passes through its own."""
    ends = [block.terminator for block in region.blocks]
    if any(end.kind.has(OPAQUE) or end in findings.faulty or not end.kind.has(TERMINATOR) for end in ends):
        return  # The edges are not known.
    intervals = _dominance_intervals(region.blocks[0])
    reported: set[Value] = set()
    for block, interval in intervals.items():
        for op in [each for top in block.ops() for each in [top, *top.walk()]]:
            for position, value in enumerate(op.operands):
                home = value.block
                if home is None or home.region is not region or interval.start in intervals.get(home, ()):
                    continue
                if value not in reported:
                    related = (findings.name(value.op), "it is defined here") if value.op.end else None
                    message = "some path reaches this use without passing the value's definition"
                    findings.report(op, findings.operand(op, position), "dominance", message, related)
                reported.add(value)
                findings.faulty.add(op)
