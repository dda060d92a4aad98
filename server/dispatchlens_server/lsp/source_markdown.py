"""How a line of Python and a dispatch speak of each other."""

import os
from typing import Final, NamedTuple

from lsprotocol import types

from dispatchlens.base.quantities import duration, plural
from dispatchlens.ide.performance.figures import percentage
from dispatchlens.ide.plans.hints import number_of
from dispatchlens.ide.sources.grouping import Scale, Time, share_of
from dispatchlens.ide.sources.lines import Line
from dispatchlens.ide.sources.origins import module_name
from dispatchlens.plan.plan import Dispatch
from dispatchlens.plan.totals import totals_of
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.view import View
from dispatchlens_server.views.tables import code, line_link, prose

CHANGED: Final = "has changed since the export, so its lines may not be the ones meant"

_MOST_LISTED: Final = 12


class SourceLine(NamedTuple):
    """What one line of Python becomes in one model."""

    view: View
    part: Part
    line: Line
    scale: Scale
    whole: Time
    has_changed: bool

    @property
    def launches(self) -> list[Dispatch]:
        """Costliest first. Initializers count only on a line that has nothing else."""
        own = [each for each in self.line.own if not each.is_initializer] or self.line.own
        return sorted(own, key=lambda each: self.scale.time([each]), reverse=True)

    def _time(self, dispatches: list[Dispatch]) -> str:
        time = self.scale.time(dispatches)
        share = percentage(share_of(time, self.whole), 1)
        if self.whole.measured:
            return f"{duration(time.measured)}, {share} of the measured time"
        return f"{share} of the least time on {self.scale.device.name}"

    def label(self) -> str:
        launches, time = self.launches, self.scale.time(self.line.own)
        if not launches:
            first, *others = self.line.joined
            text = f"→ {number_of(first)}" + f" +{len(others)}" * bool(others)
        else:
            cost = [duration(time.measured)] * bool(self.whole.measured)
            cost.append(percentage(share_of(time, self.whole), 1))
            what = plural(len(launches), "dispatch") if launches[1:] else number_of(launches[0])
            kinds = {each.kernel.summary for each in launches}
            text = " · ".join([*cost, " ".join([what, *(kinds if len(kinds) == 1 else [])]).rstrip()])
        return "outdated · " * self.has_changed + text

    def tooltip(self) -> str:
        names = [each.name for each in self.launches] + [f"Part of {each.name}" for each in self.line.joined]
        head = f"{self.view.name}: {self._time(self.line.own)}" if self.line.own else self.view.name
        return "\n".join([head, *names[:_MOST_LISTED], *[f"This file {CHANGED}."] * self.has_changed])

    def _listed(self, dispatches: list[Dispatch], with_times: bool) -> str:
        rows = []
        for each in dispatches[:_MOST_LISTED]:
            module, line = module_name(self.part, each), self.part.line(each.root.start)
            notes = [code(module)] if module else []
            notes += [prose(self._time([each]))] if with_times and not each.is_initializer else []
            rows.append("- " + " · ".join([line_link(code(each.name), self.view.uri, line), *notes]))
        unlisted = len(dispatches) - len(rows)
        return "\n".join(rows + [f"- and {unlisted} more"] * bool(unlisted))

    def markdown(self) -> str:
        paragraphs = [f"**In** {code(self.view.name)}"]
        if launches := self.launches:
            totals = totals_of(launches, self.scale.sizes).text
            paragraphs[0] += prose(f" this line becomes {totals}: {self._time(launches)}.")
            paragraphs.append(self._listed(launches, with_times=len(launches) > 1))
        if self.line.joined:
            paragraphs += [
                "Some of its work is fused into:",
                self._listed(self.line.joined, with_times=False),
            ]
        return "\n\n".join(paragraphs + [f"**This file {CHANGED}.**"] * self.has_changed)

    def locations(self) -> list[types.Location]:
        roots = dict.fromkeys([each.root for each in self.launches or self.line.joined])
        return [self.view.location(self.part, *self.part.parsed.name_span(op)) for op in roots]


def frame_text(file: str, line: int, uri: str | None) -> str:
    """A link if the file is there."""
    name = code(f"{os.path.basename(file)}:{line}")
    return line_link(name, uri, line) if uri else name
