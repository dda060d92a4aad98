"""Moving computations on constants and weights into initializers (iree-util-hoist-into-globals)."""

import re
from typing import Final

from dispatchlens.dialects import flow, iree_encoding, linalg, tensor, util
from dispatchlens.dispatch.verdicts import REFUSED, Reason
from dispatchlens.ir.attributes import NO_ATTRS, UNIT, Attrs, SymbolRef, attributes
from dispatchlens.ir.cloning import ValueMap
from dispatchlens.ir.core import NO_PAYLOAD, Block, Op, Region, Value
from dispatchlens.ir.kind import CONSTANT_LIKE, TERMINATOR
from dispatchlens.ir.symbols import children, symbol_name
from dispatchlens.ir.types import Type
from dispatchlens.passes.program import Program
from dispatchlens.passes.support.builder import Builder, in_dispatch
from dispatchlens.passes.support.facts import byte_size, facts, is_bit_extend
from dispatchlens.passes.support.motion import backward_slice, needed_values

HOISTED: Final = Reason(
    REFUSED,
    "{producer} depends only on constants and weights, so it is computed once, ahead of time",
    ("--iree-opt-const-expr-hoisting=false",),
)
_NEVER_LAST: Final = (
    tensor.EMPTY,
    tensor.EXPAND_SHAPE,
    tensor.COLLAPSE_SHAPE,
    tensor.EXTRACT_SLICE,
    linalg.FILL,
)


def _is_root(op: Op) -> bool:
    if op.kind is util.GLOBAL_LOAD:
        return "is_immutable" in op.attrs and _is_storable(op.results[0].type)
    return op.kind.has(CONSTANT_LIKE) or op.kind is flow.TENSOR_CONSTANT


def _is_storable(type: Type) -> bool:
    element = type.element
    return (element.is_scalar or element.is_complex) and element.width & (element.width - 1) == 0


def _constant_ops(builder: Builder) -> dict[Op, None]:
    """The ops whose results follow from constants alone, in program order."""
    constant: dict[Op, None] = {}
    for op in builder.ops():
        for operand in op.operands:
            if operand.op not in constant:
                break
        else:
            if (
                not op.results
                or op.kind is iree_encoding.SET_ENCODING
                or op.kind.name.startswith("flow.dispatch.workgroup")
            ):
                continue
            if op.regions and not _is_closed(op, constant):
                continue
            if op.kind is util.GLOBAL_LOAD:
                is_eligible = _is_root(op)
            else:
                is_eligible = (op.kind.is_structured or op.is_pure) and all(
                    _is_storable(each.type) for each in op.results
                )
            if is_eligible:
                constant[op] = None
    return constant


def _is_closed(op: Op, constant: dict[Op, None]) -> bool:
    for inner in op.walk():
        for operand in inner.operands:
            if operand.op not in constant:
                owner = operand.block.parent if operand.block is not None else None
                if owner is None or not op.contains(owner):
                    return False
    return True


def _is_worth_storing(op: Op, threshold: int) -> bool:
    """Whether a hoisted expression may end at `op`. What is cheaper to redo than to store may not."""
    if op.kind in _NEVER_LAST or _is_root(op) or in_dispatch(op) or is_bit_extend(op):
        return False
    if op.kind is linalg.GENERIC:
        tensors = op.inputs + op.captures
        if not any(each.type.is_tensor for each in tensors) and not _extracts_constant(op):
            return False
        read = op.payload.maps[0]
        if facts(op).is_broadcasting and list(read.dims) == sorted(read.dims):
            return False
    type = op.results[0].type
    if type.element.width == 1 or not type.is_static:
        return False
    if byte_size(type) <= threshold:
        return True
    roots = [each for each in backward_slice(needed_values(op), lambda _: True) if _is_root(each)]
    return byte_size(type) <= threshold + sum(
        [byte_size(root.result.type) for root in roots if root.result.type.is_tensor]
    )


def _extracts_constant(op: Op) -> bool:
    return any(inner.results and inner.result.type.is_tensor for inner in op.payload.body.ops)


def _discovery_order(program: Program, builder: Builder, constant: dict[Op, None]) -> dict[Op, None]:
    """The order in which IREE's analysis meets ops: backwards from each user of a weight, then of a constant."""
    positions = {symbol_name(op): position for position, op in enumerate(children(program.module))}
    loads = [op for op in constant if op.kind is util.GLOBAL_LOAD]
    loads.sort(key=lambda load: positions.get(load.attrs.symbol("global"), 0))
    starts = [user for load in loads for user in reversed(load.users())]
    starts += [op for op in builder.ops() if _uses_literal(op)]
    starts += [user for op in constant for user in reversed(op.users())]
    met: dict[Op, None] = {}
    expanded: set[Op] = set()
    for start in starts:
        pending = [start]
        while pending:
            op = pending.pop()
            if op in expanded or op.block is None or not op.results or _is_root(op):
                continue
            expanded.add(op)
            met[op] = None
            producers = [value.op for value in (needed_values(op) if op.regions else op.operands)]
            met.update(dict.fromkeys(producers))
            if op.kind.is_structured or op.is_pure:
                pending += producers
    return met


def _uses_literal(op: Op) -> bool:
    body = op.payload.body
    return any(each.op.kind.has(CONSTANT_LIKE) for each in op.operands) or (
        bool(body.ops) and body.ops[0].kind.has(CONSTANT_LIKE)
    )


def _choose(program: Program, builder: Builder, threshold: int) -> list[Op]:
    """The ops to store: those worth it that have a user which is not itself stored."""
    constant = _constant_ops(builder)
    candidates = {op: None for op in constant if _is_worth_storing(op, threshold)}
    users = {op: [_outermost(user) for user in op.users()] for op in candidates}
    if any(user in candidates for found in users.values() for user in found):
        # IREE decides each op once, counting a user that it has not decided on yet as stored.
        for op in _discovery_order(program, builder, constant):
            if op in candidates and all(user in candidates for user in users[op]):
                del candidates[op]
    return [op for op in candidates if users[op]]


def _outermost(user: Op) -> Op:
    parent = user.parent
    return (
        parent
        if parent is not None and parent.kind is flow.REGION and not user.kind.has(TERMINATOR)
        else user
    )


def _load_attrs(name: str) -> Attrs:
    return attributes({"global": SymbolRef((name,)), "is_immutable": UNIT})


class _Hoister:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.taken = {symbol_name(op) for op in children(program.module)}
        self.globals: dict[Value, str] = {}

    def _new_name(self, type: Type) -> str:
        stem = "__hoisted_" + re.sub(r"\W+", "_", type.text.partition(",")[0]).strip("_")
        number = len(self.taken)
        while f"{stem}_{number}" in self.taken:
            number += 1
        self.taken.add(f"{stem}_{number}")
        return f"{stem}_{number}"

    def hoist(self, op: Op, source: Builder, function: Op) -> None:
        initializer = Op(util.INITIALIZER, [], (), NO_ATTRS, NO_PAYLOAD)
        initializer.set_regions([Region([Block()])])
        builder = self.program.builder(initializer)
        mapping: ValueMap = {}
        tree = backward_slice(needed_values(op), lambda each: each.results[0] not in self.globals)
        for each in [*tree, op]:
            for value in needed_values(each):
                if value not in mapping:
                    mapping[value] = builder.helper(
                        util.GLOBAL_LOAD, [], value.type, _load_attrs(self.globals[value])
                    )
            if source.is_shared(each):
                mapping[each.result] = builder.shared(each.kind, each.result.type, each.attrs)
            else:
                builder.clone(each, mapping)
        for result in op.results:
            name = self.globals[result] = self._new_name(result.type)
            entries = {"sym_name": name, "sym_visibility": "private", "type": result.type}
            self.program.add(Op(util.GLOBAL, [], (), attributes(entries), NO_PAYLOAD), function)
            builder.create(
                util.GLOBAL_STORE, [mapping[result]], (), attributes({"global": SymbolRef((name,))})
            )
        builder.create(util.RETURN, [], ())
        self.program.add(initializer, function)

    def load_instead(self, builder: Builder, op: Op) -> None:
        builder.insert_after(op)
        for result in op.results:
            for user in result.users:
                builder.record(op, user, HOISTED)
            builder.replace_uses(
                result, builder.helper(util.GLOBAL_LOAD, [], result.type, _load_attrs(self.globals[result]))
            )


def hoist_into_globals(program: Program, threshold: int) -> None:
    hoister = _Hoister(program)
    for function in program.functions:
        if function.kind is util.INITIALIZER:
            continue
        builder = program.builder(function)
        chosen = _choose(program, builder, threshold)
        for op in chosen:
            hoister.hoist(op, builder, function)
        for op in chosen:
            hoister.load_instead(builder, op)
        for op in reversed(chosen):
            _erase_tree(builder, op)


def _erase_tree(builder: Builder, last: Op) -> None:
    """Unlike dead code in general, a hoisted op goes even if it holds an assertion."""
    if last.block is not None:
        for op in reversed([*backward_slice(needed_values(last), lambda _: True), last]):
            if op.is_unused and not builder.is_shared(op):
                builder.erase(op)
