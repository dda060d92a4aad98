"""The plan that every feature reads."""

from __future__ import annotations

from typing import Any, NamedTuple

from dispatchlens.ir.attributes import attributes
from dispatchlens.ir.core import NO_PAYLOAD, Block, Op, Region
from dispatchlens.ir.kind import OPAQUE, opaque_kind
from dispatchlens.plan.verdicts import Verdict


class Cost(NamedTuple):
    naming_cost: int  # IREE's heuristic for the op that names the dispatch.
    flops: int
    bytes_read: int
    bytes_written: int


class Identity:
    """What two kernels have in common when IREE merges their executables."""

    def __init__(self, parts: tuple[object, ...]) -> None:
        self._parts = parts
        self._hash = hash(parts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and self._parts == other._parts


class Kernel:
    """The code of a dispatch. It is cached and shared between plans: never edit `function`."""

    def __init__(self, function: Op, summary: str, naming_op: Op | None, naming_cost: int) -> None:
        self.function = function  # A func.func on bindings, as in IREE's executables.
        self.summary = summary  # Such as `matmul_8x8x8_f32`. Empty if nothing names it.
        self.naming_op = naming_op  # The op inside `function` that the summary describes.
        self.naming_cost = naming_cost
        self.count_region = Region()  # Turns the launch's workload into a workgroup count.
        self.takes_indices_as_workload = False  # True for IREE's default count.
        self.identity = Identity((function,))

    @property
    def is_external(self) -> bool:
        """Whether its code is not MLIR, so that `function` is blank."""
        return self.function.kind.has(OPAQUE)


def external_kernel(name: str) -> Kernel:
    function = Op(opaque_kind("<external>"), [], (), attributes({"sym_name": name}), NO_PAYLOAD)
    function.set_regions([Region([Block()])])
    kernel = Kernel(function, "", None, 0)
    kernel.identity = Identity((name,))
    return kernel


class Dispatch:
    """One launch site."""

    def __init__(
        self,
        function: str,
        ordinal: int,
        name: str,
        kernel: Kernel,
        launch: Op,
        root: Op,
        ops: tuple[Op, ...],
    ) -> None:
        self.function = function  # The prefix of the name: `main$async`, `_initializer_3`.
        self.ordinal = ordinal
        self.name = name
        self.runs_as = name  # What a profiler shows, once identical executables are merged.
        self.kernel = kernel
        self.launch = launch  # The flow.dispatch in the plan's module.
        self.root = root  # The source op that names it.
        self.ops = ops  # Its source ops, in the order of the text.
        self.is_initializer = False
        self.was_collapsed = False  # Whether our passes merged some of its loops.
        self.shared: dict[object, Any] = {}  # What costs have worked out, for all the dispatches of its plan.
        self.is_foreseen = (
            True  # False if the compiler made it and our passes did not. It then has no reasons.
        )


class LaterLaunch(NamedTuple):
    """A launch that the compiler adds after `flow`."""

    name: str
    function: str
    is_initializer: bool
    root: Op  # The source op that causes it.
    variant_of: str  # If not empty, this runs in the place of that kernel for some sizes, and adds no launch.


class Plan:
    def __init__(
        self, module: Op, dispatches: list[Dispatch], approximate: list[str], verdicts: list[Verdict]
    ) -> None:
        self.module = module  # The program after formation. Its executables are the dispatches' kernels.
        self.dispatches = dispatches  # In program order.
        self.approximate = approximate  # Why the names might not be IREE's. Empty if they are.
        self.verdicts = verdicts  # In the order of the decisions, so a later one overrides an earlier.
        self.confirmed: str | None = None  # The version of the compiler whose plan this is.
        self.later_launches: list[LaterLaunch] = []  # Only the compiler knows these.
        self.prediction: Plan | None = (
            None  # Our own plan, if this one is the compiler's. Its verdicts are ours.
        )
        self.disputed: frozenset[Op] = (
            frozenset()
        )  # The ops on which the two differ. No verdict on them holds.
        self._by_source: dict[Op, list[Dispatch]] | None = None
        shared: dict[object, Any] = {}
        for dispatch in dispatches:
            dispatch.shared = shared

    @property
    def departs(self) -> bool:
        """Whether this is the compiler's plan, and is not the one that we predicted."""
        return self.prediction is not None and self.module is not self.prediction.module

    def dispatches_of(self, source: Op) -> list[Dispatch]:
        """The dispatches that compute a source op: several if it was cloned or inlined twice."""
        if self._by_source is None:
            by_source: dict[Op, list[Dispatch]] = {}
            for dispatch in self.dispatches:
                for op in dispatch.ops:
                    by_source.setdefault(op, []).append(dispatch)
            self._by_source = by_source
        return self._by_source.get(source, [])


def confirmed_by(plans: list[Plan]) -> str | None:
    """The compiler's version, if it has confirmed every one of a file's plans."""
    return plans[0].confirmed if plans and all(plan.confirmed for plan in plans) else None
