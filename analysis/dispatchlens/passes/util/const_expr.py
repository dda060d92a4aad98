"""Finding the ops that depend only on constants and weights, in the order in which IREE finds them.

Models IREE's Dialect/Util/Analysis/Constant/ConstExpr.cpp, Dialect/Util/Analysis/Constant/OpOracle.cpp.
"""

from typing import Final

from dispatchlens.dialects import flow, iree_encoding, linalg, tensor, util
from dispatchlens.ir.attributes import Attrs
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import COMMUTATIVE, CONSTANT_LIKE, TERMINATOR
from dispatchlens.ir.symbols import children, symbol_name
from dispatchlens.ir.trail import Start, Trail, is_stand_in
from dispatchlens.ir.types import Type
from dispatchlens.rewrite.builder import Builder, in_dispatch
from dispatchlens.rewrite.cloning_rules import is_clonable, overwritten_values
from dispatchlens.rewrite.motion import needed_values

# Inside a loop or a branch, IREE hoists only linalg ops and these.
_KNOWN_TO_HOIST: Final = (
    tensor.EMPTY,
    *tensor.RESHAPES,
    tensor.EXTRACT_SLICE,
    tensor.PAD,
    *linalg.PACKINGS,
    flow.REGION,
)


def _is_storable(type: Type) -> bool:
    element = type.element
    return (element.is_scalar or element.is_complex) and element.width & (element.width - 1) == 0


def is_root(op: Op) -> bool:
    if op.kind is util.GLOBAL_LOAD:
        return util.is_immutable(op) and _is_storable(op.results[0].type)
    return op.kind.has(CONSTANT_LIKE) or op.kind is flow.TENSOR_CONSTANT


def has_literal(op: Op) -> bool:
    inner = op.payload.body.ops
    return bool(inner) and inner[0].kind.has(CONSTANT_LIKE)


def outermost(user: Op, producer: Op) -> Op:
    """The user, or the dispatch or loop that holds it and not the producer."""
    holder = user
    while (parent := holder.parent) is not None and not parent.contains(producer):
        holder = parent
    return user if user.kind.has(TERMINATOR) and holder.kind is flow.REGION else holder


def _reached(producer: Op, user: Op, is_in_body: bool = False) -> list[Op]:
    """From a constant, IREE goes on to a user beside it, or to an op beside it that directly holds one."""
    parent = user.parent
    if parent is producer.parent:
        return [user]
    is_near = parent is not None and parent.parent is producer.parent
    return [outermost(user, producer)] if is_near and (not is_in_body or in_dispatch(user)) else []


def _reached_from(producer: Op) -> list[Op]:
    found: list[Op] = []
    for user in reversed(producer.users()):
        if producer.kind is not tensor.EMPTY or not in_dispatch(user):  # A dispatch has its own.
            is_captured = bool(user.captures) and not any(
                each.op is producer for each in user.inputs + user.inits
            )
            found += _reached(producer, user, is_captured and user.kind.is_structured)
    return found


def _is_closed(op: Op, constant: dict[Op, None]) -> bool:
    for inner in op.walk():
        for operand in inner.operands:
            if operand.op not in constant:
                owner = operand.block.parent if operand.block is not None else None
                if owner is None or not op.contains(owner):
                    return False
    return True


def _is_eligible(op: Op) -> bool:
    """IREE's analysis does not look past any other op, to its operands."""
    if op.kind is iree_encoding.SET_ENCODING or op.kind.name.startswith(("scf.", "flow.dispatch.workgroup")):
        return False
    is_in_loop = op.parent is not None and op.parent.kind.dialect == "scf"
    if is_in_loop and not (op.kind.is_structured or op.kind in _KNOWN_TO_HOIST or is_root(op)):
        return False
    return op.kind.is_structured or op.is_pure


def _can_be_constant(op: Op) -> bool:
    if op.kind is util.GLOBAL_LOAD:
        return is_root(op)
    if not op.results or not _is_eligible(op):
        return False
    return all(_is_storable(each.type) for each in op.results)


def constant_ops(builder: Builder) -> dict[Op, None]:
    """The ops whose results follow from constants alone, in program order."""
    constant: dict[Op, None] = {}
    for op in builder.ops():
        for operand in op.operands:
            if operand.op not in constant:
                break
        else:
            if (not op.regions or _is_closed(op, constant)) and _can_be_constant(op):
                constant[op] = None
    return constant


def _users_of_constants(builder: Builder) -> dict[object, list[Op]]:
    """By constant, as they stand at the top of the function, and then from the newest use.

    MLIR's folder renews a commutative op's use of a constant each time that it looks at the op.
    In IREE a dispatch region has its own copies of small constants, so there the user is the op inside.
    """
    ops = builder.ops()
    users: dict[Attrs, list[Op]] = {op.attrs: [] for op in ops if op.kind.has(CONSTANT_LIKE)}
    renewed: dict[Attrs, list[Op]] = {}
    for op in reversed(ops):
        for inner in op.payload.body.ops:
            if not inner.kind.has(CONSTANT_LIKE):
                break
            if op.parent is builder.region.op or in_dispatch(op):
                users.setdefault(inner.attrs, []).append(op)
                if any(user.kind.has(COMMUTATIVE) for user in inner.result.users):
                    renewed.setdefault(inner.attrs, []).append(op)
        for value in op.operands:
            if value.op.kind.has(CONSTANT_LIKE):
                is_copied = (
                    in_dispatch(op)
                    and is_clonable(value.op, False)
                    and value not in overwritten_values([op], lambda _: True)
                )
                found = [op] if is_copied else _reached(value.op, op)
                (renewed if op.kind.has(COMMUTATIVE) else users).setdefault(value.op.attrs, []).extend(found)
    return {
        (attrs, is_renewed): renewed.get(attrs, []) if is_renewed else found
        for attrs, found in users.items()
        for is_renewed in (True, False)
    }


def _users_of_globals(module: Op, constant: dict[Op, None]) -> tuple[list[Op], list[Op]]:
    """Of those that initializers compute, and of weights."""
    computed = {
        symbol_name(op): None
        for op in children(module)
        if op.kind is util.GLOBAL and "initial_value" not in op.attrs
    }
    roots = [op for op in constant if op.kind is util.GLOBAL_LOAD or op.kind is flow.TENSOR_CONSTANT]
    early = [op for op in roots if util.global_name(op) in computed]
    late = [op for op in roots if util.global_name(op) not in computed]
    before, after = [[user for op in ops for user in _reached_from(op)] for ops in (early, late)]
    return before, after


def _last_first(start: tuple[Op, Start]) -> int:
    return -start[1].offset


class _Discovery:
    def __init__(self, constant: dict[Op, None], trail: Trail | None) -> None:
        self.trail = trail
        self.constant = constant
        self.met: dict[Op, None] = {}
        self.expanded: set[Op] = set()
        self.waiting: list[Op] = []  # Constant ops that are not yet known to be.

    def work_backwards(self, first: Op, start: Start | None = None) -> None:
        pending = [first]
        while pending:
            op = pending.pop()
            if op in self.expanded or op.block is None or not op.results or is_root(op):
                continue
            self.expanded.add(op)
            self.met[op] = None
            if op in self.constant:
                self.waiting.append(op)
            is_eligible, known = _is_eligible(op), len(pending)
            for value in needed_values(op) if op.regions else op.operands:
                self.met[value.op] = None
                if is_eligible:
                    pending.append(value.op)
            if start is not None and self.trail is not None:
                self.trail.visit(op, start, pending[known:])

    def work_from_constants(self, builder: Builder) -> None:
        groups, trail = _users_of_constants(builder), self.trail
        if trail is not None:
            groups = {group: groups.get(group, []) for group in trail.all_groups(list(groups))}
        entries: dict[object, list[tuple[Op, Start]]] = {}
        for op in builder.ops() if trail is not None else []:
            entry = (
                trail.entry_from_outside(op)
                if trail and any(is_stand_in(user) for user in op.users())
                else None
            )
            if entry is not None:
                entries.setdefault(entry.group, []).append((op, entry))
                if entry.group not in groups:
                    builder.scan(op)
        for group, users in groups.items():
            if trail is None:
                for op in users:
                    self.work_backwards(op)
                continue
            starts = [(op, Start(group, op.mark.slot)) for op in users if op.mark is not None]
            for op, start in sorted(starts + entries[group], key=_last_first) if group in entries else starts:
                self.work_backwards(op, start)

    def work_forwards(self) -> None:
        """In rounds, each op whose producers have proved constant does too, and leads on to its users."""
        proved: set[Op] = set()
        while self.waiting:
            current, self.waiting = self.waiting, []
            for op in current:
                if not all(each.op in proved or each.op not in self.expanded for each in op.operands):
                    self.waiting.append(op)
                    continue
                proved.add(op)
                for user in _reached_from(op):
                    self.work_backwards(user)


def discovery_order(
    module: Op, builder: Builder, constant: dict[Op, None], swayed: list[Op], trail: Trail | None
) -> dict[Op, None]:
    """The ops that IREE's analysis meets, in order. It starts from each user of something constant: of
    the globals that initializers compute, then of constants, then of weights.

    `swayed` are the ops whose fate depends on that order. The trail covers only the search from constants.
    """
    discovery = _Discovery(constant, trail)
    before, after = _users_of_globals(module, constant)
    for op in before:
        discovery.work_backwards(op)
    discovery.work_from_constants(builder)
    forks = {op for op in swayed if len(op.users()) > 1}
    uncovered = [op for op in swayed if trail is None or op not in discovery.expanded or op in forks]
    if trail is not None and forks:
        trail.note_fork()
    for op in builder.ops() if before and trail is not None else uncovered:
        builder.scan(op)
    for op in after:
        discovery.work_backwards(op)
    discovery.work_forwards()
    return {op: None for op in discovery.met if op in discovery.expanded}
