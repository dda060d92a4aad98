"""A dispatch's hover."""

from typing import Final

from dispatchlens.dispatch.cost import cost_of
from dispatchlens.dispatch.naming import why_named
from dispatchlens.dispatch.plan import Dispatch, Plan
from dispatchlens.document.snapshot import Part
from dispatchlens.ir.core import Op
from dispatchlens.wording import byte_size, plural, quantity
from dispatchlens_server.wording import code, prose

_MOST_DESCRIBED: Final = 3
_MOST_MEMBERS: Final = 12


def describe_op(part: Part, plan: Plan, op: Op) -> str:
    """The dispatches that compute `op`. Empty if there are none."""
    dispatches = sorted(
        {each.name: each for each in plan.dispatches_of(op)}.values(), key=lambda each: each.root is not op
    )
    if not dispatches:
        return ""
    paragraphs = [describe_dispatch(part, each) for each in dispatches[:_MOST_DESCRIBED]]
    if len(dispatches) > _MOST_DESCRIBED:
        paragraphs.append(f"It is also in {plural(len(dispatches) - _MOST_DESCRIBED, 'other dispatch')}.")
    return "\n\n".join(paragraphs + [f"**Approximate:** {prose(reason)}" for reason in plan.approximate])


def describe_dispatch(part: Part, dispatch: Dispatch) -> str:
    cost = cost_of(dispatch)
    read, written = byte_size(cost.bytes_read), byte_size(cost.bytes_written)
    paragraphs = [
        f"**{'Initializer dispatch' if dispatch.is_initializer else 'Dispatch'}** {code(dispatch.name)}"
    ]
    if dispatch.runs_as != dispatch.name:
        paragraphs.append(f"Runs as {code(dispatch.runs_as)}, whose code is the same.")
    paragraphs += [
        f"{quantity(cost.flops)} FLOPs · reads {read} · writes {written}",
        prose(why_named(dispatch.kernel)),
        _members(part, dispatch),
    ]
    return "\n\n".join(paragraphs)


def _members(part: Part, dispatch: Dispatch) -> str:
    lines = [
        f"- line {part.line(op.start)}: {code(op.kind.name)}{' (root)' if op is dispatch.root else ''}"
        for op in dispatch.ops[:_MOST_MEMBERS]
    ]
    unlisted = len(dispatch.ops) - len(lines)
    return "\n".join(lines + ([f"- and {unlisted} more"] if unlisted else []))
