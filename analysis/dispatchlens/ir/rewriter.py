"""The one way to edit a function. It keeps origins, and notes what changed for the driver."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final

from dispatchlens.base.cancellation import never_cancel
from dispatchlens.ir.attributes import NO_ATTRS, Attribute, Attrs, attributes
from dispatchlens.ir.cloning import ValueMap, clone_op
from dispatchlens.ir.core import NO_OP, NO_PAYLOAD, Block, Op, Payload, Region, Value
from dispatchlens.ir.kind import ISOLATED, OpKind
from dispatchlens.ir.recorder import Recorder
from dispatchlens.ir.slots import Slot
from dispatchlens.ir.types import Type

InsertionPoint = tuple[Block, Op | None, Slot | None]

_WORK_PER_CHECKPOINT: Final = 128


def _slot_of(op: Op | None) -> Slot | None:
    return None if op is None or op.mark is None else op.mark.slot


def merged_origins(first: tuple[Op, ...], second: tuple[Op, ...]) -> tuple[Op, ...]:
    if first is second or not second:
        return first
    if len(first) + len(second) > 16:
        return tuple(dict.fromkeys(first + second))
    return first + tuple([origin for origin in second if origin not in first])


def op_holding(kind: OpKind, attrs: Attrs, regions: Sequence[Region]) -> Op:
    """An unlinked op without operands or results, such as a function or a module."""
    op = Op(kind, [], (), attrs, NO_PAYLOAD)
    op.set_regions(regions)
    return op


def block_of(ops: Sequence[Op], block: Block | None = None) -> Block:
    """Link new ops into a block that is not yet part of any IR."""
    block = block or Block()
    for op in ops:
        block.insert(op)
    return block


def dismantle(erased: list[Op]) -> None:
    """Break the cycles of erased ops and empty the list. Most ops are soon erased, and their memory is then
    used again at once, with no work for the garbage collector. No pass may be looking at them.
    """
    for op in erased:
        if op.block is None:
            for result in op.results:
                if result.op is op and not result.use_count:
                    result.op = NO_OP
            for region in op.regions:
                if region.op is op:
                    region.op, region.blocks = None, []
    erased.clear()


def _collect(region: Region, found: list[Op], parents_first: bool) -> None:
    for block in region.blocks:
        op = block.first
        while op is not None:
            if parents_first:
                found.append(op)
            if op.regions and not op.kind.has(ISOLATED):
                for nested in op.regions:
                    _collect(nested, found, parents_first)
            if not parents_first:
                found.append(op)
            op = op.next


class Rewriter:
    """Edits one isolated region. New ops go at the insertion point and take the current `origins`.

    Constants and static empty tensors are *shared*: there is one of each at the top of the region,
    which is where MLIR's folder and CSE would bring them after every pass.
    """

    def __init__(self, region: Region) -> None:
        self.region = region
        self.checkpoint: Callable[[], None] = never_cancel  # It may raise, to stop the pass.
        self._work = 0
        self.origins: tuple[Op, ...] = ()
        self.worklist: list[Op] = []
        self.is_driven = False
        self.changed: list[Op] = []  # The ops that clean-up has not seen since they changed.
        self.known_ops: dict[Attrs, list[Op]] = {}  # Those without operands that CSE has seen.
        self.erased: list[Op] = []  # For `dismantle`.
        self.recorder: Recorder | None = None
        self.slot: Slot | None = None  # That of the insertion point, while a run is recorded.
        self.only_slot: Slot | None = None  # If the whole region counts as one place.
        self._block: Block = region.blocks[0]
        self._before: Op | None = None
        self._shared: dict[tuple[OpKind, Type, Attrs], Op] = {}
        for op in self.ops():
            self.notice(op)

    def ops(self, parents_first: bool = False) -> list[Op]:
        """All ops in program order, apart from those inside nested isolated ops."""
        found: list[Op] = []
        _collect(self.region, found, parents_first)
        return found

    def ops_of(self, kind: OpKind) -> list[Op]:
        return [op for op in self.ops() if op.kind is kind]

    def at(self, op: Op) -> None:
        """Get ready to rewrite `op`: insert before it, with its origins."""
        self.insert_before(op)
        self.origins = op.origins

    def insertion_point(self) -> InsertionPoint:
        return self._block, self._before, self.slot

    def restore_insertion_point(self, point: InsertionPoint) -> None:
        self._block, self._before, self.slot = point

    def insert_before(self, op: Op) -> None:
        assert op.block is not None
        self._block, self._before, self.slot = op.block, op, _slot_of(op)

    def insert_after(self, op: Op) -> None:
        assert op.block is not None
        self._block, self._before, self.slot = op.block, op.next, _slot_of(op)

    def insert_after_definition(self, value: Value) -> None:
        if value.argument_of is not None:
            self.insert_at_start(value.argument_of)
        elif value.op is NO_OP:
            self.insert_at_start(self.region.blocks[0])
        else:
            self.insert_after(value.op)
        while self._before is not None and self.is_shared(self._before):
            self._before = self._before.next

    def insert_at_start(self, block: Block) -> None:
        self._block, self._before, self.slot = block, block.first, _slot_of(block.parent)
        while self._before is not None and self.is_shared(self._before):
            self._before = self._before.next

    def insert_at_end(self, block: Block) -> None:
        self._block, self._before = block, None
        self.slot = _slot_of(block.parent) or self.slot

    def _record_change(self, op: Op) -> None:
        if self.recorder is not None:
            self.recorder.changed(op)

    def _record_place(self, op: Op, slot: Slot | None) -> None:
        if self.recorder is not None:
            self.recorder.placed(op, self.only_slot or slot)

    def scan(self, op: Op) -> None:
        """Say that a decision rests on where `op` stands, rather than on what it uses or is used by."""
        if op.mark is not None:
            op.mark.slot.is_scanned = True

    def _mark_changed(self, op: Op) -> None:
        if not op.changed:
            op.changed = True
            self.changed.append(op)

    def forget_changes(self) -> None:
        for op in self.changed:
            op.changed = False
        self.changed = []

    def notice(self, op: Op) -> None:
        """Have the driver and the next clean-up look at `op`."""
        self._mark_changed(op)
        if self.is_driven and not op.queued:
            op.queued = True
            self.worklist.append(op)

    def count_work(self) -> None:
        """Reach the checkpoint several times a millisecond, so that a newer edit need not wait."""
        self._work += 1
        if self._work % _WORK_PER_CHECKPOINT == 0:
            self.checkpoint()

    def insert(self, op: Op) -> Op:
        self.count_work()
        self._block.insert(op, self._before)
        self._record_place(op, self.slot)
        self.notice(op)
        return op

    def create(
        self,
        kind: OpKind,
        operands: list[Value],
        result_types: Sequence[Type],
        attrs: Attrs = NO_ATTRS,
        payload: Payload = NO_PAYLOAD,
    ) -> Op:
        op = Op(kind, operands, result_types, attrs, payload)
        op.origins = self.origins
        return self.insert(op)

    def create_grouped(
        self,
        kind: OpKind,
        groups: dict[str, list[Value]],
        result_types: Sequence[Type],
        entries: dict[str, Attribute] | None = None,
        payload: Payload = NO_PAYLOAD,
    ) -> Op:
        """Create an op from its named operand groups."""
        assert kind.syntax is not None
        entries = dict(entries or {})
        operands = kind.syntax.flatten(groups, entries)
        return self.create(kind, operands, result_types, attributes(entries), payload)

    def helper(self, kind: OpKind, operands: list[Value], type: Type, attrs: Attrs = NO_ATTRS) -> Value:
        """Create an op that stands for no source op, such as a reshape or a size computation."""
        return self.insert(Op(kind, operands, (type,), attrs, NO_PAYLOAD)).results[0]

    def shared(self, kind: OpKind, type: Type, attrs: Attrs = NO_ATTRS) -> Value:
        key = (kind, type, attrs)
        op = self._shared.get(key)
        if op is None:
            op = self._shared[key] = Op(kind, [], (type,), attrs, NO_PAYLOAD)
            op.is_shared = op.queued = op.changed = True  # For good, so that nothing ever visits it.
            entry = self.region.blocks[0]
            entry.insert(op, entry.first)
        return op.results[0]

    def is_shared(self, op: Op) -> bool:
        return op.is_shared and op.block is self.region.blocks[0]

    def reverse_shared(self) -> None:
        """MLIR's folder moves constants to the top one by one whenever another op has come before them."""
        entry = self.region.blocks[0]
        for op in [op for op in entry.ops() if op.is_shared]:
            entry.remove(op)
            entry.insert(op, entry.first)

    def tidy_shared(self) -> None:
        """Drop the unused shared ops and put the rest in order of use, so that equal code looks equal."""
        entry = self.region.blocks[0]
        used = {each.op: None for op in self.ops() for each in op.operands if self.is_shared(each.op)}
        for key, op in list(self._shared.items()):
            entry.remove(op)
            if op not in used:
                del self._shared[key]
        for op in reversed(list(used)):
            entry.insert(op, entry.first)

    def clone(self, op: Op, mapping: ValueMap | None = None) -> Op:
        copy = self.insert(clone_op(op, {} if mapping is None else mapping))
        if self.recorder is not None:
            self.recorder.cloned(op, copy)
        if copy.regions and not copy.kind.has(ISOLATED):
            for inner in copy.walk():
                self.notice(inner)
        return copy

    def move(self, op: Op) -> None:
        """Move `op` to the insertion point."""
        if op is not self._before:
            assert op.block is not None
            op.block.remove(op)
            self.insert(op)

    def set_operand(self, op: Op, position: int, value: Value) -> None:
        old = op.operands[position]
        self.rewire(op, position, value)
        self.notice(op)
        self._released(old)

    def update(self, op: Op, operands: list[Value], payload: Payload) -> None:
        """Change an op in place."""
        old = op.operands
        op.payload = payload
        self.rewire_all(op, operands)
        self.notice(op)
        for value in old:
            self._released(value)

    # The edits from here to `remove_operand` do not make the driver or clean-up look at anything again.

    def rewire(self, op: Op, position: int, value: Value) -> None:
        op.set_operand(position, value)
        self._record_change(op)

    def rewire_all(self, op: Op, operands: list[Value]) -> None:
        op.set_operands(operands)
        self._record_change(op)

    def add_operand(self, op: Op, value: Value) -> None:
        op.operands.append(value)
        value.add_use(op)
        self._record_change(op)

    def add_result(self, op: Op, type: Type) -> Value:
        op.results.append(Value(type, op, len(op.results)))
        self._record_change(op)
        return op.results[-1]

    def add_argument(self, block: Block, type: Type) -> Value:
        return block.add_argument(type)

    def erase_argument(self, block: Block, position: int) -> None:
        block.erase_argument(position)

    def set_type(self, value: Value, type: Type) -> None:
        value.type = type
        self._record_change(value.op)

    def set_kind(self, op: Op, kind: OpKind) -> None:
        op.kind = kind
        self._record_change(op)

    def set_attrs(self, op: Op, attrs: Attrs) -> None:
        op.attrs = attrs
        self._record_change(op)

    def set_attr(self, op: Op, name: str, value: Attribute) -> None:
        """None removes it."""
        op.attrs = op.attrs.updated(name, value)
        self._record_change(op)

    def set_origins(self, op: Op, origins: tuple[Op, ...]) -> None:
        op.origins = origins

    def set_successors(self, op: Op, successors: Sequence[Block]) -> None:
        op.successors = tuple(successors)

    def set_regions(self, op: Op, regions: Sequence[Region]) -> None:
        op.set_regions(regions)
        self._record_place(op, _slot_of(op))

    def add_block(self, region: Region, block: Block, after: Block | None = None) -> Block:
        block.region = region
        region.blocks.insert(len(region.blocks) if after is None else region.blocks.index(after) + 1, block)
        return block

    def remove_block(self, block: Block) -> None:
        """It must be empty, and no branch may lead to it."""
        assert block.region is not None
        block.region.blocks.remove(block)

    def place(self, op: Op, block: Block, before: Op | None = None) -> Op:
        """Link in a new op, at the block's end unless `before` is given."""
        block.insert(op, before)
        self._record_place(op, _slot_of(block.parent))
        return op

    def detach(self, op: Op) -> None:
        """Take out an op that has no operands or results, and leave its regions as they are."""
        assert op.block is not None
        op.block.remove(op)

    def remove_operand(self, op: Op, position: int) -> None:
        self.update(op, op.operands[:position] + op.operands[position + 1 :], op.payload)

    def remove_result(self, op: Op, position: int) -> None:
        del op.results[position]
        for index, result in enumerate(op.results):
            result.index = index
        for changed in [op, *op.users()] if self.recorder is not None else []:
            self._record_change(changed)
        self.notice(op)

    def absorb(self, op: Op) -> None:
        """Let the ops created from now on stand for `op` as well."""
        self.origins = merged_origins(self.origins, op.origins)

    def replace_uses(self, old: Value, new: Value, spare: Op | None = None) -> None:
        """Make every user of `old`, other than `spare`, use `new`."""
        if old is new or not old.use_count:
            return
        if old.op.block is not None:
            self._mark_changed(old.op)
        users = list(old.users)
        users.reverse()
        for user in users:
            if user is not spare:
                for position, operand in enumerate(user.operands):
                    if operand is old:
                        user.set_operand(position, new)
                self._record_change(user)
                self.notice(user)

    def replace(self, op: Op, values: Sequence[Value]) -> None:
        for result in op.results:
            self.replace_uses(result, values[result.index])
        self.erase(op)

    def erase(self, op: Op) -> None:
        if op.regions:
            for inner in op.walk_post_order():
                self._unlink(inner)
        self._unlink(op)

    def _unlink(self, op: Op) -> None:
        if op is self._before:
            self._before = op.next
        if self.recorder is not None:
            self.recorder.erased(op)
        operands, op.operands = op.operands, []
        for operand in operands:
            operand.drop_use(op)
        for operand in operands:
            self._released(operand)
        if op.block is not None:
            op.block.remove(op)
        self.erased.append(op)

    def _released(self, value: Value) -> None:
        """A producer left with at most one user may now be dead, or fusable."""
        if len(value.users) <= 1 and value.op.block is not None:
            self.notice(value.op)

    def erase_if_dead(self, op: Op) -> None:
        """Erase `op` if nothing needs it, and then its producers likewise."""
        pending = [op]
        while pending:
            op = pending.pop()
            if op.block is not None and op.is_unused and op.is_pure and not self.is_shared(op):
                pending += [operand.op for operand in op.operands]
                self.erase(op)
