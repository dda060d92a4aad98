"""A whole plan, with what it takes to tell later what an edit has changed."""

from __future__ import annotations

from collections.abc import Callable

from dispatchlens.dialects import func, linalg, util
from dispatchlens.dialects.common import callee_name
from dispatchlens.flags.options import Options
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import CONSTANT_LIKE, TERMINATOR, VIEW
from dispatchlens.ir.symbols import children, symbol_name
from dispatchlens.ir.types import UNKNOWN
from dispatchlens.passes.input.copying import has_slots, is_inlinable, planned_module
from dispatchlens.plan.plan import Plan
from dispatchlens.planner.incremental.recording import Recording
from dispatchlens.reader.reading import Reading
from dispatchlens.rewrite.motion import needed_values


class UnprovableError(Exception):
    """The edit might matter anywhere, so the whole text has to be planned."""


def _is_call(op: Op) -> bool:
    return op.kind is func.CALL or op.kind is util.CALL


def _producers(op: Op) -> tuple[Op, ...]:
    """The ops whose results reach this one's. An operand that a body ignores is soon dropped."""
    if op.regions:
        return tuple([value.op for value in needed_values(op)])
    arguments = op.payload.body.args if op.kind.is_structured else []
    return tuple([
        value.op
        for position, value in enumerate(op.operands)
        if position >= len(arguments) or arguments[position].use_count
    ])  # fmt: skip


def work_count(ops: list[Op]) -> int:
    """How many of them take the passes' time, as constants, weights, fills and reshapes do not."""
    return len([op for op in ops if op.operands and op.kind is not linalg.FILL and not op.kind.has(VIEW)])


def _leading_constants(ops: list[Op]) -> int:
    return next((count for count, op in enumerate(ops) if not op.kind.has(CONSTANT_LIKE)), len(ops))


class Edit:
    """The statements by which the text differs from the baseline's."""

    def __init__(self) -> None:
        self.added: list[Op] = []
        self.removed: list[Op] = []
        self.rewired: dict[Op, None] = {}  # Kept ones that use an added one.
        self.statements: dict[Op, list[Op]] = {}  # All of each function's, as they are now.
        self.functions: dict[Op, None] = {}  # Those that differ.


class Baseline:
    def __init__(self, reading: Reading, options: Options, checkpoint: Callable[[], None]) -> None:
        self.options = options
        self.recording = Recording(reading, options, checkpoint, {})
        self._guesses = tuple(self.recording.plan.approximate)
        self.module = planned_module(reading)
        self.tops = children(self.module)
        self.statements = {op: op.entry.ops() for op in self.tops if has_slots(op)}
        self.producers = {op: _producers(op) for ops in self.statements.values() for op in ops}
        self.work = work_count(list(self.producers))
        self.constant: set[object] = set()  # The statements that no argument reaches.
        for op, producers in self.producers.items():
            if self.constant.issuperset(producers):
                self.constant.add(op)
        # What passes find by its kind or its symbol, and so every partial run must have.
        self.pinned: list[Op] = []
        self.weights: set[str] = set()  # Globals that matter only to the statements that load them.
        self._inlined: set[Op] = set()
        self._faulty = set(reading.faulty)
        self._pin()

    def _pin(self) -> None:
        functions = {symbol_name(op): op for op in self.statements}
        inlinable: dict[Op, bool] = {}
        needed: set[str] = set()
        for op in self.module.walk():
            is_pinned = op.kind.dialect == "check"
            if _is_call(op):
                callee = functions.get(callee_name(op))
                if callee is not None and callee not in inlinable:
                    inlinable[callee] = is_inlinable(callee)
                is_pinned = callee is None or not inlinable[callee] or callee in self._faulty
            elif "global" in op.attrs:
                is_pinned = op.kind is not util.GLOBAL_LOAD
                is_weight = not is_pinned and op in self.producers
                (self.weights if is_weight else needed).add(util.global_name(op))
            holder: Op | None = op if is_pinned else None
            while holder is not None and holder not in self.producers:
                holder = holder.parent
            if holder is not None:
                self.pinned.append(holder)
        self._inlined = {callee for callee, is_inlined in inlinable.items() if is_inlined}
        for callee in self._inlined:
            needed.update([util.global_name(op) for op in callee.walk()])
        self.weights -= needed

    def plan(self) -> Plan:
        """A new object each time, as its users add to it."""
        whole = self.recording.plan
        return Plan(whole.module, whole.dispatches, list(self._guesses), whole.verdicts)

    def holds_for(self, reading: Reading) -> bool:
        """Whether at most comments and blank lines have changed."""
        try:
            return not self.edit_to(reading).functions
        except UnprovableError:
            return False

    def edit_to(self, reading: Reading) -> Edit:
        """Raises UnprovableError unless the reader kept the other statements and the edit is local."""
        if planned_module(reading) is not self.module or children(self.module) != self.tops:
            raise UnprovableError("the module's own ops differ")
        edit = Edit()
        for function, old in self.statements.items():
            if not has_slots(function):
                raise UnprovableError("a function has gained a block")
            new = edit.statements[function] = function.entry.ops()
            if new != old:
                self._compare(function, old, new, edit)
        changed = {*edit.added, *edit.removed}
        for op in reading.faulty ^ self._faulty:
            if not any(each.contains(op) for each in changed):
                raise UnprovableError("an error has come or gone elsewhere")
        for op in changed:
            self._check_local(op, op in reading.faulty or op in self._faulty)
        self._check_paths(edit)
        return edit

    def _compare(self, function: Op, old: list[Op], new: list[Op], edit: Edit) -> None:
        if function in self._inlined:
            raise UnprovableError("the function is inlined")
        if _leading_constants(old) != _leading_constants(new):
            raise UnprovableError("the order of constants, which decides what is hoisted, may differ")
        edit.functions[function] = None
        added = [op for op in new if op not in self.producers]
        edit.added += added
        edit.removed += [op for op in old if op.block is None]
        if [op for op in old if op.block is not None] != [op for op in new if op in self.producers]:
            raise UnprovableError("statements have changed places")
        for op in added:
            for user in op.users():
                holder = user.ancestor_in(op.block)
                if holder is not None and holder in self.producers:
                    edit.rewired[holder] = None
            for beside in (op.previous, op.next):
                slot = self.recording.slots.get(beside)
                if slot is not None and slot.is_scanned:
                    raise UnprovableError("a pass looks at this place")

    def _check_local(self, op: Op, is_faulty: bool) -> None:
        if op.regions or op.kind.has(TERMINATOR | CONSTANT_LIKE) or _is_call(op):
            raise UnprovableError("this kind of op bears on the whole function")
        if not op.results and not is_faulty:
            raise UnprovableError("the op has an effect")
        is_used = op.use_count or (op in self.producers and self.recording.slots[op].users)
        if is_used and not all(
            each is UNKNOWN or (each.is_tensor and each.is_static) for each in op.result_types
        ):
            raise UnprovableError("what is known of a size or a number is carried along whole chains of ops")
        if any("." in name for name in op.attrs.entries):
            raise UnprovableError("a dialect's attribute may steer a whole pass")
        if "global" in op.attrs:
            raise UnprovableError("a global may be written, or equal another, anywhere")

    def _check_paths(self, edit: Edit) -> None:
        """Passes ask whether one op depends on another by any path, however long. No answer may change."""
        old = {op: self.producers[op] for op in edit.removed}
        new = {op: _producers(op) for op in edit.added}
        for op in edit.rewired:
            if self._reached(self.producers[op], old) != self._reached(_producers(op), new):
                raise UnprovableError("an op depends on other ops than before")

    def _reached(self, start: tuple[Op, ...], through: dict[Op, tuple[Op, ...]]) -> set[Op]:
        seen, pending = set(start), list(start)
        while pending:
            fresh = [op for op in through.get(pending.pop(), ()) if op not in seen]
            seen.update(fresh)
            pending += fresh
        return {op for op in seen if op not in through and self.producers.get(op)}
