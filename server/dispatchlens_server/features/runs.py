"""Running from the editor: the commands, and the lenses and code actions that offer them."""

import asyncio
import os
import re
import tempfile
from contextlib import suppress
from functools import partial
from itertools import count
from threading import Event
from typing import Any, Final
from uuid import uuid4

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path, to_fs_path

from dispatchlens.dispatch.plan import Dispatch
from dispatchlens.document.placing import name_span, op_at
from dispatchlens.document.snapshot import Part
from dispatchlens.ir.core import Op
from dispatchlens.ir.symbols import is_public, symbol_name
from dispatchlens.running.report import Report, brief_text, report_text
from dispatchlens.running.request import COMPARE, EXTRACT, FIND_NAN, RUN, TEST, Request
from dispatchlens.running.supervising import Limits, perform_in_worker
from dispatchlens.running.targets import is_test, named_functions
from dispatchlens_server.run_arguments import read_arguments
from dispatchlens_server.server import RequestFailed, Server
from dispatchlens_server.view import View

COMMANDS: Final = {
    RUN: "dispatchlens.run",
    TEST: "dispatchlens.test",
    FIND_NAN: "dispatchlens.findNan",
    EXTRACT: "dispatchlens.extract",
    COMPARE: "dispatchlens.compare",
}
CANCEL: Final = "dispatchlens.cancelRuns"

_MOST_RUNS: Final = 3  # One background thread stays free for other features.
_MOST_OFFERED: Final = 4  # Dispatches of an op that is cloned into many.
_LONGEST_FILE_NAME: Final = 120


def register(server: Server) -> None:
    runs = _Runs(server)
    for action, name in COMMANDS.items():
        server.document_command(name)(partial(runs.execute, action))

    @server.command(CANCEL)
    def cancel(*ignored: Any) -> None:
        runs.cancel()

    async def dispatch_lenses(view: View, part: Part) -> list[types.CodeLens]:
        dispatches = (await view.plan(part)).dispatches if server.settings.get("codeLens", True) else []
        return [
            _lens(view, part, each.root, _on_dispatch(view, part, each, _numbered("Run dispatch", each), RUN))
            for each in dispatches
        ]

    def function_lenses(view: View, part: Part) -> list[types.CodeLens]:
        functions = part.cached(_functions) if server.settings.get("codeLens", True) else {}
        return [
            _lens(view, part, each, _function_commands(view, part, each)[0])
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
    server.on_exit.append(runs.close)


def _functions(part: Part) -> dict[Op, bool]:
    """Each function, and whether it is a test."""
    return {function: is_test(function) for function in named_functions(part.reading.module)}


def _lens(view: View, part: Part, op: Op, command: types.Command) -> types.CodeLens:
    return types.CodeLens(view.range(part, op.start, name_span(part, op)[1]), command)


def _numbered(title: str, dispatch: Dispatch) -> str:
    return f"{title} {'init ' * dispatch.is_initializer}#{dispatch.ordinal}"


def _on_dispatch(
    view: View, part: Part, dispatch: Dispatch, title: str, action: str, **extra: bool
) -> types.Command:
    arguments = {"uri": view.uri, "line": part.line(dispatch.root.start), "dispatch": dispatch.name, **extra}
    return types.Command(title, COMMANDS[action], arguments=[arguments])


def _function_commands(view: View, part: Part, function: Op) -> list[types.Command]:
    arguments = {"uri": view.uri, "line": part.line(function.start), "function": symbol_name(function)}
    first = ("Run test", TEST) if part.cached(_functions)[function] else ("Run function", RUN)
    offers = [first, ("Find first NaN", FIND_NAN), ("Compare with IREE", COMPARE)]
    return [types.Command(title, COMMANDS[action], arguments=[arguments]) for title, action in offers]


def _op_on_line(view: View, position: types.Position) -> tuple[Part, Op | None]:
    """A cursor in a line's indentation, or after its text, means the op on that line."""
    part, offset = view.locate(position)
    start, end = (each - part.start for each in view.snapshot.text.line_span(position.line))
    line = part.source.data[max(start, 0) : end]
    first, last = end - len(line.lstrip()), start + len(line.rstrip()) - 1
    return part, op_at(part, max(first, min(offset, last)))


async def _dispatches_of(view: View, part: Part, op: Op | None) -> list[Dispatch]:
    plan = await view.plan(part)
    while op is not None and not plan.dispatches_of(op):
        op = op.parent
    return sorted(plan.dispatches_of(op), key=lambda dispatch: dispatch.root is not op) if op else []


async def _commands_at(view: View, position: types.Position) -> list[types.Command]:
    part, op = _op_on_line(view, position)
    commands = []
    for dispatch in (await _dispatches_of(view, part, op))[:_MOST_OFFERED]:
        command = partial(_on_dispatch, view, part, dispatch)
        commands += [
            command(_numbered("Run dispatch", dispatch), RUN),
            command(_numbered("Run dispatch", dispatch) + " on generated inputs", RUN, isolated=True),
            command(_numbered("Extract dispatch", dispatch), EXTRACT),
            command(_numbered("Compare dispatch", dispatch) + " with IREE", COMPARE),
        ]
    while op is not None and op not in part.cached(_functions):
        op = op.parent
    return commands + (_function_commands(view, part, op) if op else [])


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text, flags=re.ASCII)[:_LONGEST_FILE_NAME].lstrip(".-") or "run"


def _new_folder(path: str | None, request: Request) -> str:
    """A name beside the file that nothing has yet."""
    if path is None:
        raise RequestFailed("this text is not saved as a file, so the command needs a `folder`")
    stem = f"{os.path.splitext(path)[0]}.{_file_name(request.dispatch or request.function)}"
    return next(
        name for number in count(1) if not os.path.lexists(name := stem + f"-{number}" * (number > 1))
    )


class _Runs:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.active: set[Event] = set()  # Setting one cancels its run.
        self._reports: tempfile.TemporaryDirectory[str] | None = None

    def cancel(self) -> None:
        for cancelled in self.active:
            cancelled.set()

    def close(self) -> None:
        self.cancel()
        if self._reports is not None:
            self._reports.cleanup()

    async def execute(self, action: str, view: View, arguments: dict[str, Any]) -> Report:
        request, limits = read_arguments(action, arguments, self.server.settings)
        path = to_fs_path(view.uri)
        if action in (RUN, EXTRACT) and request.line and not (request.dispatch or request.function):
            found = await _dispatches_of(view, *_op_on_line(view, types.Position(request.line - 1, 0)))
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
        if len(self.active) >= _MOST_RUNS:
            raise RequestFailed(f"{_MOST_RUNS} runs are under way: wait for one, or cancel them")
        cancelled, loop, token = Event(), asyncio.get_running_loop(), None
        bars = self.server.work_done_progress

        def report_progress(message: str) -> None:
            if token is not None and cancelled in self.active:
                bars.report(token, types.WorkDoneProgressReport(message=message))

        def progress(message: str) -> None:
            loop.call_soon_threadsafe(report_progress, message)

        self.active.add(cancelled)
        try:
            token = await self._begin_progress(request, cancelled)
            job = partial(
                perform_in_worker, view.snapshot, request, limits, progress, cancelled.is_set, folder
            )
            return await self.server.worker.run_aside(job)
        finally:
            cancelled.set()
            self.active.discard(cancelled)
            if token is not None:
                bars.end(token, types.WorkDoneProgressEnd())
                bars.tokens.pop(token, None)

    async def _begin_progress(self, request: Request, cancelled: Event) -> str | None:
        bars, token = self.server.work_done_progress, str(uuid4())
        if self.server.client_supports("window.work_done_progress"):
            with suppress(JsonRpcException):
                await bars.create_async(token)
                title = _without_links(f"Running {request.dispatch or request.function}".rstrip())
                bars.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
                bars.tokens[token].add_done_callback(lambda future: cancelled.set())
                return token
        return None

    def _show(self, report: Report, path: str | None) -> None:
        """A client that can open a document gets the report as one, and a message with its gist."""
        text, server = report_text(report, os.path.basename(path or "")), self.server
        opens = (
            server.client_supports("window.show_document.support") and report["inputs"] + report["outputs"]
        )
        level = types.MessageType.Info if report["status"] == "passed" else types.MessageType.Warning
        server.window_log_message(types.LogMessageParams(types.MessageType.Log, text))
        server.tell(_without_links(brief_text(report) if opens else text), level)
        if opens:
            self._reports = self._reports or tempfile.TemporaryDirectory(prefix="dispatchlens-")
            name = os.path.join(self._reports.name, f"{_file_name(report['title'])}.{uuid4().hex[:4]}.txt")
            with open(name, "w", encoding="utf-8", errors="replace") as file:
                file.write(text + "\n")
            server.window_show_document(types.ShowDocumentParams(from_fs_path(name) or name, take_focus=True))


def _without_links(text: str) -> str:
    """VS Code makes a link, even to a command, of `[text](target)` in a notification."""
    return text.replace("](", "] (")
