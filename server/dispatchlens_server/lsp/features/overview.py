"""The whole plan: the extension's requests, each function's lens, the table, the graph and profiles."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Final

from lsprotocol import types

from dispatchlens.base.cancellation import Checkpoint
from dispatchlens.base.quantities import duration, plural
from dispatchlens.ide.explaining.graph import as_dot
from dispatchlens.ide.explaining.phrasing import users_op
from dispatchlens.ide.performance.figures import functions_in, measured_text
from dispatchlens.ide.performance.profile_files import ProfileError
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.schema.editor import PlanChanged, ProfileResult, TextResult, Versioned
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.confirmations import confirmations_of
from dispatchlens_server.lsp.lenses import Lens, lens_above
from dispatchlens_server.lsp.plan_json import Overview
from dispatchlens_server.lsp.server import RequestFailed, Server
from dispatchlens_server.lsp.showing import show
from dispatchlens_server.lsp.timing import timings_of
from dispatchlens_server.lsp.view import OutdatedError, View
from dispatchlens_server.views.listing import timed_table
from dispatchlens_server.views.tables import without_links

PLAN_CHANGED: Final = "dispatchlens/planChanged"
SHOW_DISPATCHES: Final = "dispatchlens.showDispatches"


def register(server: Server) -> None:
    feature = _Overviews(server)
    server.feature("dispatchlens/plan")(feature.request(Overview.plan))
    server.feature("dispatchlens/graph")(feature.request(Overview.graph))
    server.document_command(SHOW_DISPATCHES)(feature.show_dispatches)
    server.document_command("dispatchlens.showGraph")(feature.show_graph)
    server.document_command("dispatchlens.loadProfile")(feature.load_profile)
    server.code_lenses.append(feature.lenses)
    server.on_view.append(feature.follow)
    feature.timings.on_change.append(feature.follow)
    confirmations_of(server).listeners.append(feature.follow)
    server.on_close.append(lambda view: feature.watched.discard(view.uri))


class _Overviews:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.timings = timings_of(server)
        self.watched: set[str] = set()

    async def _overview(self, view: View) -> Overview:
        plans, join = await view.main_plans(), await self.timings.join(view)
        return Overview(view, plans, self.timings.device, join, self.timings.path(view))

    def request(self, answer: Callable[[Overview], Versioned]) -> Callable[[Any], Awaitable[Any]]:
        async def handle(params: Any) -> Any:
            uri = getattr(getattr(params, "textDocument", None), "uri", None)
            if not isinstance(uri, str):
                raise RequestFailed("this request needs a `textDocument` with a `uri`")
            while view := self.server.views.get(uri):
                self.watched.add(uri)
                with suppress(OutdatedError):
                    return await view.work(partial(_answer, answer, await self._overview(view)), aside=True)
            return None

        return handle

    def follow(self, view: View) -> None:
        if view.uri in self.watched:
            self.server.spawn(self._announce, view)

    async def _announce(self, view: View) -> None:
        await view.pause_for_typing()
        await view.main_plans()
        if not view.is_outdated:
            self.server.protocol.notify(PLAN_CHANGED, PlanChanged(uri=view.uri, version=view.version))

    async def show_dispatches(self, view: View, arguments: dict[str, Any]) -> TextResult:
        lines = timed_table(
            view.name, await view.main_plans(), self.timings.device, await self.timings.join(view)
        )
        return show(self.server, arguments, f"{view.name} dispatches", "\n".join(lines))

    async def show_graph(self, view: View, arguments: dict[str, Any]) -> TextResult:
        plans, join = await view.main_plans(), await self.timings.join(view)
        text = await view.work(lambda checkpoint: as_dot(view.name, plans, join, checkpoint), aside=True)
        return show(self.server, arguments, view.name, text, "dot")

    async def load_profile(self, view: View, arguments: dict[str, Any]) -> ProfileResult:
        path = arguments.get("path")
        if not isinstance(path, str):
            raise RequestFailed("`path` must be a profile's path, or empty to unload it")
        try:
            join = await self.timings.load(view, path)
        except ProfileError as error:
            raise RequestFailed(without_links(f"{os.path.basename(path)}: {error}")) from None
        matched, problems = (len(join.timings), join.problems) if join else (0, [])
        text = (
            "; ".join([f"the profile times {plural(matched, 'launch site')}", *problems])
            if join
            else "no profile is loaded"
        )
        if arguments.get("show", True):
            self.server.tell(
                without_links(text), types.MessageType.Warning if problems else types.MessageType.Info
            )
        return {"matched": matched, "problems": problems, "text": text}

    async def lenses(self, view: View, part: Part) -> list[Lens]:
        if not self.server.settings.get("codeLens", True):
            return []
        plan, join = await view.plan(part), await self.timings.join(view)
        titles: list[tuple[Op, str]] = []
        for function in functions_in(part, plan).values():
            seconds = join.total(function.dispatches) if join else 0
            # An initializer that the compiler made is placed on the op that it computes.
            if function.source is not None and (op := users_op(part, function.source)).kind.has(FUNCTION):
                measured = f" · {duration(seconds)} measured" * bool(seconds)
                titles.append((op, f"{'≈ ' * bool(plan.approximate)}{function.totals.text}{measured}"))
        titles += [
            (each.root, measured_text(each, join))
            for each in plan.dispatches
            if join and each in join.timings
        ]
        command = partial(types.Command, command=SHOW_DISPATCHES, arguments=[{"uri": view.uri}])
        return [lens_above(view, part, op, command(title)) for op, title in titles]


def _answer(answer: Callable[[Overview], Versioned], overview: Overview, checkpoint: Checkpoint) -> Versioned:
    return answer(overview._replace(checkpoint=checkpoint))
