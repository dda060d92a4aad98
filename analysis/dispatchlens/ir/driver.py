"""Applying rewrite rules until none applies.

The order of visits is that of MLIR's greedy driver, because it decides which of two possible
fusions happens.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Final, Generic, TypeVar

from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import OpKind
from dispatchlens.ir.rewriter import Rewriter

R = TypeVar("R", bound=Rewriter)

Rule = Callable[[R, Op], bool]
"""Rewrites an op and returns True, or changes nothing and returns False."""

Entry = tuple[OpKind | Iterable[OpKind] | int, Rule[R]]
"""A rule and the ops that it is for: kinds, or a trait."""

_MOST_ROUNDS: Final = 10
_MOST_STEPS_PER_OP: Final = 200


class RewriteLoopError(Exception):
    """Rules keep undoing each other."""


class _Candidates(Generic[R]):
    """The rules for one kind of op."""

    def __init__(self, folds: list[Rule[R]], others: list[Rule[R]]) -> None:
        self.if_changed = folds + others
        self.if_unchanged = others


class RuleSet(Generic[R]):
    """Rules in the order in which they are tried.

    `folds` go first. Every clean-up applies them too, so an op that has not changed since is spared them.
    """

    def __init__(self, entries: Sequence[Entry[R]], folds: Sequence[Entry[R]] = ()) -> None:
        self.entries = list(entries)
        self.folds = list(folds)
        self._by_number: list[_Candidates[R] | None] = []

    def __add__(self, other: RuleSet[R]) -> RuleSet[R]:
        return RuleSet(self.entries + other.entries, self.folds + other.folds)

    def as_folds(self) -> RuleSet[R]:
        return RuleSet([], self.folds + self.entries)

    def rules_for(self, op: Op) -> list[Rule[R]]:
        number = op.kind.number
        while len(self._by_number) <= number:
            self._by_number.append(None)
        found = self._by_number[number]
        if found is None:
            found = self._by_number[number] = _Candidates(
                [rule for roots, rule in self.folds if number and _selects(roots, op.kind)],
                [rule for roots, rule in self.entries if number and _selects(roots, op.kind)],
            )
        return found.if_changed if op.changed else found.if_unchanged


def _selects(roots: OpKind | Iterable[OpKind] | int, kind: OpKind) -> bool:
    if isinstance(roots, int):
        return kind.has(roots)
    return roots is kind if isinstance(roots, OpKind) else kind in roots


def drain(rewriter: R, rules: RuleSet[R], ops: list[Op]) -> bool:
    """Visit `ops` from the last, and whatever their rewrites touch. Return whether a rule applied."""
    worklist = rewriter.worklist
    for op in ops:
        if not op.queued:
            op.queued = True
            worklist.append(op)
    steps_left = _MOST_STEPS_PER_OP * len(ops) + 100_000
    any_applied = False
    rewriter.is_driven = True
    while worklist:
        op = worklist.pop()
        op.queued = False
        rewriter.count_work()
        if op.block is None:
            continue
        if op.changed and op.use_count == 0 and op.is_pure:
            rewriter.erase(op)
            any_applied = True
            continue
        candidates = rules.rules_for(op)
        if not candidates:
            continue
        rewriter.at(op)
        for rule in candidates:
            if rule(rewriter, op):
                any_applied = True
                steps_left -= 1
                if not steps_left:
                    raise RewriteLoopError(f"rewriting {op.kind.name} does not end")
                break
    rewriter.is_driven = False
    return any_applied


def apply_greedily(rewriter: R, rules: RuleSet[R], top_down: bool = False) -> None:
    for _ in range(_MOST_ROUNDS):
        ops = rewriter.ops(parents_first=top_down)
        if top_down:
            ops.reverse()
        if not drain(rewriter, rules, ops):
            return
