"""From an op back to the model: its Python lines and its module, in a hover and as a jump."""

from functools import partial
from typing import Any, Final

from lsprotocol import types

from dispatchlens.ide.plans.ranking import by_work
from dispatchlens.ide.sources.origins import NO_LOCATIONS, module_name, provenance_of
from dispatchlens.ir.core import Op
from dispatchlens.plan.plan import Dispatch
from dispatchlens.provenance.frames import is_framework
from dispatchlens.provenance.locations import Frame
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.pointing import action_on, hovered_op, op_in_body, op_of
from dispatchlens_server.lsp.server import HoverSection, RequestFailed, Server
from dispatchlens_server.lsp.showing import show_location
from dispatchlens_server.lsp.source_files import is_newer, source_uri
from dispatchlens_server.lsp.source_markdown import CHANGED, frame_text
from dispatchlens_server.lsp.view import View
from dispatchlens_server.views.tables import code, prose

GO_TO_PYTHON: Final = "dispatchlens.goToPython"

_MOST_FRAMES: Final = 4


def register(server: Server) -> None:
    server.hovers.append(partial(_hover, server))
    server.code_actions.append(_code_actions)
    server.document_command(GO_TO_PYTHON)(partial(_go_to_python, server))


async def _origin(view: View, part: Part, op: Op) -> tuple[Dispatch | None, list[Frame]]:
    dispatch = next(iter(by_work((await view.plan(part)).dispatches_of(op), op)), None)
    frames = provenance_of(part).frames_of(op, dispatch)
    return dispatch, [each for each in frames if not is_framework(each.file)]


async def _hover(server: Server, view: View, part: Part, offset: int) -> HoverSection | None:
    op = hovered_op(part, offset)
    dispatch, frames = await _origin(view, part, op) if op else (None, [])
    if dispatch is None:
        return None
    module = await view.look_up(lambda: module_name(part, dispatch))
    paragraphs = [f"**Module** {code(module)}"] if module else []
    found = [(frame, source_uri(server, view, frame.file)) for frame in frames[:_MOST_FRAMES]]
    if found:
        links = [frame_text(frame.file, frame.line, uri) for frame, uri in found]
        paragraphs.append(f"**From** {', called from '.join(links)}")
        if found[0][1] and is_newer(found[0][1], view):
            paragraphs.append(f"That file {CHANGED}.")
    elif part.is_frontend and not provenance_of(part).has_locations:
        paragraphs.append(prose(f"No Python line is shown, as {NO_LOCATIONS}."))
    return HoverSection(0, part.end - part.start, "\n\n".join(paragraphs)) if paragraphs else None


async def _code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    part, op = op_in_body(view, params.range.start)
    if op is None or params.context.only or not provenance_of(part).has_locations:
        return []
    frames = (await _origin(view, part, op))[1]
    return [action_on(view, part, op, "Go to the Python line of this op", GO_TO_PYTHON)] if frames else []


async def _go_to_python(server: Server, view: View, arguments: dict[str, Any]) -> types.Location:
    part, op = op_of(view, arguments)
    frames = (await _origin(view, part, op))[1]
    for frame in frames:
        if uri := source_uri(server, view, frame.file):
            position = types.Position(frame.line - 1, frame.column)
            return show_location(server, types.Location(uri, types.Range(position, position)))
    if frames:
        raise RequestFailed(f"{frames[0].file} is neither beside this file nor in the workspace")
    raise RequestFailed("this op has no Python line" if provenance_of(part).has_locations else NO_LOCATIONS)
