"""Publishing diagnostics: at once those that need no passes, then the rest."""

import asyncio
from contextlib import suppress
from typing import Final

from lsprotocol import types

from dispatchlens.base.diagnostic import ERROR, HINT, INFORMATION, WARNING, Diagnostic
from dispatchlens.ide.diagnostics import diagnostics_of
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.server import Server
from dispatchlens_server.lsp.view import View

_SEVERITIES: Final = {
    ERROR: types.DiagnosticSeverity.Error,
    WARNING: types.DiagnosticSeverity.Warning,
    INFORMATION: types.DiagnosticSeverity.Information,
    HINT: types.DiagnosticSeverity.Hint,
}
_TAGS: Final = {
    "unused-result": [types.DiagnosticTag.Unnecessary],
    "outdated-syntax": [types.DiagnosticTag.Deprecated],
}
_PAUSE_SECONDS: Final = 0.4
_HINTS_FIRST_SECONDS: Final = 0.02
_MOST_PUBLISHED: Final = 1000  # Editors show no more, and converting them would slow typing.


def register(server: Server) -> None:
    def follow(view: View) -> None:
        view.on_look = follow_look
        server.spawn(_publish_twice, server, view)

    def follow_look(view: View) -> None:
        follow(view)
        server.refresh()

    def clear(view: View) -> None:
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(view.uri, []))

    server.on_view.append(follow)
    server.on_close.append(clear)


async def _publish_twice(server: Server, view: View) -> None:
    if view.is_outdated:  # The next edit was already waiting.
        return
    early = await view.read(lambda: _known(view))
    _publish(server, view, early)
    for listener in server.on_read:
        server.guarded(listener, view)
    # An editor that shows hints will ask again, so its plan gets a head start. Lints alone can wait.
    await view.pause_for_typing()
    with suppress(TimeoutError):
        async with asyncio.timeout(_PAUSE_SECONDS):
            await view.shows_hints.wait()
    for part in view.parts_in_use:
        await view.plan(part)
    await view.pause(_HINTS_FIRST_SECONDS)
    late = await view.work(lambda checkpoint: _known(view))
    if late != early:
        _publish(server, view, late)


def _known(view: View) -> list[tuple[Part, Diagnostic]]:
    parts = sorted(view.parts_in_use, key=lambda part: part.start)
    return [
        (part, each) for part in parts for each in diagnostics_of(part, part.ready_plan())
    ] + view.findings


def _publish(server: Server, view: View, found: list[tuple[Part, Diagnostic]]) -> None:
    if len(found) > _MOST_PUBLISHED:
        found = sorted(found, key=lambda each: _SEVERITIES[each[1].severity].value)[:_MOST_PUBLISHED]
    diagnostics = [to_protocol(view, part, diagnostic) for part, diagnostic in found]
    server.text_document_publish_diagnostics(
        types.PublishDiagnosticsParams(view.uri, diagnostics, view.version)
    )


def to_protocol(view: View, part: Part, diagnostic: Diagnostic) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(view.location(part, note.start, note.end), note.message)
        for note in diagnostic.notes
    ]
    return types.Diagnostic(
        view.range(part, diagnostic.start, diagnostic.end),
        diagnostic.message,
        _SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        source="dispatchlens",
        tags=_TAGS.get(diagnostic.code),
        related_information=related or None,
    )
