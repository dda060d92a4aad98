"""The op that a code action or a command is about."""

import re
from typing import Any, Final

from lsprotocol import types

from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION, SYMBOL_TABLE
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.server import RequestFailed
from dispatchlens_server.lsp.view import View

_NAME_BEFORE: Final = re.compile(rb"[%#@!^][\w$.\-]*\Z")


def op_at_cursor(view: View, position: types.Position) -> tuple[Part, Op | None]:
    part, offset = view.locate(position)
    return part, part.op_on_line(position.line, offset)


def op_in_body(view: View, position: types.Position) -> tuple[Part, Op | None]:
    part, op = op_at_cursor(view, position)
    return part, None if op is None or op.kind.has(FUNCTION | SYMBOL_TABLE) else op


def _line_of(view: View, arguments: dict[str, Any]) -> int:
    line = arguments.get("line")
    if not isinstance(line, int) or not 1 <= line <= view.snapshot.text.lines.count:
        raise RequestFailed("`line` must be a line of the file, counted from 1")
    return line


def hovered_op(part: Part, offset: int) -> Op | None:
    op = part.parsed.op_at(offset)
    if op is None or op.kind.has(FUNCTION | SYMBOL_TABLE):
        return None
    # An operand or an alias has its own hover, which must not wait for the passes.
    end = part.parsed.name_span(op)[1]
    is_on_name = offset >= end and _NAME_BEFORE.search(part.source.data, max(end, offset - 200), offset + 1)
    return None if is_on_name else op


def op_of(view: View, arguments: dict[str, Any]) -> tuple[Part, Op]:
    line = _line_of(view, arguments)
    part, op = op_in_body(view, types.Position(line - 1, 0))
    if op is None:
        raise RequestFailed(f"line {line} holds no op of a function's body")
    return part, op


def action_on(view: View, part: Part, op: Op, title: str, command: str, **extra: object) -> types.CodeAction:
    arguments = {"uri": view.uri, "line": part.line(op.start), **extra}
    return types.CodeAction(title, command=types.Command(title, command, arguments=[arguments]))


def function_at_cursor(view: View, params: types.CodeActionParams) -> tuple[Part, Op | None]:
    """On its own line only. Its actions are of no kind, so none are offered when kinds are asked for."""
    part, op = op_at_cursor(view, params.range.start)
    return part, op if op is not None and op.kind.has(FUNCTION) and not params.context.only else None


def part_of_command(view: View, arguments: dict[str, Any]) -> Part:
    """The part at the argument's `line`, or else the file's first."""
    if arguments.get("line") is None:
        return view.snapshot.main_parts[0]
    return view.locate(types.Position(_line_of(view, arguments) - 1, 0))[0]
