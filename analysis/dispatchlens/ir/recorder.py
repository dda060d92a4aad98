"""Noting each edit that rewriters make in the slot where it happens."""

from __future__ import annotations

from typing import Final

from dispatchlens.ir.attributes import Elements
from dispatchlens.ir.core import Block, Op, Value
from dispatchlens.ir.kind import OpKind
from dispatchlens.ir.slots import Mark, Retyping, Slot
from dispatchlens.ir.trail import Trail

_MASK: Final = (1 << 56) - 1  # Sums of digests stay machine integers.


def _mixed(digest: int, part: int) -> int:
    """A multiplicative hash. Each operand is cut down first, so that the product fits a machine integer."""
    folded = digest ^ (part & _MASK)
    return ((folded & 0xFFFFFFF) * 0x1DE9_F0B5 + (folded >> 28) * 0x1A36_59C7 + (folded >> 13)) & _MASK


class Recorder:
    """`ambient_kinds` are the ops that are ambient if their operands are. The attributes of `naming_kinds`
    may hold a name that a pass has numbered, which differs between a whole run and a partial one.
    A constant holds one only if its text starts with `stand_in`.

    A `late_reshape` lies between dispatches that are formed already. Whether it cancels with the next one
    depends on the dispatch beyond, and shows in a kernel if it matters, so it is no part of a slot's state.
    """

    def __init__(
        self,
        ambient_kinds: frozenset[OpKind],
        naming_kinds: frozenset[OpKind],
        stand_in: str,
        late_reshape: OpKind,
    ) -> None:
        self.slots: dict[object, Slot] = {}
        self.step = 0
        self.excerpts: dict[
            Block, list[Op]
        ] = {}  # The ops to plan, for blocks of the text that are cut down.
        self.guesses: list[tuple[Slot | None, str]] = []
        self.copied: Slot | None = None  # That of the statement that is being copied.
        self.hoisted: dict[Op, tuple[int, Slot]] = {}  # By initializer: the step that made it, and from what.
        self.trails: dict[object, Trail] = {}
        self.whole_trails: dict[object, Trail] | None = None  # In a run on a window.
        self._open_trails: list[Trail] = []
        self.nowhere = Slot(None)
        self._ambient_kinds = ambient_kinds
        self._naming_kinds = naming_kinds
        self._stand_in = stand_in
        self._late_reshape = late_reshape
        self._arguments: dict[Value, Slot] = {}
        self._touched: list[Op] = []
        self._stirred: list[Slot] = []
        self._making: list[Slot] = []
        self._made = 0

    def slot(self, key: object) -> Slot:
        found = self.slots.get(key)
        if found is None:
            found = self.slots[key] = Slot(key)
        return found

    def note_argument(self, copy: Value, source: Value) -> None:
        self._arguments[copy] = self.slot(source)

    def _slot_of(self, value: Value) -> Slot | None:
        mark = value.op.mark
        if mark is not None:
            return None if mark.is_ambient else mark.slot
        block = value.argument_of
        if block is None:
            return None
        owner = block.parent
        return owner.mark.slot if owner is not None and owner.mark is not None else self._arguments.get(value)

    def placed(self, op: Op, slot: Slot | None) -> None:
        """At the top of a function there is no `slot`, and an op stays with its first operand."""
        if slot is None:
            slot = (self._slot_of(op.operands[0]) if op.operands else None) or self.nowhere
        mark = op.mark
        if mark is None:
            op.mark = Mark(slot)
            self._made += 1
            slot.last_made = self._made
            if not slot.first_made:
                slot.first_made = self._made
                self._making.append(slot)
        elif mark.slot is not slot:
            if not mark.is_ambient:
                slot.link(mark.slot)
            self._withdraw(mark)
            mark.slot = slot
            for user in op.users():
                self.changed(user)
        self.changed(op)
        for region in op.regions:
            for block in region.blocks:
                for inner in block.ops():
                    self.placed(inner, slot)

    def cloned(self, op: Op, copy: Op) -> None:
        old, new = op.mark, copy.mark
        if old is not None and new is not None and not old.is_ambient and old.slot is not new.slot:
            new.slot.link(old.slot)

    def changed(self, op: Op) -> None:
        mark = op.mark
        if mark is None:
            return
        slot, is_ambient = mark.slot, op.kind in self._ambient_kinds
        for operand in op.operands:
            source = self._slot_of(operand)
            if source is not None:
                is_ambient = False
                if source is not slot:
                    slot.link(source)
        mark.is_ambient = is_ambient or (slot is self.nowhere and not op.operands)
        if not mark.is_touched:
            mark.is_touched = True
            self._touched.append(op)

    def erased(self, op: Op) -> None:
        if op.mark is not None:
            self._withdraw(op.mark)

    def _withdraw(self, mark: Mark) -> None:
        if mark.digest:
            mark.slot.state -= mark.digest
            mark.digest = 0
            self._stirred.append(mark.slot)

    def _summary(self, op: Op) -> int:
        """Of the op without its operands."""
        is_named = op.kind in self._naming_kinds
        if is_named and op.is_shared:
            value = op.attrs.get("value")
            is_named = isinstance(value, Elements) and value.literal.startswith(self._stand_in)
        digest = _mixed(hash(op.payload) + op.kind.number, 0 if is_named else hash(op.attrs))
        for result in op.results:
            digest = _mixed(digest, hash(result.type))
        return digest

    def _describe(self, op: Op, mark: Mark) -> None:
        slot, own = mark.slot, self._summary(op)
        digest, sources = own, 0
        for operand in op.operands:
            source = self._slot_of(operand)
            if source is None:
                digest = _mixed(digest, self._summary(operand.op))
            else:
                digest = _mixed(digest, hash(operand.type) + op.operands.index(operand))
                sources += 1
        # Ops that merge by CSE or side by side must be alike. An elementwise op with more to read is not.
        role = op.kind.number if sources > 1 and op.payload.is_parallel else own
        for operand in op.operands:
            source = self._slot_of(operand)
            if source is not None and source is not slot:
                link = slot.link(source)
                link.see(_mixed(self._summary(operand.op) + min(operand.use_count, 2), role))
                if link.type is not operand.type:
                    link.type = operand.type
                    if self.step > 0:
                        link.retypings += (Retyping(self.step, operand.type, source, slot),)
        if (
            not sources
            and op.results
            and not op.regions
            and not (self.step and op.kind in self._naming_kinds)
        ):
            # Equal ops with nothing to read merge, wherever they are. A slot of no place joins them.
            slot.link(self.slot((digest, op.attrs))).see(own)
        if op.kind is self._late_reshape and op.results[0].type.is_static:
            digest = 0
        slot.state += digest - mark.digest
        mark.digest = digest
        self._stirred.append(slot)

    def trail(self, function: Op, is_needed: bool) -> Trail | None:
        """A run on a window has one exactly where the whole run needed one."""
        key = (self.step, function.origins)
        whole = None if self.whole_trails is None else self.whole_trails.get(key)
        if not (is_needed if self.whole_trails is None else whole):
            return None
        made = self.trails[key] = Trail(whole, self.slots)
        self._open_trails.append(made)
        return made

    def end_step(self) -> None:
        while self._open_trails:
            for slot, digest in self._open_trails.pop().digests():
                self.note(slot, digest)
        for op in self._touched:
            mark = op.mark
            assert mark is not None
            mark.is_touched = False
            if mark.is_ambient:
                self._withdraw(mark)
            elif op.block is not None:
                self._describe(op, mark)
        for slot in self._stirred:
            if slot.state != slot.noted_state:
                slot.noted_state = slot.state
                self.note(slot, slot.state)
        for slot in self._making:
            slot.first_made = slot.last_made = 0
        self._touched, self._stirred, self._making = [], [], []

    def note(self, slot: Slot, digest: int) -> None:
        slot.history = _mixed(_mixed(slot.history, digest), self.step)
