"""What has been worked out about one part's text. It outlives edits to the file's other parts."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from dispatchlens.diagnostic import Diagnostic
from dispatchlens.document.limits import LONGEST_PART, too_long
from dispatchlens.document.splitting import SECTION_MARKER
from dispatchlens.syntax.reader import Reading
from dispatchlens.syntax.source import Source

if TYPE_CHECKING:
    from dispatchlens.compiler.lowering import Lowering
    from dispatchlens.dispatch.plan import Plan
    from dispatchlens.document.flags import Choice

Checkpoint = Callable[[], None]  # Called often during long work, which it cancels by raising.

_EXCERPT: Final = "this section of the dump shows only a piece of the module"
_OTHER_PLANS_KEPT: Final = 3
_READING: Final = allocate_lock()  # The versions of a source share one reader.


class Analysis:
    def __init__(self, data: bytes, previous: Analysis | None) -> None:
        self.data = data
        self.refusal = too_long("this module", LONGEST_PART) if len(data) > LONGEST_PART else ""
        self.source: Source = Source(b"" if self.refusal else data, previous.source if previous else None)
        self.memo: dict[object, Any] = {}
        self.plans: dict[Choice, Plan] = {}
        self._reading: Reading | None = None

    @property
    def reading(self) -> Reading:
        if self._reading is None:
            with _READING:
                self._reading = self._reading or self._read()
        return self._reading

    @property
    def is_excerpt(self) -> bool:
        """Whether this is a dump's section that shows one op of a module, and not the module."""
        return self.data.startswith(SECTION_MARKER) and self.reading.module.start == 0

    def _read(self) -> Reading:
        code = "limit"
        try:
            if not self.refusal:
                return self.source.read()
        except Exception as error:
            code, self.refusal = "internal-error", f"Dispatchlens failed to read this module: {error!r}"
        reading = Source(b"").read()
        reading.diagnostics = [Diagnostic(0, 0, code, self.refusal)]
        return reading

    def plan(self, choice: Choice, usual: Choice, checkpoint: Checkpoint, lowering: Lowering | None) -> Plan:
        """The plan for the `usual` choice is always kept. The others only answer "what if"."""
        from dispatchlens.passes.pipeline import make_plan  # `check` may never need the passes.

        plan = self.plans.get(choice)
        if plan is None:
            if lowering is None:
                plan = make_plan(self.reading, choice.options, checkpoint)
            else:
                plan = lowering.plan(choice, checkpoint)
            doubts = [*choice.ignored, *[_EXCERPT] * self.is_excerpt, *plan.approximate]
            plan.approximate = [self.refusal] if self.refusal else doubts
            for old in [each for each in list(self.plans) if each != usual][:-_OTHER_PLANS_KEPT]:
                self.plans.pop(old, None)
            plan = self.plans.setdefault(choice, plan)
        return plan
