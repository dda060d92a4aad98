"""`dispatchlens dispatches`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from dispatchlens.base.diagnostic import ERROR, Diagnostic
from dispatchlens.base.quantities import plural
from dispatchlens.flags.compiler import ALWAYS
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.plan.plan import Plan
from dispatchlens.session.part import Part
from dispatchlens.session.snapshot import Snapshot
from dispatchlens_server.cli.batch import Report, collect_if_due, report_files
from dispatchlens_server.cli.common import (
    CANNOT_TELL,
    FINDINGS,
    UsageError,
    add_compiler,
    add_files,
    complain,
    json_line,
    part_at_line,
    printable,
)
from dispatchlens_server.cli.sizes import add_sizes
from dispatchlens_server.views.plan_json import dispatch_json, joined_listings, listing_json
from dispatchlens_server.views.tables import HEADER, closing_lines, plan_totals, row_of, standing, table

if TYPE_CHECKING:
    from dispatchlens.schema.plans import Listing


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--line",
        type=int,
        metavar="N",
        help="list only the `// -----` part or the dump's section at this line",
    )
    parser.add_argument("--format", choices=("table", "dot"), help="dot is a graph for Graphviz")
    parser.add_argument(
        "--top",
        type=int,
        metavar="N",
        help="list only the N that take longest in a call, by profile or by bound",
    )
    parser.add_argument(
        "--by", choices=("kernel", "source", "module"), help="total the launches by group, costliest first"
    )
    add_timing(parser)
    add_compiler(parser)


def add_timing(parser: ArgumentParser) -> None:
    parser.add_argument("--profile", metavar="FILE", help="times from iree-profile (JSONL) or Tracy (CSV)")
    parser.add_argument(
        "--device", metavar="NAME", help="for bounds on time: a preset such as a100, or FLOPS,BANDWIDTH"
    )
    add_sizes(parser)


def run(arguments: Namespace) -> int:
    if arguments.format == "dot" and (arguments.json or arguments.by):
        raise UsageError(f"--format=dot and {'--by' if arguments.by else '--json'} cannot be given together")
    if arguments.top is not None and (arguments.top < 1 or arguments.format == "dot"):
        raise UsageError("--top takes a count of at least 1, and does not apply to --format=dot")
    shows_times = any(each is not None for each in (arguments.profile, arguments.device, arguments.top))
    if arguments.format == "dot" or arguments.by or shows_times:
        from dispatchlens_server.cli import performance

        return report_files(arguments.files, performance.report, arguments)
    return report_files(arguments.files, report, arguments)


def chosen_parts(snapshot: Snapshot, arguments: Namespace) -> list[Part]:
    return snapshot.main_parts if arguments.line is None else [part_at_line(snapshot, arguments.line)]


def report(path: str, snapshot: Snapshot, arguments: Namespace) -> Report:
    parts = chosen_parts(snapshot, arguments)
    listings: list[Listing] = []
    blocks, errors, is_confirmed, is_planned = [], 0, True, True
    for part in parts:
        plan = part.plan()
        errors += _count_errors(part)
        is_confirmed &= bool(plan.confirmed)
        is_planned &= bool(plan.dispatches) or plan.module is not part.program.reading.module
        if arguments.json:
            listings.append(listing_json(part, plan, [dispatch_json(part, each) for each in plan.dispatches]))
        elif plan.dispatches or plan.approximate or len(parts) == 1:
            heading = f"{path}:{part.line(0)}: {part.title}".rstrip(": ") if len(snapshot.parts) > 1 else path
            blocks.append("\n".join(map(printable, _listing(heading, part, plan))))
        if len(parts) > 1:
            part.forget()
            collect_if_due()
    if arguments.json:
        blocks = [json_line(path, joined_listings(listings))]
    output = "\n\n".join(blocks) or f"{path}: no launches"
    if arguments.confirm == ALWAYS and not is_confirmed and not errors:
        return Report(output, CANNOT_TELL, f"{path}: the plan is not confirmed")
    if not is_planned and not errors:
        return Report(output, CANNOT_TELL, f"{path}: its dispatches could not be formed")
    return Report(output, FINDINGS if errors else 0, _complaint(path, errors))


def _complaint(path: str, errors: int) -> str:
    return f"{path} has {plural(errors, 'error')}: see `dispatchlens check`" if errors else ""


def status_of(path: str, parts: list[Part]) -> int:
    """Complains of any errors in the parts."""
    if errors := sum(map(_count_errors, parts)):
        complain(_complaint(path, errors))
    return FINDINGS if errors else 0


def _count_errors(part: Part) -> int:
    """A pasted fragment's missing values are expected. Its plan says that it is approximate."""

    def is_in_fragment(error: Diagnostic) -> bool:
        op = part.parsed.op_at(error.start)
        while op is not None and not op.kind.has(FUNCTION):
            op = op.parent
        return op is None and error.code == "undefined-value"

    lowering = part.prepared()
    errors = part.parsed.errors() or (lowering.diagnostics if lowering else [])
    return sum([each.severity == ERROR and not is_in_fragment(each) for each in errors])


def _listing(heading: str, part: Part, plan: Plan) -> list[str]:
    rows = [row_of(part, dispatch) for dispatch in plan.dispatches]
    return [
        *(table([HEADER, *rows], ">>>>><") if rows else []),
        f"{heading}: {plan_totals(part, plan)}; {standing(plan)}",
        *closing_lines(part, plan),
    ]
