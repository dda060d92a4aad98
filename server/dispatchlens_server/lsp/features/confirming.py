"""Asking the compiler for its plan once the user pauses."""

import asyncio
from functools import partial
from typing import Final

from dispatchlens.compiler.tools import COMPILER, ToolError, find_tool
from dispatchlens.flags.compiler import ALWAYS, NEVER
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.confirmations import confirmations_of
from dispatchlens_server.lsp.server import Server
from dispatchlens_server.lsp.view import View
from dispatchlens_server.views.tables import without_links

_BREATH_SECONDS: Final = 0.15  # Hints and diagnostics go first.
_IDLE_SECONDS: Final = 0.7
_MOST_AT_ONCE: Final = 2  # An editor may open twenty files as it starts.


def register(server: Server) -> None:
    confirmations = confirmations_of(server)
    turns = asyncio.Semaphore(_MOST_AT_ONCE)
    told: set[str] = set()

    def say_if_missing(view: View) -> None:
        path = view.snapshot.settings.compiler.path
        if confirmations.mode == ALWAYS and path not in told:
            told.add(path)
            try:
                find_tool(COMPILER, path)
            except ToolError as error:
                server.tell(without_links(f"plans are not confirmed: {error}"))

    async def confirm(view: View) -> None:
        if confirmations.mode == NEVER or view.snapshot.is_dump:
            return
        say_if_missing(view)
        await view.pause(_BREATH_SECONDS)
        parts = view.snapshot.parts
        if not await view.work(lambda checkpoint: all(part.is_answered() for part in parts)):
            await view.pause(_IDLE_SECONDS - _BREATH_SECONDS)
        await view.main_plans()
        waiting = await view.work(lambda checkpoint: [part for part in parts if _is_waiting(part)])
        if not waiting:
            return
        for part in waiting:
            async with turns:
                await view.work(partial(part.confirm, ()), aside=True)
        for listener in confirmations.listeners:
            server.guarded(listener, view)
        view.on_look(view)

    server.on_view.append(partial(server.spawn, confirm))


def _is_waiting(part: Part) -> bool:
    return not part.is_settled() and part.can_confirm()
