"""Replacing each dispatch by a launch of a named executable, and merging the executables that are equal.

Models IREE's Dialect/Flow/Transforms/OutlineDispatchRegions.cpp,
Dialect/Flow/Transforms/AnnotateDispatches.cpp, Dialect/Flow/Transforms/DeduplicateExecutables.cpp.
"""

from typing import Final

from dispatchlens.dialects import flow, func, hal, linalg, util
from dispatchlens.dialects.common import TIED, tied_attribute
from dispatchlens.dialects.flow.dispatch_ops import entry_points
from dispatchlens.ir.attributes import SymbolRef
from dispatchlens.ir.core import NO_OP, Op, Value
from dispatchlens.ir.kind import CONSTANT_LIKE, FUNCTION, TERMINATOR, OpKind
from dispatchlens.ir.symbols import children, symbol_name
from dispatchlens.ir.types import INDEX
from dispatchlens.passes.flow.kernels import Outline, finish_kernel, outline_of, simplify_kernel
from dispatchlens.passes.util.fold_globals import find_globals, remove_unread_globals
from dispatchlens.plan.naming import kernel_of
from dispatchlens.plan.numbering import Numbering
from dispatchlens.plan.plan import Dispatch, Kernel, external_kernel
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.program import Program

_EXECUTABLES: Final = ("flow.executable", "hal.executable", "stream.executable")


def _start(op: Op) -> int:
    return op.start


def _members(ops: list[Op]) -> tuple[Op, ...]:
    """The source ops that `ops` stand for. CSE merges fills, so each op brings its fill from the text."""
    found = {origin: None for op in ops if op.kind is not linalg.FILL for origin in op.origins}
    for origin in list(found):
        for operand in origin.operands:
            if operand.op.kind is linalg.FILL:
                found[operand.op] = None
    return tuple(sorted(found, key=_start))


def _work_of(ops: list[Op]) -> list[Op]:
    """The ops of a formed dispatch that its hints belong on."""
    return [op for op in ops if op.kind.dialect != "arith" and not op.kind.has(TERMINATOR | CONSTANT_LIKE)]


class _Launch:
    def __init__(self, op: Op, kernel: Kernel, root: Op, members: tuple[Op, ...]) -> None:
        self.op = op
        self.kernel = kernel
        self.root = root
        self.members = members


def _chief(naming: Op | None, fallback: Op, members: tuple[Op, ...]) -> Op:
    origins = (naming.origins if naming is not None else ()) or fallback.origins or members
    return origins[0] if origins else NO_OP


def create_launch(
    builder: Builder, kind: OpKind, region: Op, outline: Outline, values: list[Value], workload: list[Value]
) -> Op:
    """Replace the region by an op that passes the outline's arguments."""
    arguments = [values[position] for position in outline.arguments]
    groups = {
        "workload": workload,
        "arguments": arguments,
        "argument_dims": [size for each in arguments for size in builder.dynamic_sizes(each)],
        "result_dims": flow.result_sizes(region),
    }
    launch = builder.create_grouped(
        kind, groups, region.result_types, {TIED: tied_attribute(list(outline.tied))}
    )
    builder.replace(region, launch.results)
    builder.count("num-dispatches")
    return launch


def _launch_region(builder: Builder, region: Op) -> _Launch:
    outline, values = outline_of(builder, region)
    kernel, ops = outline.kernel, region.walk()
    indices = [values[position] for position in outline.arguments if values[position].type is INDEX]
    workload = indices if kernel.takes_indices_as_workload else flow.workload_of(region)
    members = _members(_work_of(ops))
    root = _chief(ops[outline.naming_position] if outline.naming_position >= 0 else None, region, members)
    builder.origins = members
    return _Launch(
        create_launch(builder, flow.DISPATCH, region, outline, values, workload), kernel, root, members
    )


def _launch_workgroups(builder: Builder, op: Op) -> _Launch:
    """A `flow.dispatch.workgroups` of the text. Its regions are a private copy, and become the kernel."""
    body, count = op.regions
    inner = Builder(body)
    for each in inner.ops():
        if each.kind is flow.RETURN and each.parent is op:
            inner.set_kind(each, func.RETURN)
    simplify_kernel(inner)
    members = _members(_work_of(inner.ops()))
    kernel = finish_kernel(inner, len(flow.arguments_of(op)), count)
    groups = {name: op.group(name) for name in ("workload", "arguments", "argument_dims", "result_dims")}
    if kernel.takes_indices_as_workload:
        groups["workload"] = [each for each in groups["arguments"] if each.type is INDEX]
    builder.at(op)
    launch = builder.create_grouped(flow.DISPATCH, groups, op.result_types, op.attrs.entries)
    builder.set_regions(op, ())
    builder.replace(op, launch.results)
    return _Launch(launch, kernel, _chief(kernel.naming_op, op, members), members)


def _written_kernels(program: Program) -> dict[tuple[str, str], _Launch]:
    """The functions of the executables that the text already has, by executable and export."""
    found = {}
    for executable in children(program.module):
        if executable.kind.name not in _EXECUTABLES:
            continue
        inside = executable.walk()
        exported = {flow.exported_name(op): symbol_name(op) for op in inside if op.kind is flow.EXPORT}
        for function in inside:
            if function.kind.has(FUNCTION) and function.regions and function.regions[0].blocks:
                kernel, members = kernel_of(function), _members(_work_of(function.walk()))
                name = exported.get(symbol_name(function), symbol_name(function))
                found[symbol_name(executable), name] = _Launch(
                    function, kernel, _chief(kernel.naming_op, function, members), members
                )
    return found


def _launched_path(op: Op) -> tuple[str, str]:
    """The executable and the export, if the text itself has this launch."""
    if op.kind is hal.DISPATCH_EXTERN:
        return "", hal.kernel_name(op)
    targets = entry_points(op) if op.kind is flow.DISPATCH or op.kind.name == "hal.dispatch" else []
    return (targets[0].path[0], targets[0].path[-1]) if targets else ("", "")


def _written_dispatch(name: str, written: _Launch, launch: Op) -> Dispatch:
    function, _, rest = (
        name.rpartition("_dispatch_") if name.count("_dispatch_") == 1 else name.partition("_dispatch_")
    )
    digits = rest.partition("_")[0]
    members = tuple(sorted({*written.members, *launch.origins} - set(written.op.origins), key=_start))
    dispatch = Dispatch(
        function or name,
        int(digits) if digits.isdecimal() else 0,
        name,
        written.kernel,
        launch,
        written.root,
        members,
    )
    dispatch.is_initializer = name.startswith("_initializer_")
    return dispatch


def _merge_repeat(builder: Builder, launch: _Launch, earlier: dict[Op, Dispatch]) -> bool:
    """IREE's CSE drops a launch that repeats an earlier one, before dispatches are numbered."""
    op = launch.op
    if not (op.operands and op.results):
        return False
    for other in min([operand.users for operand in op.operands], key=len):
        first = earlier.get(other)
        if first is None or other.block is not op.block or other.operands != op.operands:
            continue
        if first.kernel.identity == launch.kernel.identity and other.result_types == op.result_types:
            first.ops = tuple(sorted({*first.ops, *launch.members}, key=_start))
            builder.replace(op, other.results)
            return True
    return False


def number_dispatches(program: Program) -> tuple[list[Dispatch], list[Dispatch]]:
    """Those that are launched, and those of the text's own executables that are not."""
    written = _written_kernels(program)
    unlaunched = dict(written)
    dispatches = []
    numbering = Numbering()
    by_launch: dict[Op, Dispatch] = {}
    for function in program.functions:
        program.checkpoint()
        builder = program.builder(function)
        numbering.begin(None if function.kind is util.INITIALIZER else symbol_name(function))
        for op in builder.ops():
            path = _launched_path(op)
            if path in written:
                unlaunched.pop(path, None)
                dispatches.append(_written_dispatch(path[1], written[path], op))
            elif path[1] and op.origins:
                dispatches.append(numbering.add(external_kernel(path[1]), op, op.origins[0], op.origins))
            if op.block is None or (op.kind is not flow.REGION and op.kind is not flow.WORKGROUPS):
                continue
            launch = (
                _launch_region(builder, op) if op.kind is flow.REGION else _launch_workgroups(builder, op)
            )
            if _merge_repeat(builder, launch, by_launch):
                continue
            dispatch = numbering.add(launch.kernel, launch.op, launch.root, launch.members)
            dispatch.was_collapsed = op in builder.collapsed_regions
            builder.set_attr(launch.op, "entry_points", (SymbolRef(numbering.entry_point(launch.kernel)),))
            dispatches.append(dispatch)
            by_launch[launch.op] = dispatch
    return dispatches, [_written_dispatch(name, each, each.op) for (_, name), each in unlaunched.items()]


def drop_unread(program: Program, launched: list[Dispatch], unlaunched: list[Dispatch]) -> list[Dispatch]:
    """What only computes a global that nothing reads goes, and leaves a gap in the numbers."""
    while remove_unread_globals(program, find_globals(program)):
        pass
    kept = [dispatch for dispatch in launched if dispatch.launch.block is not None]
    return kept if any(dispatch.launch.origins for dispatch in kept) else kept + unlaunched


def outline_dispatches(program: Program) -> list[Dispatch]:
    launched, unlaunched = number_dispatches(program)
    return drop_unread(program, launched, unlaunched)
