"""Running from the editor: the commands, and the lenses and code actions that offer them."""

import os
from functools import partial
from itertools import count
from threading import Event
from typing import Any, Final

from lsprotocol import types
from pygls.uris import to_fs_path

from dispatchlens.ide.plans.hints import number_of
from dispatchlens.ir.core import Op
from dispatchlens.ir.symbols import is_public, symbol_name
from dispatchlens.plan.plan import Dispatch
from dispatchlens.running.report import brief_text, report_text
from dispatchlens.running.request import COMPARE, EXTRACT, FIND_DRIFT, FIND_NAN, RUN, TEST, Request
from dispatchlens.running.supervising import Limits, perform_in_worker
from dispatchlens.running.targets import is_test, named_functions
from dispatchlens.schema.runs import Report
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.lenses import Lens, lens_above
from dispatchlens_server.lsp.pointing import op_at_cursor
from dispatchlens_server.lsp.run_arguments import read_arguments
from dispatchlens_server.lsp.server import RequestFailed, Server
from dispatchlens_server.lsp.showing import file_name, open_document, reporting
from dispatchlens_server.lsp.view import View
from dispatchlens_server.views.tables import without_links

COMMANDS: Final = {
    RUN: "dispatchlens.run",
    TEST: "dispatchlens.test",
    FIND_NAN: "dispatchlens.findNan",
    FIND_DRIFT: "dispatchlens.findDrift",
    EXTRACT: "dispatchlens.extract",
    COMPARE: "dispatchlens.compare",
}
CANCEL: Final = "dispatchlens.cancelRuns"

_MOST_RUNS: Final = 3  # One background thread stays free for other features.
_MOST_OFFERED: Final = 4  # Dispatches of an op that is cloned into many.


def register(server: Server) -> None:
    runs = _Runs(server)
    for action, name in COMMANDS.items():
        server.document_command(name)(partial(runs.execute, action))

    @server.command(CANCEL)
    def cancel(*ignored: Any) -> None:
        runs.cancel()

    async def dispatch_lenses(view: View, part: Part) -> list[Lens]:
        dispatches = (await view.plan(part)).dispatches if server.settings.get("codeLens", True) else []
        return await view.look_up(
            lambda: [
                lens_above(
                    view,
                    part,
                    each.root,
                    _on_dispatch(view, part, each, f"Run dispatch {number_of(each)}", RUN),
                )
                for each in dispatches
            ]
        )

    def function_lenses(view: View, part: Part) -> list[Lens]:
        functions = part.cached(_functions) if server.settings.get("codeLens", True) else {}
        return [
            lens_above(view, part, each, _function_commands(view, part, each)[0])
            for each in functions
            if is_public(each)
        ]

    async def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
        if params.context.only:
            return []  # These are of no kind, so that nothing runs them on save.
        commands = await _commands_at(view, params.range.start)
        commands += [types.Command("Cancel runs", CANCEL)] if runs.active else []
        return [types.CodeAction(command.title, command=command) for command in commands]

    server.code_lenses += [function_lenses, dispatch_lenses]
    server.code_actions.append(code_actions)
    server.on_exit.append(runs.cancel)


def _functions(part: Part) -> dict[Op, bool]:
    """Each function, and whether it is a test."""
    return {function: is_test(function) for function in named_functions(part.reading.module)}


def _on_dispatch(
    view: View, part: Part, dispatch: Dispatch, title: str, action: str, **extra: bool
) -> types.Command:
    arguments = {"uri": view.uri, "line": part.line(dispatch.root.start), "dispatch": dispatch.name, **extra}
    return types.Command(title, COMMANDS[action], arguments=[arguments])


def _function_commands(view: View, part: Part, function: Op) -> list[types.Command]:
    arguments = {"uri": view.uri, "line": part.line(function.start), "function": symbol_name(function)}
    first = ("Run test", TEST) if part.cached(_functions)[function] else ("Run function", RUN)
    offers = [
        first,
        ("Find first NaN", FIND_NAN),
        ("Find first drift from wide floats", FIND_DRIFT),
        ("Compare with IREE", COMPARE),
    ]
    return [types.Command(title, COMMANDS[action], arguments=[arguments]) for title, action in offers]


async def _dispatches_of(view: View, part: Part, op: Op | None) -> list[Dispatch]:
    plan = await view.plan(part)
    while op is not None and not plan.dispatches_of(op):
        op = op.parent
    return sorted(plan.dispatches_of(op), key=lambda dispatch: dispatch.root is not op) if op else []


async def _commands_at(view: View, position: types.Position) -> list[types.Command]:
    part, op = op_at_cursor(view, position)
    commands = []
    for dispatch in (await _dispatches_of(view, part, op))[:_MOST_OFFERED]:
        command = partial(_on_dispatch, view, part, dispatch)
        commands += [
            command(f"Run dispatch {number_of(dispatch)}", RUN),
            command(f"Run dispatch {number_of(dispatch)} on generated inputs", RUN, isolated=True),
            command(f"Extract dispatch {number_of(dispatch)}", EXTRACT),
            command(f"Compare dispatch {number_of(dispatch)} with IREE", COMPARE),
        ]
    while op is not None and op not in part.cached(_functions):
        op = op.parent
    return commands + (_function_commands(view, part, op) if op else [])


def _new_folder(path: str | None, request: Request) -> str:
    """A name beside the file that nothing has yet."""
    if path is None:
        raise RequestFailed("this text is not saved as a file, so the command needs a `folder`")
    stem = f"{os.path.splitext(path)[0]}.{file_name(request.dispatch or request.function)}"
    return next(
        name for number in count(1) if not os.path.lexists(name := stem + f"-{number}" * (number > 1))
    )


class _Runs:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.active: dict[
            Event, str
        ] = {}  # Each run's file, oldest first. Setting the event cancels the run.

    def cancel(self) -> None:
        for cancelled in self.active:
            cancelled.set()

    def _make_room(self, uri: str) -> None:
        """A new run replaces that of the same file, and the oldest if there are too many."""
        others = [run for run, file in self.active.items() if file != uri and not run.is_set()]
        for run in self.active.keys() - others[1 - _MOST_RUNS :]:
            run.set()

    async def execute(self, action: str, view: View, arguments: dict[str, Any]) -> Report:
        request, limits = read_arguments(action, arguments, self.server.settings)
        path = to_fs_path(view.uri)
        request = request._replace(sources=[path] if path else [])
        if action in (RUN, EXTRACT) and request.line and not (request.dispatch or request.function):
            found = await _dispatches_of(view, *op_at_cursor(view, types.Position(request.line - 1, 0)))
            request = request._replace(dispatch=found[0].name if found else "")
        if action == EXTRACT and not request.dispatch:
            raise RequestFailed("there is no dispatch here to extract")
        if not request.folder and (action == EXTRACT or arguments.get("save")):
            request = request._replace(folder=_new_folder(path, request))
        folder = os.path.dirname(path) if path and os.path.isdir(os.path.dirname(path)) else None
        report = await self._run(view, request, limits, folder)
        if arguments.get("show", True):
            self._show(report, path)
        return report

    async def _run(self, view: View, request: Request, limits: Limits, folder: str | None) -> Report:
        cancelled, title = Event(), f"Running {request.dispatch or request.function}".rstrip()
        self._make_room(view.uri)
        self.active[cancelled] = view.uri
        try:
            async with reporting(self.server, title, cancelled) as progress:
                job = partial(
                    perform_in_worker, view.snapshot, request, limits, progress, cancelled.is_set, folder
                )
                return await self.server.worker.run_aside(job)
        finally:
            del self.active[cancelled]

    def _show(self, report: Report, path: str | None) -> None:
        """A client that can open a document gets the report as one, and a message with its gist."""
        text, server = report_text(report, os.path.basename(path or "")), self.server
        opens = (
            server.client_supports("window.show_document.support") and report["inputs"] + report["outputs"]
        )
        level = types.MessageType.Info if report["status"] == "passed" else types.MessageType.Warning
        server.window_log_message(types.LogMessageParams(types.MessageType.Log, text))
        server.tell(without_links(brief_text(report) if opens else text), level)
        if opens:
            open_document(server, report["title"], text)
