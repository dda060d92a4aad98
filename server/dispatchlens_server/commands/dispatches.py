"""`dispatchlens dispatches`."""

from argparse import ArgumentParser, Namespace

from dispatchlens.diagnostic import ERROR, Diagnostic
from dispatchlens.dispatch.cost import cost_of
from dispatchlens.dispatch.plan import Dispatch, Plan
from dispatchlens.document.placing import op_at
from dispatchlens.document.snapshot import Part, Snapshot
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.wording import byte_size, plural, quantity
from dispatchlens_server.commands.batch import Report, collect_if_due, report_files
from dispatchlens_server.commands.common import FINDINGS, add_files, json_line, part_at_line, printable
from dispatchlens_server.wording import plan_totals, table


def configure(parser: ArgumentParser) -> None:
    add_files(parser)
    parser.add_argument(
        "--line",
        type=int,
        metavar="N",
        help="list only the `// -----` part or the dump's section at this line",
    )


def run(arguments: Namespace) -> int:
    return report_files(arguments.files, report, arguments)


def report(path: str, snapshot: Snapshot, arguments: Namespace) -> Report:
    parts = snapshot.main_parts if arguments.line is None else [part_at_line(snapshot, arguments.line)]
    rows: list[dict[str, object]] = []
    reasons: list[str] = []
    blocks, errors = [], 0
    for part in parts:
        plan = part.plan()
        errors += _count_errors(part)
        reasons += plan.approximate
        if arguments.json:
            rows += [dispatch_json(part, dispatch) for dispatch in plan.dispatches]
        elif plan.dispatches or plan.approximate or len(parts) == 1:
            heading = f"{path}:{part.line(0)}: {part.title}".rstrip(": ") if len(snapshot.parts) > 1 else path
            blocks.append("\n".join(map(printable, _listing(heading, part, plan))))
        if len(parts) > 1:
            part.forget()
            collect_if_due()
    if arguments.json:
        blocks = [json_line(path, {"approximate": list(dict.fromkeys(reasons)), "dispatches": rows})]
    complaint = f"{path} has {plural(errors, 'error')}: see `dispatchlens check`" if errors else ""
    return Report("\n\n".join(blocks) or f"{path}: no launches", FINDINGS if errors else 0, complaint)


def _count_errors(part: Part) -> int:
    """A pasted fragment's missing values are expected. Its plan says that it is approximate."""

    def is_in_fragment(error: Diagnostic) -> bool:
        op = op_at(part, error.start)
        while op is not None and not op.kind.has(FUNCTION):
            op = op.parent
        return op is None and error.code == "undefined-value"

    return sum([each.severity == ERROR and not is_in_fragment(each) for each in part.errors()])


def dispatch_json(part: Part, dispatch: Dispatch) -> dict[str, object]:
    def place(op: Op) -> dict[str, object]:
        return {
            "op": op.kind.name,
            "line": part.line(op.start),
            "end_line": part.line(max(op.end - 1, op.start)),
        }

    return {
        "function": dispatch.function,
        "name": dispatch.name,
        "runs_as": dispatch.runs_as,
        "initializer": dispatch.is_initializer,
        "root": place(dispatch.root),
        "ops": [place(op) for op in dispatch.ops],
        "cost": cost_of(dispatch)._asdict(),
    }


def _listing(heading: str, part: Part, plan: Plan) -> list[str]:
    rows = [_row(part, dispatch) for dispatch in plan.dispatches]
    header = ("Line", "Ops", "FLOPs", "Read", "Written", "Dispatch")
    return [
        *(table([header, *rows], ">>>>><") if rows else []),
        f"{heading}: {plan_totals(plan)}",
        *[f"approximate: {reason}" for reason in plan.approximate],
    ]


def _row(part: Part, dispatch: Dispatch) -> tuple[str, ...]:
    cost = cost_of(dispatch)
    shared = dispatch.runs_as.removesuffix(f"_{dispatch.kernel.summary}")
    name = dispatch.name if dispatch.runs_as == dispatch.name else f"{dispatch.name} (runs as {shared})"
    line, ops = part.line(dispatch.root.start), len(dispatch.ops)
    return (
        str(line),
        str(ops),
        quantity(cost.flops),
        byte_size(cost.bytes_read),
        byte_size(cost.bytes_written),
        name,
    )
