"""One version of a file, which every feature queries. Any thread may use it."""

from __future__ import annotations

from bisect import bisect_right
from typing import Final

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.document.splitting import Span, log_start, split, split_edited
from dispatchlens.document.text import Text
from dispatchlens.reader.lease import Lease
from dispatchlens.session.analysis import Analysis
from dispatchlens.session.part import Part
from dispatchlens.session.settings import NO_SETTINGS, Settings

_MODULE: Final = rare_pattern(rb'\n(?:module |"builtin\.module")')


class Snapshot:
    def __init__(
        self, text: Text, settings: Settings = NO_SETTINGS, previous: Snapshot | None = None
    ) -> None:
        self.text = text
        self.settings = settings
        self.lease = Lease()  # Once it is over, the next version takes this one's IR and changes it.
        spans = split_edited(previous.text.data, previous._spans, text.data) if previous else split(text.data)
        self._spans: list[Span] = spans
        earlier = _align(previous, text, spans) if previous else [None] * len(spans)
        self.parts = [
            Part(text, span, settings, analysis, self.lease)
            for span, analysis in zip(spans, earlier, strict=True)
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
        heads = [(part, _MODULE.search(data, part.start, part.end)) for part in self.parts]
        # A compiler's error may quote a module too.
        whole = [
            part for part, head in heads if head and log_start(data, part.start, head.end()) == head.end()
        ]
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
