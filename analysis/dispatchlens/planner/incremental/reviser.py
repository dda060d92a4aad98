"""Planning one module again and again as it is edited."""

from __future__ import annotations

from collections.abc import Callable

from dispatchlens.flags.options import Options
from dispatchlens.plan.plan import Plan
from dispatchlens.planner.incremental.baseline import Baseline
from dispatchlens.planner.incremental.revising import revise
from dispatchlens.reader.reading import Reading


class Reviser:
    """Both methods give None where `make_plan` has to answer, which also reports any fault of a pass."""

    def __init__(self) -> None:
        self._baseline: Baseline | None = None

    def whole_plan(self, reading: Reading, options: Options, checkpoint: Callable[[], None]) -> Plan | None:
        baseline = self._baseline
        if baseline is not None and baseline.options == options and baseline.holds_for(reading):
            return baseline.plan()
        try:
            fresh = Baseline(reading, options, checkpoint)
        except Exception:
            checkpoint()  # If it was this that raised, it does so again.
            return None
        self._baseline = fresh
        if baseline is not None:
            baseline.recording.dismantle()
        return fresh.plan()

    def revised_plan(self, reading: Reading, options: Options, checkpoint: Callable[[], None]) -> Plan | None:
        """See `revise` for what the plan is good for."""
        baseline = self._baseline
        if baseline is None or baseline.options != options:
            return None
        try:
            plan = revise(baseline, reading, checkpoint)
        except Exception:
            checkpoint()
            return None
        return plan if self._baseline is baseline else None  # Another thread may have dismantled it.
