"""What is said of each op's dispatches in the text: a short label, and a tooltip with the full names."""

from typing import Final

from dispatchlens.ide.plans.ranking import by_work
from dispatchlens.ir.core import Op
from dispatchlens.plan.plan import Dispatch, Plan

_LONGEST_LABEL: Final = 42  # VS Code cuts a line's hints after 43 characters.
_MOST_LISTED: Final = 3

Hint = tuple[Op, str, str]  # With its label and its tooltip, less what holds for the whole plan.


class _Roles:
    def __init__(self) -> None:
        self.member_of: list[Dispatch] = []
        self.root_of: list[Dispatch] = []
        self.later: dict[str, None] = {}


def number_of(dispatch: Dispatch) -> str:
    # Nearly every initializer has one dispatch, so it takes the initializer's own number to tell them apart.
    prefix = f"init{dispatch.function.rpartition('_')[2]} " if dispatch.is_initializer else ""
    return f"{prefix}#{dispatch.ordinal}"


def hints_on(ops: list[Op], plan: Plan) -> list[Hint]:
    """For those of these source ops that have a part in some launch."""
    roles = {op: _Roles() for op in ops}
    for dispatch in plan.dispatches:
        if dispatch.root in roles:
            roles[dispatch.root].root_of.append(dispatch)
        for op in dispatch.ops:
            if op in roles:
                roles[op].member_of.append(dispatch)
    for launch in plan.later_launches:
        if launch.root in roles:
            verb = "May run as" if launch.variant_of else "Also launches"
            roles[launch.root].later[f"{verb} {launch.name}"] = None
    return [_hint(op, each) for op, each in roles.items() if each.member_of or each.root_of or each.later]


def _distinct(dispatches: list[Dispatch], op: Op) -> list[Dispatch]:
    """In a dump, one executable may be launched many times under one name."""
    if len(dispatches) < 2:
        return dispatches
    return list({each.name: each for each in by_work(dispatches, op)}.values())


def _hint(op: Op, roles: _Roles) -> Hint:
    dispatches, rooted = _distinct(roles.member_of, op), _distinct(roles.root_of, op)
    if rooted and (not rooted[0].is_initializer or all(each.is_initializer for each in dispatches)):
        summary = rooted[0].kernel.summary
        label = f"{_numbers([each for each in rooted if each.kernel.summary == summary])} {summary}"
    else:
        label = f"→ {_numbers(dispatches) or 'after flow'}"
    label = label.rstrip() if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
    tooltip = [_full_name(each) for each in rooted]
    tooltip += [f"Part of {each.name}" for each in dispatches[: 4 * _MOST_LISTED] if each.root is not op]
    if not all(each.is_foreseen for each in rooted or dispatches):
        tooltip.append("Not as predicted")
    return op, label, "\n".join(tooltip + list(roles.later))


def _numbers(dispatches: list[Dispatch]) -> str:
    listed = [number_of(each) for each in dispatches[:_MOST_LISTED]]
    unlisted = len(dispatches) - len(listed)
    return ", ".join(listed) + (f" +{unlisted}" if unlisted else "")


def _full_name(dispatch: Dispatch) -> str:
    return (
        dispatch.name if dispatch.runs_as == dispatch.name else f"{dispatch.name}\nRuns as {dispatch.runs_as}"
    )
