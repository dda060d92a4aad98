"""What a run would call and which inputs it takes, for a client that has a field for each."""

import re
from functools import partial
from typing import Any, Final

from dispatchlens.base.cancellation import Checkpoint
from dispatchlens.dialects import hal
from dispatchlens.ide.explaining.phrasing import name_of, users_op
from dispatchlens.ide.plans.hints import number_of
from dispatchlens.interpreter.errors import RunError
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import CONSTANT_LIKE, FUNCTION
from dispatchlens.ir.symbols import symbol_name
from dispatchlens.queries.signature import Signature
from dispatchlens.running.request import RUN
from dispatchlens.running.subject import Subject, part_for
from dispatchlens.running.targets import function_inputs, launch_inputs
from dispatchlens.schema.runs import InputSlot, RunSubject
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.run_arguments import read_arguments
from dispatchlens_server.lsp.server import RequestFailed, Server
from dispatchlens_server.lsp.view import View

_ARGUMENT: Final = re.compile(rb"(%[\w$.\-]+)\s*:")


def register(server: Server) -> None:
    server.document_command("dispatchlens.describeRun")(partial(_execute, server))


def _argument_names(part: Part, function: Op) -> list[str]:
    """The IR keeps no names, but a function's text starts with those of its arguments."""
    written = users_op(part, function)
    arguments = written.entry.args if written.kind.has(FUNCTION) else []
    found = _ARGUMENT.finditer(part.source.data, written.start, written.end)
    return [name[1].decode() for _, name in zip(arguments, found, strict=False)]


def _function_slots(subject: Subject, function: Op) -> list[InputSlot]:
    written = subject.as_written(function)
    names = dict(zip(written.entry.args, _argument_names(subject.part, written), strict=False))
    types = dict(zip(written.entry.args, Signature(written).inputs, strict=True))
    return [
        {"name": names.get(each, ""), "type": types.get(each, each.type).text}
        for each in function_inputs(written)
    ]


def _origin(subject: Subject, value: Value) -> str:
    for dispatch in subject.plan.dispatches:
        if dispatch.launch is value.op:
            return f"from {number_of(dispatch)}"
    if value.op.kind is hal.TENSOR_IMPORT:
        return _origin(subject, value.op.operands[0])
    if value.op.kind.has(CONSTANT_LIKE):
        return "constant"
    function = value.argument_of.parent if value.argument_of else None
    if function is not None and function.kind.has(FUNCTION):
        return dict(enumerate(_argument_names(subject.part, subject.as_written(function)))).get(
            value.index, ""
        )
    return next((name_of(subject.part, op) for op in value.op.origins if op.end), "")


def _describe(subject: Subject, checkpoint: Checkpoint) -> RunSubject:
    dispatch = subject.dispatch() if subject.request.dispatch else None
    function = subject.entry_function(dispatch) if dispatch else subject.function()
    operands = launch_inputs(dispatch.launch) if dispatch else []
    return {
        "function": symbol_name(function) or None,
        "dispatch": dispatch.name if dispatch else None,
        "inputs": _function_slots(subject, function) if symbol_name(function) else [],
        "dispatchInputs": [{"name": _origin(subject, each), "type": each.type.text} for each in operands],
    }


async def _execute(server: Server, view: View, arguments: dict[str, Any]) -> RunSubject:
    request, _ = read_arguments(RUN, arguments, server.settings)
    part = await view.work(lambda checkpoint: part_for(view.snapshot, request))
    if request.dispatch or part.is_frontend:
        await view.plan(part)  # Unlike the subject's own call, this can be cancelled.
    try:
        return await view.work(partial(_describe, Subject(part, request)))
    except RunError as error:
        raise RequestFailed(error.message) from None
