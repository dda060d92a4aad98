"""Rules for how blocks end: terminators, what they pass on, and dominance.

Ops are named here, not imported, so that checking a file loads only the dialects that it uses.
"""

from collections.abc import Sequence
from typing import Final

from dispatchlens.dialects.common import signature_of
from dispatchlens.ir.core import Block, Op, Region, Value
from dispatchlens.ir.kind import FUNCTION, OPAQUE, SCALAR_BODY, SYMBOL_TABLE, TERMINATOR
from dispatchlens.ir.types import INDEX, UNKNOWN, Type
from dispatchlens.verifier.findings import Findings
from dispatchlens.verifier.rules import types_text

_ENDS: Final = {
    "func.func": "func.return",
    "util.func": "util.return",
    "util.initializer": "util.return",
    "flow.func": "util.return",
    "flow.dispatch.region": "flow.return",
    "flow.dispatch.workgroups": "flow.return",
    "flow.executable.export": "flow.return",
    "hal.executable.export": "hal.return",
    "iree_linalg_ext.custom_op": "iree_linalg_ext.yield",
    "scf.forall": "scf.forall.in_parallel",
    "scf.parallel": "scf.reduce",
    "scf.reduce": "scf.reduce.return",
}
"""The terminator that leaves an op's region. Other scf ops have `scf.yield`."""
_ANY_PARENT: Final = ("flow.return", "hal.return", "util.unreachable")
_UNTERMINATED: Final = "scf.forall.in_parallel"


def _exit_name(owner: Op, position: int) -> str:
    if owner.kind.name == "scf.while" and position == 0:
        return "scf.condition"
    return _ENDS.get(owner.kind.name, f"{owner.kind.dialect}.yield")


def _exit_types(owner: Op, position: int) -> Sequence[Type] | None:
    """What the terminator that leaves this region must pass, or None for anything."""
    name = owner.kind.name
    if owner.kind.has(FUNCTION):
        return signature_of(owner).results
    if name in ("flow.executable.export", "hal.executable.export"):
        return None if position else [INDEX] * 3
    if name == "flow.dispatch.workgroups" or (name == "flow.dispatch.region" and position):
        return [INDEX] * 3 if position else None
    if name == "scf.while":
        return [each.type for each in owner.operands] if position else [UNKNOWN, *owner.result_types]
    if name == "scf.reduce":
        return [owner.operands[position].type]
    if name == "iree_linalg_ext.custom_op":
        return [each.type for each in owner.entry.args[owner.payload.input_count :]]
    return None if name == "scf.forall" else owner.result_types


def check_passed(
    findings: Findings,
    op: Op,
    first: int,
    passed: Sequence[Value],
    wanted: Sequence[Type],
    receiver: str,
    related: tuple[tuple[int, int], str] | None,
) -> bool:
    """Check the values that `op` hands on, which are its operands from `first`."""
    if len(passed) != len(wanted):
        message = f"{receiver} {types_text(wanted)}, but this passes {len(passed)} value(s)"
        findings.report(op, findings.name(op), "type-mismatch", message, related)
        return False
    for position, value in enumerate(passed):
        if value.type is not wanted[position] and UNKNOWN not in (value.type, wanted[position]):
            if value.op not in findings.faulty:
                message = (
                    f"{receiver} {wanted[position].text} here, but this value has type {value.type.text}"
                )
                findings.report(op, findings.operand(op, first + position), "type-mismatch", message, related)
            findings.faulty.add(op)
            return False
    return True


def check_end(findings: Findings, owner: Op, position: int, block: Block) -> None:
    """Check the last op of a block in the owner's region at `position`."""
    last = block.terminator
    if owner.kind.has(OPAQUE | SCALAR_BODY) or owner in findings.faulty or last in findings.faulty:
        return
    if block.last is not None and last.kind.has(OPAQUE) and not last.results:
        return  # It may be a terminator.
    if owner.kind.has(SYMBOL_TABLE) or owner.kind.name == _UNTERMINATED:
        if (
            last.kind.has(TERMINATOR)
            and not last.kind.name.endswith("_end")
            and last.kind.name not in _ANY_PARENT
        ):
            findings.report(
                last,
                findings.name(last),
                "terminator",
                f"`{last.kind.name}` cannot end a `{owner.kind.name}`",
            )
        return
    if not _check_exit(findings, owner, position, block) and not (
        block.last and owner.kind.has(FUNCTION) and last in findings.faulty
    ):
        findings.faulty.add(owner)


def _check_exit(findings: Findings, owner: Op, position: int, block: Block) -> bool:
    last, wanted = block.terminator, _exit_name(owner, position)
    name, owner_name = last.kind.name, owner.kind.name
    related = (findings.definition(owner), f"the `{owner_name}` is here")
    if last.successors and last.kind.dialect == "cf":
        return _check_branch(findings, last)
    is_free = owner.kind.dialect != "scf" or owner_name == "scf.execute_region"
    if name != wanted and last.kind.has(TERMINATOR):
        if is_free and (name in _ANY_PARENT or (name == "util.return" and owner.kind.has(FUNCTION))):
            return True
        findings.report(
            last,
            findings.name(last),
            "terminator",
            f"a `{owner_name}` ends in `{wanted}`, not `{name}`",
            related,
        )
        return False
    types = _exit_types(owner, position)
    if name != wanted or (types and not last.end):
        span = findings.name(last if last.end else owner)
        findings.report(owner, span, "terminator", f"a block of this `{owner_name}` must end in `{wanted}`")
        return False
    receiver = "the function returns" if owner.kind.has(FUNCTION) else f"the `{owner_name}` expects"
    return types is None or check_passed(findings, last, 0, last.operands, types, receiver, related)


def _check_branch(findings: Findings, branch: Op) -> bool:
    from dispatchlens.dialects.cf import passed_counts  # Few files have branches.

    counts = passed_counts(branch)
    first = len(branch.operands) - sum(counts)
    for target, count in zip(branch.successors, counts, strict=True):
        if target.region is None:
            findings.faulty.add(branch)  # It is undefined, which has been reported.
            return False
        if target is target.region.blocks[0]:
            findings.report(
                branch, findings.name(branch), "terminator", "a branch cannot go to a region's first block"
            )
            return False
        wanted = [argument.type for argument in target.args]
        is_unread = (
            target.first in findings.faulty and target.first.kind.has(OPAQUE) if target.first else False
        )
        if is_unread:
            findings.faulty.add(branch)
        if is_unread or not check_passed(
            findings, branch, first, branch.operands[first : first + count], wanted, "the block takes", None
        ):
            return False
        first += count
    return True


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
