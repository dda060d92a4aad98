"""The named operands and results of an op."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING, Final

from dispatchlens.ir.attributes import Attribute

if TYPE_CHECKING:
    from dispatchlens.ir.core import Op, Value
    from dispatchlens.ir.printer import Printer

SEGMENTS: Final = "operandSegmentSizes"
"""The attribute with each operand group's length, on ops with several groups of varying length."""


class Group:
    """Named operands or results, declared as `name`, `name*` or `name?`, then an optional `:rule`.

    The rule gives a type that the text leaves out: a type's spelling, `=other`, `element(other)`,
    or `mask(other)` for i1 in the shape of `other`.
    """

    __slots__ = ("name", "is_single", "is_optional", "rule")

    def __init__(self, declaration: str) -> None:
        name, _, self.rule = declaration.partition(":")
        self.name = name.rstrip("*?")
        self.is_single = self.name == name
        self.is_optional = name.endswith("?")


def _leading_positions(groups: list[Group]) -> dict[str, int]:
    singles = takewhile(lambda group: group.is_single, groups)
    return {group.name: position for position, group in enumerate(singles)}


class Signature:
    """`parts` names the op's attributes and regions in the language of its format."""

    def __init__(self, operands: str, results: str, parts: str) -> None:
        self.parts = parts
        self._declaration = operands
        self._result_declaration = results
        self._result_groups: list[Group] | None = None
        self._groups: list[Group] | None = None
        self._positions: dict[str, int] = {}

    @property
    def groups(self) -> list[Group]:
        if self._groups is None:
            self._groups = [Group(declaration) for declaration in self._declaration.split()]
        return self._groups

    @property
    def result_groups(self) -> list[Group]:
        if self._result_groups is None:
            self._result_groups = [Group(declaration) for declaration in self._result_declaration.split()]
        return self._result_groups

    @property
    def needs_segments(self) -> bool:
        return self._declaration.count("*") + self._declaration.count("?") > 1

    def print(self, printer: Printer, op: Op) -> None:
        raise NotImplementedError

    def position(self, name: str) -> int:
        """Where the single operand of that name stands. No list of operands may come before it."""
        if not self._positions:
            self._positions = _leading_positions(self.groups)
        return self._positions[name]

    def group_sizes(self, op: Op) -> tuple[int, ...]:
        if self.needs_segments:
            return op.attrs.integers(SEGMENTS)
        rest = len(op.operands) - len(op.payload.body.captures) - len(self.groups) + 1
        return tuple([1 if group.is_single else rest for group in self.groups])

    def group(self, op: Op, name: str) -> list[Value]:
        start = 0
        for group, size in zip(self.groups, self.group_sizes(op), strict=False):
            if group.name == name:
                return op.operands[start : start + size]
            start += size
        raise KeyError(f"{op.kind.name} has no operands called {name}")

    def flatten(self, groups: dict[str, list[Value]], entries: dict[str, Attribute]) -> list[Value]:
        """The operand list for the given groups. Adds the segment sizes to `entries` if needed."""
        ordered = [groups.get(group.name, []) for group in self.groups]
        if self.needs_segments:
            entries[SEGMENTS] = tuple([len(values) for values in ordered])
        return [value for values in ordered for value in values]
