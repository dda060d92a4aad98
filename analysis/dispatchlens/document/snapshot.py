"""One version of a file, which every feature queries. Any thread may use it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Final, NamedTuple, TypeVar

from dispatchlens.compiler.choice import Compiler, has_frontend_ops
from dispatchlens.diagnostic import WARNING, Diagnostic
from dispatchlens.document.analysis import Analysis, Checkpoint
from dispatchlens.document.expectations import without_expected
from dispatchlens.document.splitting import Span, split
from dispatchlens.document.text import UTF32, Position, Text
from dispatchlens.ir.rewriter import never_cancel
from dispatchlens.syntax.reader import Reading
from dispatchlens.syntax.source import Source

if TYPE_CHECKING:
    from dispatchlens.compiler.lowering import Lowering
    from dispatchlens.dispatch.plan import Plan
    from dispatchlens.document.flags import Choice
from dispatchlens.weights import resources_in

T = TypeVar("T")

_SMALL_BYTES: Final = 20_000
_MODULE: Final = re.compile(rb'\n(?:module |"builtin\.module")')


class Settings(NamedTuple):
    """What the user chose outside the file. Later flags win: `defaults`, the file's comment, `flags`."""

    defaults: tuple[str, ...] = ()  # The editor's setting.
    flags: tuple[str, ...] = ()  # The command line.
    severities: Mapping[str, str] = {}  # Of lints.
    compiler: Compiler = Compiler()


NO_SETTINGS: Final = Settings()


class Part:
    """A module that is read on its own. Most files are one part.

    Offsets in its source, IR, diagnostics and plans count from the part's start.
    """

    def __init__(self, text: Text, span: Span, settings: Settings, analysis: Analysis | None) -> None:
        self.text = text  # The whole file.
        self.start, self.end, self.title = span
        self.settings = settings
        self._previous = analysis  # Perhaps of another text.
        self._analysis: Analysis | None = None
        self._diagnostics: dict[Plan | None, list[Diagnostic]] = {}

    @property
    def analysis(self) -> Analysis:
        if self._analysis is None:
            data, previous = self.text.data[self.start : self.end], self._previous
            self._analysis = previous if previous and previous.data == data else Analysis(data, previous)
            self._previous = None
        return self._analysis

    @property
    def latest_analysis(self) -> Analysis | None:
        return self._analysis or self._previous

    def forget(self) -> None:
        """Free what is known of this part. It is worked out again if it is needed."""
        self._analysis = self._previous = None
        self._diagnostics = {}

    @property
    def source(self) -> Source:
        return self.analysis.source

    @property
    def reading(self) -> Reading:
        return self.analysis.reading

    def position(self, offset: int, encoding: str = UTF32) -> Position:
        return self.text.position(self.start + offset, encoding)

    def line(self, offset: int) -> int:
        """The line in the file, counted from 1 as users do."""
        return self.text.lines.line_of(self.start + offset) + 1

    def cached(self, compute: Callable[[Part], T]) -> T:
        """`compute(self)`, kept until the part's text changes. It must not depend on lines or settings."""
        memo = self.analysis.memo
        if compute not in memo:
            memo[compute] = compute(self)
        result: T = memo[compute]
        return result

    @property
    def resources(self) -> Mapping[str, str]:
        """The blobs of `{-# dialect_resources ... #-}`, for `weights.elements_data`."""
        return self.cached(_resources)

    def choice(self, flags: Sequence[str] = ()) -> Choice:
        """The user's options, overridden by `flags`. Raises FlagError only if `flags` is at fault."""
        from dispatchlens.document.flags import choose

        settings = self.settings
        return choose(self.text.data, settings.defaults, (*settings.flags, *flags), settings.compiler)

    @property
    def flags(self) -> list[str]:
        """The user's flags from all sources. Later ones win."""
        from dispatchlens.document.flags import flags_in_force

        return flags_in_force(self.text.data, self.settings.defaults, self.settings.flags)

    @property
    def is_frontend(self) -> bool:
        """Whether it takes the compiler to turn this into ops that we plan."""
        return self.cached(_is_frontend)

    @property
    def is_small(self) -> bool:
        """Whether planning it a few more times is too quick to notice."""
        return self.end - self.start <= _SMALL_BYTES

    def lowering(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Lowering | None:
        """None unless this is in a frontend's dialect. The first call waits for the compiler."""
        if not self.is_frontend:
            return None
        from dispatchlens.compiler.lowering import lowering_of

        return lowering_of(self, self.choice(flags), checkpoint)

    @property
    def program(self) -> Part | Lowering:
        """What has the `reading` and the `resources` that plans and runs start from."""
        return self.lowering() or self

    def plan(self, flags: Sequence[str] = (), checkpoint: Checkpoint = never_cancel) -> Plan:
        return self.analysis.plan(
            self.choice(flags), self.choice(), checkpoint, self.lowering(flags, checkpoint)
        )

    def ready_plan(self, flags: Sequence[str] = ()) -> Plan | None:
        return self.analysis.plans.get(self.choice(flags))

    def errors(self) -> list[Diagnostic]:
        """What the reader and the verifier found, less what a lit test expects."""
        found = self.reading.diagnostics
        if self.analysis.is_excerpt:
            # The op's parent and the module's other symbols are not shown, so nothing is known of them.
            tops = {op.start for op in self.reading.module.entry.ops()}
            found = [each for each in found if not _needs_context(each, tops)]
        return without_expected(self.source, found)

    def diagnostics(self, plan: Plan | None = None) -> list[Diagnostic]:
        """Those that need no passes, and with `plan` the others too. In the order of the text."""
        known = self._diagnostics.get(plan)
        if known is None:
            # Where we find errors ourselves, the compiler's would repeat them.
            lowering = self.lowering() if plan else None
            errors = self.errors() or (
                without_expected(self.source, lowering.diagnostics) if lowering else []
            )
            known = self._diagnostics[plan] = sorted(errors + self._flag_faults() + self._lints(plan))
        return known

    def _lints(self, plan: Plan | None) -> list[Diagnostic]:
        from dispatchlens.lints.run import lint  # `dispatches` does not need them.

        try:
            return lint(self, plan)
        except Exception as error:  # A faulty lint must not hide the errors.
            return [
                Diagnostic(0, 0, "internal-error", f"the lints failed on this module: {error!r}", WARNING)
            ]

    def _flag_faults(self) -> list[Diagnostic]:
        from dispatchlens.document.flags import comment_diagnostics

        return comment_diagnostics(self.source.data) if self.start == 0 else []


def _is_frontend(part: Part) -> bool:
    return not part.analysis.is_excerpt and has_frontend_ops(part.reading.module)


def _needs_context(error: Diagnostic, top_op_starts: set[int]) -> bool:
    return error.code == "undefined-symbol" or (error.code == "invalid-op" and error.start in top_op_starts)


def _resources(part: Part) -> dict[str, str]:
    return resources_in(part.source.data)


class Snapshot:
    def __init__(
        self, text: Text, settings: Settings = NO_SETTINGS, previous: Snapshot | None = None
    ) -> None:
        self.text = text
        self.settings = settings
        spans = split(text.data)
        earlier = _align(previous, text, spans) if previous else [None] * len(spans)
        self.parts = [
            Part(text, span, settings, analysis) for span, analysis in zip(spans, earlier, strict=True)
        ]

    @staticmethod
    def of(text: str) -> Snapshot:
        return Snapshot(Text.of(text.encode()))

    @property
    def is_dump(self) -> bool:
        """Whether this is the output of `--mlir-print-ir-after-all` or its kin."""
        return any(part.title for part in self.parts[:2])

    @property
    def main_parts(self) -> list[Part]:
        """The parts that make up the program. Those of a dump repeat it, so one is chosen: the last
        whole module that holds IREE's own launches, or else the first whole module."""
        if not self.is_dump:
            return self.parts
        data = self.text.data
        whole = [part for part in self.parts if _MODULE.search(data, part.start, part.end)]
        formed = (
            part for part in reversed(whole) if data.find(b"flow.dispatch @", part.start, part.end) >= 0
        )
        return [next(formed, (whole or self.parts)[0])]

    def part_at(self, offset: int) -> Part:
        return self.parts[self._index_at(offset)]

    def parts_between(self, start: int, end: int) -> list[Part]:
        return self.parts[self._index_at(start) : self._index_at(max(start, end - 1)) + 1]

    def _index_at(self, offset: int) -> int:
        return bisect_right(self.parts, offset, key=lambda part: part.start) - 1


def _align(previous: Snapshot, text: Text, spans: list[Span]) -> list[Analysis | None]:
    """Pair each span with the earlier part that it most likely was. A wrong guess only costs time."""
    old, shift = previous.parts, len(text.data) - len(previous.text.data)
    from_end = {(part.start + shift, part.end + shift): part for part in old}
    from_start = {part.start: part for part in old}
    paired = [from_end.get(span[:2]) or from_start.get(span.start) for span in spans]
    return [part.latest_analysis if part else None for part in paired]
