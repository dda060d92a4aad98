"""Showing the plan in the text: a hint on each op of a dispatch."""

from collections.abc import Hashable
from functools import partial
from typing import Final

from lsprotocol import types

from dispatchlens.base.cancellation import Checkpoint
from dispatchlens.flags.compiler import NEVER
from dispatchlens.ide.plans.hints import hints_on
from dispatchlens.plan.plan import Plan
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.confirmations import confirmations_of
from dispatchlens_server.lsp.held_hints import HeldHints, Mark
from dispatchlens_server.lsp.server import Server
from dispatchlens_server.lsp.steady_hints import SteadyHints
from dispatchlens_server.lsp.view import View
from dispatchlens_server.views.tables import standing

_MOST_DOUBTS: Final = 3
_RECORDING_SECONDS: Final = 0.03  # What an editor asks for after an edit goes first.
_HELD: Final = "From before the edit, until the compiler answers"


def register(server: Server) -> None:
    feature = _Hints(server)
    server.query(types.TEXT_DOCUMENT_INLAY_HINT, retry=True)(feature.inlay_hints)
    server.on_view.append(feature.follow)
    server.on_close.append(feature.forget)
    confirmations_of(server).listeners.append(partial(server.spawn, feature.hold_all))


class _Hints:
    """Hints are held for the parts whose right plan comes only from the compiler, some time after an edit.

    Their note is the prediction that the compiler corrected. While that stays the same, so do they.
    """

    def __init__(self, server: Server) -> None:
        self.server = server
        self.held: dict[str, list[HeldHints | None]] = {}  # For each part of each file.
        self.steady = SteadyHints(server, self._of_part, self._is_held)
        self.provisional: set[str] = set()  # The files whose last answer did not wait for a plan.

    def forget(self, view: View) -> None:
        self.held.pop(view.uri, None)
        self.provisional.discard(view.uri)

    def follow(self, view: View) -> None:
        parts, held = view.snapshot.parts, self.held.get(view.uri, [])
        if len(held) != len(parts):
            held = self.held[view.uri] = [None] * len(parts)
        for part, each in zip(parts, held, strict=True):
            if each:
                each.follow(part.data)
        self.server.spawn(self.hold_all, view)

    async def hold_all(self, view: View) -> None:
        if view.is_outdated or view.snapshot.is_dump or not view.shows_hints.is_set():
            return
        await view.pause_for_typing()
        for part in view.snapshot.parts:
            await self._hold(view, part, await view.names(part))
        if view.uri in self.provisional:
            self.provisional.discard(view.uri)
            self.server.refresh()
        for part in view.snapshot.parts:
            # If a pass has looked further than revising knows of, the whole plan puts the hints right.
            early, whole = await view.names(part), await view.plan(part)
            if early is not whole and _members(early) != _members(whole):
                self.server.refresh()
        await view.pause(_RECORDING_SECONDS)
        for part in view.snapshot.parts:
            await view.work(part.prepare_for_edits)

    async def _hold(self, view: View, part: Part, plan: Plan) -> None:
        index = view.snapshot.parts.index(part)
        held = self.held[view.uri][index]
        is_lost = plan.approximate and not plan.dispatches
        if is_lost or part.memo.get(HeldHints) is plan or self._is_corrected(part, plan, held):
            return
        is_slow = plan.departs or part.needs_compiler()
        self.held[view.uri][index] = await view.work(partial(self._whole, part, plan)) if is_slow else None
        part.memo[HeldHints] = plan

    def _whole(self, part: Part, plan: Plan, checkpoint: Checkpoint) -> HeldHints:
        source, marks = part.source, []
        for op, label, tooltip in hints_on(part.parsed.ops, plan):
            start, end = part.parsed.name_span(op)
            marks.append(Mark(source.lines.line_of(start), source.data[start:end], label, tooltip))
        return HeldHints(
            source.data, marks, _names(plan.prediction) if plan.departs and plan.prediction else None
        )

    def _is_corrected(self, part: Part, plan: Plan, held: HeldHints | None) -> bool:
        """Whether the compiler has put this very prediction right before, and is about to do so again."""
        if (
            held is None
            or held.note is None
            or plan.prediction
            or confirmations_of(self.server).mode == NEVER
        ):
            return False
        return (not part.is_settled() or bool(part.parsed.errors())) and held.note == _names(plan)

    async def inlay_hints(self, view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
        choice = self.server.settings.get("inlayHints", "all")
        found = []
        if not view.shows_hints.is_set():
            view.shows_hints.set()
            self.server.spawn(self.hold_all, view)
        for part, start, end in view.spans(params.range) if choice != "off" else []:
            for others in await self.server.collect(self.server.inlay_hints, view, part, start, end):
                found += others
            found += await self.steady.hints(view, part, start, end)
        return [hint for hint in found if choice != "roots" or not str(hint.label).startswith("→")]

    def _is_held(self, view: View, part: Part) -> bool:
        return self.held[view.uri][view.snapshot.parts.index(part)] is not None

    async def _of_part(self, view: View, part: Part, start: int, end: int) -> list[types.InlayHint]:
        held = self.held[view.uri][view.snapshot.parts.index(part)]
        can_ask_again = self.server.client_supports("workspace.inlay_hint.refresh_support")
        if held and can_ask_again and not part.ready_plan() and part.was_lowered:
            self.provisional.add(view.uri)
            return _held_hints(view, part, held, start, end)
        plan = await view.names(part)
        is_lost = plan.approximate and not plan.dispatches
        if held and (is_lost or self._is_corrected(part, plan, held)):
            return _held_hints(view, part, held, start, end)
        if is_lost:
            return [_approximate_hint(view, part, plan)] if start == 0 else []
        if not view.snapshot.is_dump:
            await self._hold(view, part, plan)  # The next key may follow at once.
        whose = standing(plan)
        footer = "\n".join([whose[0].upper() + whose[1:], *_doubts(plan)])
        return [
            _shown(view, part, part.parsed.name_span(op)[0], label, f"{tooltip}\n{footer}")
            for op, label, tooltip in hints_on(part.parsed.ops_starting_in(start, end), plan)
        ]


def _names(plan: Plan) -> Hashable:
    return tuple([each.runs_as for each in plan.dispatches])


def _members(plan: Plan) -> list[Hashable]:
    return [(each.name, each.runs_as, each.root, each.ops) for each in plan.dispatches]


def _shown(view: View, part: Part, offset: int, label: str, tooltip: str) -> types.InlayHint:
    return types.InlayHint(view.position(part, offset), label, tooltip=tooltip, padding_right=True)


def _held_hints(view: View, part: Part, held: HeldHints, start: int, end: int) -> list[types.InlayHint]:
    return [
        _shown(view, part, offset, mark.label, f"{mark.tooltip}\n{_HELD}")
        for offset, mark in held.between(start, end)
    ]


def _approximate_hint(view: View, part: Part, plan: Plan) -> types.InlayHint:
    """Says why a part has no hints."""
    position = view.position(part, part.text.line_span(part.line(0) - 1)[1] - part.start)
    return types.InlayHint(
        position, "≈ no dispatches found", tooltip="\n".join(_doubts(plan)), padding_left=True
    )


def _doubts(plan: Plan) -> list[str]:
    return [f"Approximate: {reason}" for reason in plan.approximate[:_MOST_DOUBTS]]
