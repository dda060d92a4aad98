"""Dispatches as nodes, and the tensors that pass between them as edges."""

from collections.abc import Sequence
from typing import NamedTuple

from dispatchlens.base.cancellation import Checkpoint, never_cancel
from dispatchlens.base.quantities import byte_size, duration, quantity
from dispatchlens.dialects import flow
from dispatchlens.ide.explaining.explanations import Finding, explainer_of
from dispatchlens.ide.explaining.phrasing import phrase
from dispatchlens.ide.performance.profiles import Join
from dispatchlens.ide.plans.dataflow import Dataflow
from dispatchlens.ir.types import Type
from dispatchlens.plan.amounts import Sizes
from dispatchlens.plan.cost import cost_of, in_bytes
from dispatchlens.plan.plan import Plan
from dispatchlens.session.memo import per_plan
from dispatchlens.session.part import Part


class Transfer(NamedTuple):
    source: int  # Positions in the plan.
    target: int
    type: Type
    bytes: int
    finding: Finding


def _find_transfers(part: Part, plan: Plan, checkpoint: Checkpoint) -> list[Transfer]:
    numbers = {dispatch.launch: number for number, dispatch in enumerate(plan.dispatches)}
    dataflow, explainer = Dataflow(plan.module, numbers.__contains__), explainer_of(part, plan)
    found = []
    for target, dispatch in enumerate(plan.dispatches):
        for launch, value, via in (
            dataflow.producers(dispatch.launch) if dispatch.launch.kind is flow.DISPATCH else []
        ):
            checkpoint()
            source = plan.dispatches[numbers[launch]]
            sizes = Sizes(source, part.settings.sizes)
            size = in_bytes(value, sizes.elements(value)).at(sizes.unknowns)
            found.append(
                Transfer(numbers[launch], target, value.type, size, explainer.between(source, dispatch, via))
            )
    return found


def transfers(part: Part, plan: Plan, checkpoint: Checkpoint = never_cancel) -> list[Transfer]:
    return per_plan(part, plan, _find_transfers, checkpoint)


def _quoted(*lines: str) -> str:
    escaped = [
        " ".join(each.split()).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        for each in lines
    ]
    return '"' + "\\n".join(escaped) + '"'


def as_dot(
    title: str, plans: Sequence[tuple[Part, Plan]], join: Join | None, checkpoint: Checkpoint = never_cancel
) -> str:
    lines = [f"digraph {_quoted(title)} {{", '  node [shape=box, fontname="monospace"];']
    doubts = [f"approximate: {reason}" for _, plan in plans for reason in plan.approximate]
    lines += [f"  label={_quoted(*doubts)};"] if doubts else []
    first = 0
    for part, plan in plans:
        for number, dispatch in enumerate(plan.dispatches, first):
            flops = cost_of(dispatch, part.settings.sizes).flops
            cost = f"line {part.line(dispatch.root.start)}, {quantity(flops)} FLOPs"
            timing = join.timings.get(dispatch) if join else None
            label = _quoted(dispatch.name, f"{cost}, {duration(timing.mean)}" if timing else cost)
            lines.append(f"  d{number} [label={label}{', style=dashed' * dispatch.is_initializer}];")
        for each in transfers(part, plan, checkpoint):
            label, reason = (
                _quoted(each.type.text, byte_size(each.bytes)),
                _quoted(phrase(part, each.finding)),
            )
            lines.append(
                f"  d{first + each.source} -> d{first + each.target} [label={label}, tooltip={reason}];"
            )
        first += len(plan.dispatches)
    return "\n".join([*lines, "}"])
