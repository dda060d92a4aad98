"""Why and how much: an op's hover, the full explanation, and a dispatch's formed IR."""

import asyncio
from functools import partial
from typing import Any, Final

from lsprotocol import types

from dispatchlens.flags.compiler import NEVER
from dispatchlens.ide.explaining.explanations import Finding
from dispatchlens.ide.explaining.phrasing import name_of
from dispatchlens.ide.explaining.report import Report, explanation_json, findings_on
from dispatchlens.ide.explaining.steering import formed_ir
from dispatchlens.ide.explaining.what_if import (
    compile_advice,
    confirmed_flags,
    failing_flags,
    try_flag,
    uncompiled_flags,
    untried_flags,
)
from dispatchlens.ide.plans.hints import number_of
from dispatchlens.ide.plans.ranking import by_work
from dispatchlens.ir.core import Op
from dispatchlens.plan.plan import Plan
from dispatchlens.schema.editor import AdvisedFlag, ExplanationResult, FlagAdvice, TextResult
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.client_features import client_features
from dispatchlens_server.lsp.confirmations import confirmations_of
from dispatchlens_server.lsp.dispatch_markdown import MOST_FINDINGS, OpHover
from dispatchlens_server.lsp.features.applying_flags import APPLY_FLAGS
from dispatchlens_server.lsp.pointing import action_on, hovered_op, op_in_body, op_of
from dispatchlens_server.lsp.server import HoverSection, RequestFailed, Server
from dispatchlens_server.lsp.showing import show
from dispatchlens_server.lsp.timing import timings_of
from dispatchlens_server.lsp.view import View

EXPLAIN: Final = "dispatchlens.explain"
SHOW_IR: Final = "dispatchlens.showFormedIr"

_MOST_OFFERED: Final = 4
_PAUSE_SECONDS: Final = 0.05  # Lets the hover's answer leave before the passes take the interpreter.


def register(server: Server) -> None:
    server.hovers.append(partial(_hover, server))
    server.code_actions.append(_code_actions)
    server.document_command(EXPLAIN)(partial(_explain, server))
    server.document_command("dispatchlens.adviseFlags")(partial(_advise, server))
    server.document_command(SHOW_IR)(partial(_show_ir, server))


async def _try_flags(view: View, part: Part, plan: Plan, flags: list[str], pause: float) -> None:
    """One job a flag, so that other analysis gets its turn in between."""
    await asyncio.sleep(pause)
    for flag in flags:
        await view.work(partial(try_flag, part, plan, flag))


def _may_compile(server: Server) -> bool:
    return confirmations_of(server).mode != NEVER


async def _compile_advice(
    server: Server, view: View, part: Part, plan: Plan, findings: list[Finding]
) -> None:
    if _may_compile(server) and uncompiled_flags(part, plan, findings):
        await view.work(partial(compile_advice, part, plan, findings), aside=True)


async def _hover(server: Server, view: View, part: Part, offset: int) -> HoverSection | None:
    op = hovered_op(part, offset)
    if op is None:
        return None
    end, advice_follows = part.parsed.name_span(op)[1], bool(client_features(server).get("flagAdvice"))
    plan, timings = await view.plan(part), timings_of(server)
    findings = findings_on(part, plan, [op])
    if flags := untried_flags(part, plan, findings[:MOST_FINDINGS]):
        if part.is_small:
            await _try_flags(view, part, plan, flags, 0)
        else:
            server.spawn(_try_flags, view, part, plan, flags, _PAUSE_SECONDS)
    if not advice_follows:
        server.spawn(_compile_advice, server, view, part, plan, findings[:MOST_FINDINGS])
    hover = OpHover(view.uri, part, plan, timings.device, await timings.join(view))
    markdown = hover.describe(op, findings, advice_follows)
    return (
        HoverSection(*((op.start, end) if offset < end else (offset, offset)), markdown) if markdown else None
    )


def _advised_flags(part: Part, plan: Plan, findings: list[Finding]) -> list[AdvisedFlag]:
    changes: dict[str, list[str]] = {}
    for finding in findings:
        ends = [finding.producer] if finding.is_note else [finding.producer, finding.consumer]
        for flag in confirmed_flags(part, plan, finding):
            changes.setdefault(flag, []).append(" → ".join([name_of(part, op) for op in ends]))
    return [{"flag": flag, "changes": edges} for flag, edges in changes.items()]


async def _advise(server: Server, view: View, arguments: dict[str, Any]) -> FlagAdvice:
    """What a hover at that position does not wait for."""
    try:
        part, offset = view.locate(types.Position(**arguments["position"]))
    except (KeyError, TypeError, ValueError):
        raise RequestFailed("`position` must have a `line` and a `character`") from None
    op = hovered_op(part, offset)
    if op is None:
        return {"flags": [], "remark": ""}
    plan = await view.plan(part)
    findings = findings_on(part, plan, [op])[:MOST_FINDINGS]
    untried = untried_flags(part, plan, findings)
    await _try_flags(view, part, plan, untried, 0 if part.is_small else _PAUSE_SECONDS)
    await _compile_advice(server, view, part, plan, findings)
    flags = _advised_flags(part, plan, findings)
    if failing := {flag: None for each in findings for flag in failing_flags(part, plan, each)}:
        return {"flags": flags, "remark": f"No fix, as it does not compile: {', '.join(failing)}."}
    is_news = untried and not flags and not part.is_small  # Otherwise the hover itself has the outcome.
    return {"flags": flags, "remark": f"Nothing here changes with {' or '.join(untried)}." if is_news else ""}


def _flag_actions(view: View, part: Part, plan: Plan, op: Op) -> list[types.CodeAction]:
    """Those that a hover has found. Looking for actions tries none."""
    advised = _advised_flags(part, plan, findings_on(part, plan, [op])[:MOST_FINDINGS])
    return [
        action_on(view, part, op, f"Apply {each['flag']} to this file", APPLY_FLAGS, flags=[each["flag"]])
        for each in advised
    ]


async def _code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    part, op = op_in_body(view, params.range.start)
    if op is None or params.context.only:
        return []
    plan = await view.plan(part)
    dispatches = {each.name: each for each in plan.dispatches_of(op)}
    offers = [
        action_on(
            view, part, op, f"Show formed IR of dispatch {number_of(each)}", SHOW_IR, dispatch=each.name
        )
        for each in list(dispatches.values())[:_MOST_OFFERED]
    ]
    explain = action_on(view, part, op, "Explain this op", EXPLAIN)
    return [explain, *offers, *_flag_actions(view, part, plan, op)] if offers else []


async def _explain(server: Server, view: View, arguments: dict[str, Any]) -> ExplanationResult:
    part, op = op_of(view, arguments)
    plan, timings = await view.plan(part), timings_of(server)
    report = await view.work(partial(Report, part, plan, [op]))
    await _compile_advice(server, view, part, plan, report.findings)
    text = "\n".join(report.lines(timings.device, await timings.join(view)))
    return {**show(server, arguments, f"line {part.line(op.start)}", text), **explanation_json([report])}


async def _show_ir(server: Server, view: View, arguments: dict[str, Any]) -> TextResult:
    part, op = op_of(view, arguments)
    dispatches = by_work((await view.plan(part)).dispatches_of(op), op)
    found = [each for each in dispatches if arguments.get("dispatch") in (None, each.name)]
    if not found:
        raise RequestFailed("there is no such dispatch here")
    return show(server, arguments, found[0].name, formed_ir(found[0]), "mlir")
