"""The answers to `dispatchlens/plan` and `dispatchlens/graph`."""

from typing import NamedTuple

from dispatchlens.base.cancellation import Checkpoint, never_cancel
from dispatchlens.flags.record import LEVELS
from dispatchlens.flags.registry import FLAGS
from dispatchlens.flags.shaping import LEVEL
from dispatchlens.ide.explaining.graph import as_dot, transfers
from dispatchlens.ide.explaining.phrasing import phrase
from dispatchlens.ide.performance.figures import (
    brief_cost,
    functions_in,
    is_assumed,
    measured_text,
)
from dispatchlens.ide.performance.profiles import Join
from dispatchlens.ide.performance.roofline import Device, bound_of
from dispatchlens.ide.plans.hints import number_of
from dispatchlens.ide.sources.folding import Fold, folded
from dispatchlens.ide.sources.origins import module_name, source_name
from dispatchlens.ir.core import Op
from dispatchlens.plan.assumed_sizes import Wanted
from dispatchlens.plan.cost import cost_of
from dispatchlens.plan.plan import Dispatch, Plan, confirmed_by
from dispatchlens.plan.repeats import repeats_of
from dispatchlens.plan.totals import totals_of
from dispatchlens.schema.editor import (
    DispatchJson,
    FoldJson,
    GraphEdge,
    GraphJson,
    GraphNode,
    Level,
    MeasuredJson,
    Place,
    PlanFunction,
    PlanJson,
    RangeJson,
    TotalsJson,
    Versioned,
)
from dispatchlens.session.part import Part
from dispatchlens_server.lsp.view import View


def _label(dispatch: Dispatch) -> str:
    return f"{number_of(dispatch)} {dispatch.kernel.summary}".rstrip()


def _level(name: str) -> Level:
    added = [flag for flag, record in FLAGS.items() if record.on_from and record.on_from[0] == name]
    effect = f"Adds {', '.join(added)}" if added else "The compiler's default"
    return {"name": name, "flag": f"{LEVEL}={name}", "effect": effect}


def _fold(fold: Fold, ids: dict[Dispatch, int]) -> FoldJson:
    return {
        "label": fold.label,
        "path": fold.path,
        "copies": fold.copies,
        "dispatches": sorted([ids[each] for each in fold.dispatches]),
        "children": [_fold(each, ids) for each in fold.children],
    }


class Overview(NamedTuple):
    view: View
    plans: list[tuple[Part, Plan]]
    device: Device
    join: Join | None
    profile_path: str
    checkpoint: Checkpoint = never_cancel

    @property
    def _sizes(self) -> Wanted:
        return self.view.snapshot.settings.sizes

    def _dispatches(self) -> list[tuple[Part, Dispatch]]:
        return [(part, each) for part, plan in self.plans for each in plan.dispatches]

    def _common(self) -> Versioned:
        reasons = {reason: None for _, plan in self.plans for reason in plan.approximate}
        confirmed = confirmed_by([plan for _, plan in self.plans])
        return {"version": self.view.version, "approximate": list(reasons), "confirmed": confirmed}

    def _range(self, part: Part, op: Op) -> RangeJson:
        start, end = [part.position(each, self.view.encoding) for each in (op.start, op.end)]
        return {
            "start": {"line": start[0], "character": start[1]},
            "end": {"line": end[0], "character": end[1]},
        }

    def _totals(self, dispatches: list[Dispatch]) -> TotalsJson:
        totals, seconds = (
            totals_of(dispatches, self._sizes),
            self.join.total(dispatches) if self.join else 0,
        )
        return {
            "launches": totals.launches,
            "kernels": totals.kernels,
            "flops": totals.flops,
            "bytes": totals.bytes,
            "seconds": seconds or None,
            "text": totals.text,
        }

    def _measured(self, dispatch: Dispatch) -> MeasuredJson | None:
        if self.join is None or (timing := self.join.timings.get(dispatch)) is None:
            return None
        return {
            "seconds": timing.mean,
            "callSeconds": self.join.seconds([dispatch]),
            "launches": timing.launches,
            "text": measured_text(dispatch, self.join),
        }

    def _dispatch(self, part: Part, dispatch: Dispatch, id: int) -> DispatchJson:
        cost, bound = cost_of(dispatch, self._sizes), bound_of(dispatch, self.device, self._sizes)
        root, *ops = [
            Place(op=op.kind.name, range=self._range(part, op)) for op in (dispatch.root, *dispatch.ops)
        ]
        return {
            "id": id,
            "name": dispatch.name,
            "runsAs": dispatch.runs_as,
            "label": _label(dispatch),
            "function": dispatch.function,
            "initializer": dispatch.is_initializer,
            "ordinal": dispatch.ordinal,
            "summary": dispatch.kernel.summary,
            "foreseen": dispatch.is_foreseen,
            "root": root,
            "ops": ops,
            "module": module_name(part, dispatch),
            "source": source_name(part, dispatch),
            "cost": {
                "flops": cost.flops,
                "bytesRead": cost.bytes_read,
                "bytesWritten": cost.bytes_written,
                "assumed": is_assumed(dispatch, self._sizes),
                "boundSeconds": bound.seconds,
                "limit": bound.limit,
                "text": brief_cost(dispatch, self._sizes),
            },
            "repeats": repeats_of(dispatch, self._sizes).times,
            "measured": self._measured(dispatch),
        }

    def plan(self) -> PlanJson:
        ids = {dispatch: id for id, (_, dispatch) in enumerate(self._dispatches())}
        launches, flags = [each for each in ids if not each.is_initializer], self.plans[0][0].flags
        functions: list[PlanFunction] = [
            {
                "name": function.name,
                "initializer": function.dispatches[0].is_initializer,
                "range": self._range(part, function.source or function.dispatches[0].root),
                "totals": self._totals(function.dispatches),
                "dispatches": [self._dispatch(part, each, ids[each]) for each in function.dispatches],
                "modules": [_fold(each, ids) for each in folded(part, function.dispatches)],
            }
            for part, plan in self.plans
            for function in functions_in(part, plan).values()
        ]
        return {
            **self._common(),
            "optLevel": self.plans[0][0].choice().options.level,
            "levels": list(map(_level, LEVELS)),
            "flags": flags,
            "frontend": any(part.is_frontend for part, _ in self.plans),
            "device": self.device.name,
            "profile": {"path": self.profile_path, "problems": self.join.problems} if self.join else None,
            "totals": {**self._totals(launches), "initializerLaunches": len(ids) - len(launches)},
            "functions": functions,
            "laterLaunches": [
                {
                    "name": each.name,
                    "initializer": each.is_initializer,
                    "range": self._range(part, each.root),
                    "variantOf": each.variant_of or None,
                }
                for part, plan in self.plans
                for each in plan.later_launches
            ],
        }

    def _node(self, part: Part, dispatch: Dispatch, id: int) -> GraphNode:
        cost, measured = cost_of(dispatch, self._sizes), self._measured(dispatch)
        return {
            "id": id,
            "name": dispatch.name,
            "runsAs": dispatch.runs_as,
            "label": _label(dispatch),
            "function": dispatch.function,
            "initializer": dispatch.is_initializer,
            "range": self._range(part, dispatch.root),
            "flops": cost.flops,
            "bytes": cost.bytes_read + cost.bytes_written,
            "repeats": repeats_of(dispatch, self._sizes).times,
            "seconds": measured["seconds"] if measured else None,
            "callSeconds": measured["callSeconds"] if measured else None,
        }

    def graph(self) -> GraphJson:
        edges: list[GraphEdge] = []
        first = 0
        for part, plan in self.plans:
            for source, target, type, size, finding in transfers(part, plan, self.checkpoint):
                edges.append(
                    {
                        "from": first + source,
                        "to": first + target,
                        "type": type.text,
                        "bytes": size,
                        "reason": phrase(part, finding),
                    }
                )
            first += len(plan.dispatches)
        nodes = [self._node(part, each, id) for id, (part, each) in enumerate(self._dispatches())]
        return {
            **self._common(),
            "nodes": nodes,
            "edges": edges,
            "dot": as_dot(self.view.name, self.plans, self.join, self.checkpoint),
        }
