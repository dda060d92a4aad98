"""A plan's dispatches as JSON. The plain listing imports this, so it stays light."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dispatchlens.ide.sources.origins import module_name, provenance_of
from dispatchlens.ir.core import Op
from dispatchlens.plan.cost import cost_of
from dispatchlens.plan.plan import Dispatch, LaterLaunch, Plan
from dispatchlens.plan.repeats import repeats_of
from dispatchlens.session.part import Part

if TYPE_CHECKING:
    from dispatchlens.schema.plans import ListedDispatch, ListedLaterLaunch, ListedOp, Listing


def _op_json(part: Part, op: Op) -> ListedOp:
    return {"op": op.kind.name, "line": part.line(op.start), "end_line": part.line(max(op.end - 1, op.start))}


def dispatch_json(part: Part, dispatch: Dispatch) -> ListedDispatch:
    cost = cost_of(dispatch, part.settings.sizes)
    return {
        "function": dispatch.function,
        "name": dispatch.name,
        "runs_as": dispatch.runs_as,
        "initializer": dispatch.is_initializer,
        "foreseen": dispatch.is_foreseen,
        "root": _op_json(part, dispatch.root),
        "ops": [_op_json(part, op) for op in dispatch.ops],
        "source": [{"file": each.file, "line": each.line} for each in provenance_of(part).frames(dispatch)],
        "module": module_name(part, dispatch),
        "cost": {
            "naming_cost": cost.naming_cost,
            "flops": cost.flops,
            "bytes_read": cost.bytes_read,
            "bytes_written": cost.bytes_written,
        },
        "repeats": repeats_of(dispatch, part.settings.sizes).times,
    }


def later_json(part: Part, launch: LaterLaunch) -> ListedLaterLaunch:
    return {
        "name": launch.name,
        "function": launch.function,
        "initializer": launch.is_initializer,
        "line": part.line(launch.root.start),
        "variant_of": launch.variant_of or None,
    }


def listing_json(part: Part, plan: Plan, dispatches: list[ListedDispatch]) -> Listing:
    return {
        "approximate": list(dict.fromkeys(plan.approximate)),
        "confirmed": plan.confirmed,
        "dispatches": dispatches,
        "later_launches": [later_json(part, each) for each in plan.later_launches],
    }


def joined_listings(listings: list[Listing]) -> Listing:
    """One for a file, from those of its parts."""
    return {
        "approximate": list({reason: None for each in listings for reason in each["approximate"]}),
        "confirmed": listings[0]["confirmed"] if all(each["confirmed"] for each in listings) else None,
        "dispatches": [dispatch for each in listings for dispatch in each["dispatches"]],
        "later_launches": [launch for each in listings for launch in each["later_launches"]],
    }
