"""`dispatchlens explain`."""

from argparse import ArgumentParser, Namespace

from dispatchlens.base.cancellation import never_cancel
from dispatchlens.flags.compiler import NEVER
from dispatchlens.ide.explaining.report import Report, explanation_json
from dispatchlens.ide.explaining.steering import formed_ir
from dispatchlens.ide.explaining.what_if import compile_advice
from dispatchlens.ide.plans.search import find_sites
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION, SYMBOL_TABLE
from dispatchlens.schema.plans import FormedIr
from dispatchlens.session.part import Part
from dispatchlens.session.snapshot import Snapshot
from dispatchlens_server.cli.common import (
    UsageError,
    add_compiler,
    add_json,
    json_line,
    load,
    part_at_line,
    printable,
)
from dispatchlens_server.cli.dispatches import add_timing, status_of
from dispatchlens_server.cli.performance import device_of, join_of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an .mlir file, or - for standard input")
    target = parser.add_mutually_exclusive_group()
    target.add_argument("--line", type=int, metavar="N", help="the op on this line; by default, every cut")
    target.add_argument("--dispatch", metavar="NAME", help="a name, a piece of one, or a profiler's line")
    parser.add_argument("--ir", action="store_true", help="print the formed IR of the dispatches instead")
    add_timing(parser)
    add_compiler(parser)
    add_json(parser)


def op_for(snapshot: Snapshot, path: str, line: int) -> tuple[Part, Op]:
    if not 1 <= line <= snapshot.text.lines.count:
        raise UsageError(f"{path} has no line {line}")
    part = part_at_line(snapshot, line)
    op = part.op_on_line(line - 1)
    if op is None or op.kind.has(FUNCTION | SYMBOL_TABLE):
        raise UsageError(f"{path}: line {line} holds no op of a function's body")
    return part, op


def _targets(snapshot: Snapshot, arguments: Namespace) -> list[tuple[Part, list[Op]]]:
    if arguments.line is not None:
        part, op = op_for(snapshot, arguments.file, arguments.line)
        return [(part, [op])]
    if arguments.dispatch is None:
        return [(part, []) for part in snapshot.main_parts]
    sites = [(part, find_sites(part.plan().dispatches, arguments.dispatch)) for part in snapshot.main_parts]
    if not any(found for _, found in sites):
        raise UsageError(f"no dispatch matches `{arguments.dispatch}`: `dispatchlens dispatches` lists them")
    return [(part, [each.root for each in found]) for part, found in sites if found]


def run(arguments: Namespace) -> int:
    snapshot, device = load(arguments.file, arguments), device_of(arguments)
    targets = _targets(snapshot, arguments)
    parts = [part for part, _ in targets]
    join = join_of(parts, arguments)
    reports = [Report(part, part.plan(), ops, never_cancel) for part, ops in targets]
    for report in reports if arguments.confirm != NEVER and not arguments.ir else []:
        if report.ops or report.part.is_small:  # All the advice on a whole model would take minutes.
            compile_advice(report.part, report.plan, report.findings, never_cancel)
    if arguments.ir:
        texts = [formed_ir(each) for report in reports for each in report.dispatches]
        print(
            json_line(arguments.file, FormedIr(ir=texts))
            if arguments.json
            else "\n".join(texts) or "// No dispatch."
        )
    elif arguments.json:
        print(json_line(arguments.file, explanation_json(reports)))
    else:
        print("\n".join([printable(line) for report in reports for line in report.lines(device, join)]))
    return status_of(arguments.file, parts)
