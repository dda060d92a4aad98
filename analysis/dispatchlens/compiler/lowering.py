"""Lowering torch, ONNX, StableHLO and TOSA with the installed compiler, and planning on the user's lines."""

from collections.abc import Mapping, Sequence

from dispatchlens.compiler.compiling import PLACE, compile_part, complaints, offset_of, without_locations
from dispatchlens.compiler.tools import COMPILER, ToolError
from dispatchlens.diagnostic import Diagnostic
from dispatchlens.dialects import linalg
from dispatchlens.dispatch.plan import Plan
from dispatchlens.document.analysis import Checkpoint
from dispatchlens.document.flags import Choice
from dispatchlens.document.placing import op_at
from dispatchlens.document.snapshot import Part, Snapshot
from dispatchlens.document.text import Text, decode
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION, SYMBOL_TABLE
from dispatchlens.passes.pipeline import make_plan
from dispatchlens.syntax.reader import Reading
from dispatchlens.weights import restore_weights

_WITH_LOCATIONS = ("--mlir-print-debuginfo", "--mlir-print-local-scope")
_MOST_KEPT = 2


class Lowering:
    """A part as linalg. Each op of `reading` has the span of the user's op that it came from.

    If there is a `failure`, `reading` is the part's own.
    """

    def __init__(self, part: Part, flags: Sequence[str], checkpoint: Checkpoint) -> None:
        self.reading: Reading = part.reading
        self.resources: Mapping[str, str] = part.resources
        self._printed = part
        self.failure = ""
        self.diagnostics: list[Diagnostic] = []
        self._users_ops: dict[Op, Op] = {}
        try:
            outcome = compile_part(part, "input", flags, checkpoint, _WITH_LOCATIONS)
        except ToolError as error:
            self.failure = f"this file's dialect is not lowered: {error}"
            return
        if outcome.status:
            self.diagnostics = complaints(part, outcome)
            self.failure = f"{COMPILER} cannot lower this file: {self.diagnostics[0].message}"
        else:
            self._adopt(part, Snapshot(Text.of(outcome.output)).parts[0])

    def _adopt(self, part: Part, lowered: Part) -> None:
        self.reading, self.resources, self._printed = lowered.reading, lowered.resources, lowered
        ops = self.reading.module.walk()
        # An op that the compiler gave no place takes that of a user, or else of what it is in.
        for op in reversed(ops):
            users = (self._users_ops[user] for user in op.users() if user in self._users_ops)
            if own := _located(part, lowered.source.data, op) or next(users, None):
                self._users_ops[op] = own
        for op in ops:
            own = self._users_ops.setdefault(op, self._users_ops.get(op.parent or op, part.reading.module))
            op.start, op.end = own.start, own.end
        self.reading.diagnostics = []  # Their offsets are not the user's, and the compiler accepts the IR.

    def printed(self) -> str:
        data = without_locations(self._printed.source.data, keep_places=False)
        return restore_weights(decode(data))

    def plan(self, choice: Choice, checkpoint: Checkpoint) -> Plan:
        """The dispatches hold the user's ops. The verdicts and the module still speak of the lowered ones."""
        if self.failure:
            return Plan(self.reading.module, [], [self.failure], [])
        unmodelled = tuple([flag for flag in choice.options.unmodelled if flag not in choice.input_flags])
        plan = make_plan(self.reading, choice.options._replace(unmodelled=unmodelled), checkpoint)
        for dispatch in plan.dispatches:
            dispatch.root = self._users_ops.get(dispatch.root, dispatch.root)
            # The compiler has merged equal fills, so a fill's place is that of some other op.
            ops = dict.fromkeys(
                [self._users_ops[op] for op in dispatch.ops if op.kind is not linalg.FILL] or [dispatch.root]
            )
            dispatch.ops = tuple([op for op in ops if not op.kind.has(FUNCTION | SYMBOL_TABLE)])
        return plan


def _located(part: Part, lowered: bytes, op: Op) -> Op | None:
    """Of an inlined op's places the first is taken, which is in the callee."""
    start = lowered.rfind(b" loc(", op.start, op.end)
    found = PLACE.search(lowered, start, op.end) if start >= 0 else None
    return op_at(part, offset_of(part, int(found[1]), int(found[2]))) if found else None


def _lowerings(part: Part) -> dict[object, Lowering]:
    return {}


def lowering_of(part: Part, choice: Choice, checkpoint: Checkpoint) -> Lowering:
    """Kept until the part's text changes."""
    known, key = part.cached(_lowerings), (choice.compiler, choice.input_flags)
    lowering = known.get(key)
    if lowering is None:
        lowering = known.setdefault(key, Lowering(part, choice.input_flags, checkpoint))
        for old in list(known)[:-_MOST_KEPT]:
            known.pop(old, None)
    return lowering
