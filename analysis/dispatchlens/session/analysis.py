"""What has been worked out about one part's text. It outlives edits to the file's other parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final

from dispatchlens.base.cancellation import Checkpoint
from dispatchlens.document.splitting import SECTION_MARKER
from dispatchlens.flags.passing import flags_of_phase
from dispatchlens.flags.record import INPUT, PREPROCESSING
from dispatchlens.queries.frontends import has_frontend_ops, starts_with_frontend_ops
from dispatchlens.reader.parsed import Parsed

if TYPE_CHECKING:
    from dispatchlens.compiler.handover import Handover
    from dispatchlens.compiler.lowering import Lowering
    from dispatchlens.flags.sources import Choice
    from dispatchlens.plan.plan import Plan
    from dispatchlens.planner.incremental.reviser import Reviser
    from dispatchlens.session.answers import Answers

_EXCERPT: Final = "this section of the dump shows only a piece of the module"
_OTHER_PLANS_KEPT: Final = 3
_FEWEST_REVISED_BYTES: Final = 20_000  # A window around an edit would be most of a shorter module.


class Analysis:
    def __init__(self, data: bytes, previous: Analysis | None) -> None:
        self.parsed: Parsed = Parsed(data, previous.parsed if previous else None)
        self.memo: dict[object, Any] = {}
        self.plans: dict[Choice, Plan] = {}  # Predicted.
        self.settled: dict[Choice, Plan] = {}  # After the compiler was asked, whether or not it answered.
        self.revised: dict[Choice, Plan] = {}  # Good only for names and members.
        self._reviser: Reviser | None = previous._reviser if previous else None
        self._recorded: Choice | None = None
        self._lowerings: dict[object, Lowering] = {}
        self._is_frontend: bool | None = None
        self._handover: Handover | None = None
        self._answers: Answers | None = previous._answers if previous else None
        self.follows_answers = self._answers is not None

    @property
    def is_frontend(self) -> bool:
        if self._is_frontend is None:
            parsed = self.parsed
            is_seen = not parsed.is_read and starts_with_frontend_ops(parsed.source.data)
            self._is_frontend = not parsed.is_excerpt and (is_seen or has_frontend_ops(parsed.groups.kinds))
        return self._is_frontend

    @property
    def handover(self) -> Handover:
        from dispatchlens.compiler.handover import Handover

        self._handover = self._handover or Handover(self.parsed)
        return self._handover

    @property
    def answers(self) -> Answers:
        from dispatchlens.session.answers import Answers  # Few files need the compiler.

        self._answers = self._answers or Answers()
        return self._answers

    @property
    def was_lowered(self) -> bool:
        return self._answers is not None and self._answers.has_lowered

    @property
    def was_asked_about(self) -> bool:
        return self._answers is not None and self._answers.has_asked

    def phase_before_ours(self, choice: Choice) -> str:
        """The last phase that the compiler must run before our passes can start, if any."""
        names_passes = self.parsed.source.count(b"preprocessing_pipeline")
        is_asked_for = names_passes or flags_of_phase(choice.passed, PREPROCESSING)
        is_ahead = choice.options.compile_from in ("start", INPUT, "abi")
        if is_asked_for and is_ahead and not self.parsed.data.startswith(SECTION_MARKER):
            return PREPROCESSING
        return INPUT if self.is_frontend else ""

    def lowering(self, choice: Choice, checkpoint: Checkpoint, phase: str = INPUT) -> Lowering | None:
        if phase == INPUT and not self.is_frontend:
            return None
        from dispatchlens.compiler.lowering import Lowering
        from dispatchlens.session.answers import lowering_flags

        key = (choice.compiler, phase, lowering_flags(choice, phase))
        if key not in self._lowerings:
            answer = self.answers.lowered(self.handover, choice, phase, checkpoint)
            self._lowerings.setdefault(key, Lowering(self.handover, answer))
        return self._lowerings[key]

    def prepared(self, choice: Choice, checkpoint: Checkpoint) -> Lowering | None:
        """What our passes start from, unless that is the text. If preprocessing fails, they do without."""
        phase = self.phase_before_ours(choice)
        lowering = self.lowering(choice, checkpoint, phase) if phase else None
        return self.lowering(choice, checkpoint) if lowering and lowering.failure else lowering

    def _doubts(self, choice: Choice, plan: Plan) -> list[str]:
        return [*choice.ignored, *[_EXCERPT] * self.parsed.is_excerpt, *plan.approximate]

    def record(self, choice: Choice, checkpoint: Checkpoint) -> None:
        """Let later versions be revised from this one."""
        from dispatchlens.planner.incremental.reviser import Reviser

        if len(self.parsed.data) >= _FEWEST_REVISED_BYTES and not self.phase_before_ours(choice):
            self._reviser = self._reviser or Reviser()
            self._reviser.whole_plan(self.parsed.reading, choice.options, checkpoint)
            self._recorded = choice

    def revise(self, choice: Choice, checkpoint: Checkpoint) -> Plan | None:
        if self._reviser is None or self.phase_before_ours(choice):
            return None
        if choice not in self.revised:
            plan = self._reviser.revised_plan(self.parsed.reading, choice.options, checkpoint)
            if plan is not None:
                plan.approximate = self._doubts(choice, plan)
                self.revised = {choice: plan}
        return self.revised.get(choice)

    def predict(self, choice: Choice, usual: Choice, checkpoint: Checkpoint) -> Plan:
        from dispatchlens.planner.pipeline import make_plan  # `check` may never need the passes.

        plan, parsed = self.plans.get(choice), self.parsed
        if plan is None:
            if lowering := self.prepared(choice, checkpoint):
                plan = lowering.plan(choice.options, checkpoint)
            else:
                # Otherwise hints are waiting, and recording takes time.
                if self._reviser and (choice in self.revised or choice == self._recorded):
                    plan = self._reviser.whole_plan(parsed.reading, choice.options, checkpoint)
                plan = plan or make_plan(parsed.reading, choice.options, checkpoint)
            doubts = self._doubts(choice, plan)
            if self.phase_before_ours(choice) == PREPROCESSING:
                wanted = self.lowering(choice, checkpoint, PREPROCESSING)
                doubts += [wanted.failure] if wanted and wanted.failure and plan.dispatches else []
            plan.approximate = [parsed.refusal] if parsed.refusal else doubts
            plan = _keep(self.plans, choice, usual, plan)
        return plan

    def confirm(self, choice: Choice, usual: Choice, checkpoint: Checkpoint) -> Plan:
        """The compiler's plan. If it gives none, ours with the reason."""
        from dispatchlens.compiler.confirming import settled_plan
        from dispatchlens.compiler.tools import ToolError

        plan = self.settled.get(choice)
        if plan is None:
            prediction = self.predict(choice, usual, checkpoint)
            try:
                plan = settled_plan(
                    prediction, self.answers.launches(self.handover, choice, checkpoint), self.handover
                )
            except ToolError as error:
                plan = settled_plan(prediction, error, self.handover)
            plan = _keep(self.settled, choice, usual, plan)
        return plan


def _keep(plans: dict[Choice, Plan], choice: Choice, usual: Choice, plan: Plan) -> Plan:
    """The plan for the `usual` choice is always kept. The others only answer "what if"."""
    for old in [each for each in list(plans) if each != usual][:-_OTHER_PLANS_KEPT]:
        plans.pop(old, None)
    return plans.setdefault(choice, plan)
