"""A section of a file under the user's settings, which leads to what is known of its text."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Final, TypeVar

from dispatchlens.base.cancellation import Checkpoint, never_cancel
from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.compiler.flag_names import flag_names
from dispatchlens.document.section import Section
from dispatchlens.document.splitting import Span
from dispatchlens.document.text import Text
from dispatchlens.flags.comment import comment_text
from dispatchlens.flags.compiler import ALWAYS, AUTO
from dispatchlens.flags.sources import Choice, Sources, choose, comment_diagnostics
from dispatchlens.ir.core import Op
from dispatchlens.reader.lease import Lease
from dispatchlens.reader.parsed import Parsed
from dispatchlens.reader.reading import Reading
from dispatchlens.reader.source import Source
from dispatchlens.session.analysis import Analysis
from dispatchlens.session.settings import Settings

if TYPE_CHECKING:
    from dispatchlens.compiler.handover import Handover
    from dispatchlens.compiler.lowering import Lowering
    from dispatchlens.plan.plan import Plan

T = TypeVar("T")

_SMALL_BYTES: Final = 20_000
_RESOLVING: Final = allocate_lock()


class Part(Section):
    """A module that is read on its own. Offsets in its IR, diagnostics and plans count from its start."""

    def __init__(
        self,
        text: Text,
        span: Span,
        settings: Settings,
        analysis: Analysis | None,
        lease: Lease | None = None,
    ) -> None:
        super().__init__(text, span)
        self.settings = settings
        self.memo: dict[object, Any] = {}  # What depends on the settings too. See also `cached`.
        self._lease = lease or Lease()
        self._previous = analysis  # Perhaps of another text.
        self._analysis: Analysis | None = None
        self._comment: str | None = None

    @property
    def analysis(self) -> Analysis:
        analysis = self._analysis
        if analysis is None:
            with _RESOLVING:
                analysis = self._analysis = self._analysis or self._own_analysis()
                self._previous = None
        if analysis.parsed.source.tenancy.is_given_up:  # Its IR is now a later version's.
            self.forget()
            return self.analysis
        return analysis

    def _own_analysis(self) -> Analysis:
        data, previous = self.data, self._previous
        analysis = previous if previous and previous.parsed.data == data else Analysis(data, previous)
        analysis.parsed.source.tenancy.add(self._lease)
        return analysis

    @property
    def latest_analysis(self) -> Analysis | None:
        return self._analysis or self._previous

    def forget(self) -> None:
        """Free what is known of this part. It is worked out again if it is needed."""
        self._analysis = self._previous = None
        self.memo = {}

    def cached(self, compute: Callable[[Part], T]) -> T:
        """`compute(self)`, kept until the part's text changes. It must not depend on lines or settings."""
        memo = self.analysis.memo
        if compute not in memo:
            memo[compute] = compute(self)
        result: T = memo[compute]
        return result

    @property
    def parsed(self) -> Parsed:
        return self.analysis.parsed

    @property
    def source(self) -> Source:
        return self.parsed.source

    @property
    def reading(self) -> Reading:
        return self.parsed.reading

    def op_on_line(self, line: int, offset: int = 0) -> Op | None:
        """`line` counts from 0. An `offset` before or after the line's text means the op on that line."""
        start, end = (each - self.start for each in self.text.line_span(line))
        text = self.source.data[max(start, 0) : end]
        first, last = end - len(text.lstrip()), start + len(text.rstrip()) - 1
        return self.parsed.op_at(max(first, min(offset, last)))

    def _sources(self, flags: Sequence[str] = ()) -> Sources:
        if self._comment is None:
            self._comment = comment_text(self.text.data)
        settings = self.settings
        return Sources(
            settings.defaults, self._comment, (*settings.flags, *flags), settings.folder, settings.compiler
        )

    def choice(self, flags: Sequence[str] = ()) -> Choice:
        """The user's options, overridden by `flags`. Raises FlagError only if `flags` is at fault."""
        return choose(self._sources(flags), flag_names)

    @property
    def flags(self) -> list[str]:
        """The user's flags from all sources. Later ones win. The compiler gets only `choice().passed`."""
        return list(self.choice().flags)

    def flag_faults(self) -> list[Diagnostic]:
        sources = self._sources()
        has_comment = self.start == 0 and sources.comment
        return comment_diagnostics(self.source.data, sources, flag_names) if has_comment else []

    @property
    def is_frontend(self) -> bool:
        """Whether it takes the compiler to turn this into ops that we plan."""
        return self.analysis.is_frontend

    @property
    def is_small(self) -> bool:
        """Whether planning it a few more times is too quick to notice."""
        return self.end - self.start <= _SMALL_BYTES

    @property
    def handover(self) -> Handover:
        """What `compile_part` takes, and what leads from the compiler's places back to our ops."""
        return self.analysis.handover

    def lowering(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Lowering | None:
        """None unless this is in a frontend's dialect. The first call waits for the compiler."""
        return self.analysis.lowering(self.choice(flags), checkpoint) if self.is_frontend else None

    @property
    def program(self) -> Parsed:
        """What runs start from: the part itself, or what the compiler lowers it to."""
        lowering = self.lowering()
        return lowering.program if lowering else self.parsed

    def needs_compiler(self, flags: Sequence[str] = ()) -> bool:
        """Whether even a prediction waits for the compiler, to lower or to preprocess."""
        return bool(self.analysis.phase_before_ours(self.choice(flags)))

    @property
    def was_lowered(self) -> bool:
        """Whether the compiler has lowered or preprocessed this or an earlier version. It reads nothing."""
        return self.analysis.was_lowered

    def is_lowered_anew(self) -> bool:
        """Whether an earlier version went to the compiler, and this one has to go again."""
        analysis, choice = self.analysis, self.choice()
        phase = analysis.phase_before_ours(choice)
        return analysis.follows_answers and not analysis.answers.has_lowering(self.handover, choice, phase)

    def prepared(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Lowering | None:
        """What our passes start from, if the compiler has lowered or preprocessed the text."""
        return self.analysis.prepared(self.choice(flags), checkpoint)

    @property
    def planned_program(self) -> Parsed:
        """The ops that a plan's verdicts speak of."""
        prepared = self.prepared()
        return prepared.program if prepared else self.parsed

    def predict(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Plan:
        """The plan of our own passes."""
        return self.analysis.predict(self.choice(flags), self.choice(), checkpoint)

    def revise(self, checkpoint: Checkpoint = never_cancel) -> Plan | None:
        """The dispatches of `predict` and its doubts, from planning only the ops around an edit.

        Nothing else of the plan may be used. None unless that provably gives the same.
        """
        return self.analysis.revise(self.choice(), checkpoint)

    def prepare_for_edits(self, checkpoint: Checkpoint = never_cancel) -> None:
        """Makes `revise` possible for later versions."""
        self.analysis.record(self.choice(), checkpoint)

    def can_confirm(self, flags: Sequence[str] = ()) -> bool:
        from dispatchlens.session.confirming import has_compiler, is_confirmable

        return has_compiler(self.settings.compiler) and is_confirmable(self.parsed, self.choice(flags))

    def is_answered(self) -> bool:
        """Whether `confirm` needs no run of the compiler, as it has seen this code before."""
        return self.analysis.was_asked_about and self.analysis.answers.has_launches(
            self.handover, self.choice()
        )

    def is_settled(self) -> bool:
        """Whether `confirm` has returned."""
        return self.choice() in self.analysis.settled

    def confirm(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Plan:
        """The compiler's plan, whatever the settings say. Where there is none, it is the prediction."""
        if not self.can_confirm(flags):
            return self.predict(flags, checkpoint)
        return self.analysis.confirm(self.choice(flags), self.choice(), checkpoint)

    def is_sure(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> bool:
        """Whether this is of the kind on which our prediction can stand for the compiler's answer."""
        from dispatchlens.session.confirming import is_sure

        prediction, prepared = self.predict(flags, checkpoint), self.prepared(flags, checkpoint)
        return is_sure(prediction, prepared.program if prepared else self.parsed, self.choice(flags))

    def plan(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel, mode: str = "") -> Plan:
        """The best plan that is known, or that `mode` or else the settings say to wait for."""
        mode = mode or self.settings.confirm
        if mode == ALWAYS or (mode == AUTO and not self.is_sure(flags, checkpoint)):
            return self.confirm(flags, checkpoint)
        return self.ready_plan(flags) or self.predict(flags, checkpoint)

    def ready_plan(self, flags: Sequence[str] = ()) -> Plan | None:
        choice = self.choice(flags)
        return self.analysis.settled.get(choice) or self.analysis.plans.get(choice)
