"""How an op is written. Most ops use a `format.Format`; the rest supply two functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from dispatchlens.ir.attributes import Attribute, plain
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.printer import Printer
from dispatchlens.ir.types import DYNAMIC

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import OpParser

SEGMENTS: Final = "operandSegmentSizes"
"""The attribute with each operand group's length, on ops with several groups of varying length."""

_MLIR_DYNAMIC: Final = -(2**63)


def plain_sizes(attribute: Attribute) -> Attribute:
    """As `plain`, with MLIR's mark for a dynamic size turned into ours."""
    found = plain(attribute)
    if isinstance(found, tuple):
        return tuple([plain_sizes(item) for item in found])
    return DYNAMIC if found == _MLIR_DYNAMIC else found


def holds_integers(value: Attribute, depth: int) -> bool:
    """Whether `value` is integers in this many levels of lists."""
    if not depth:
        return isinstance(value, int)
    return isinstance(value, tuple) and all(holds_integers(item, depth - 1) for item in value)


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


class Syntax:
    """`parts` names the op's attributes and regions in the language of `format.Format`."""

    def __init__(self, operands: str, results: str, parts: str) -> None:
        self.parts = parts
        self._declaration = operands
        self._result_declaration = results
        self._result_groups: list[Group] | None = None
        self._groups: list[Group] | None = None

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

    def parse(self, parser: OpParser) -> None:
        raise NotImplementedError

    def print(self, printer: Printer, op: Op) -> None:
        raise NotImplementedError

    def parse_generic(self, parser: OpParser) -> None:
        parser.generic_form()
        self.normalize(parser.attrs)

    def normalize(self, entries: dict[str, Attribute]) -> None:
        """Give attributes read from the generic form the values that `parse` would."""
        if SEGMENTS in entries:
            entries[SEGMENTS] = plain(entries[SEGMENTS]) if self.needs_segments else None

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


class Custom(Syntax):
    """A syntax written as code. `plain_attributes` are those that it reads as bare integers."""

    def __init__(
        self,
        parse: Callable[[OpParser], None],
        print: Callable[[Printer, Op], None],
        operands: str = "",
        plain_attributes: str = "",
        results: str = "results*",
        parts: str = "",
    ) -> None:
        super().__init__(operands, results, parts)
        self._parse = parse
        self._print = print
        self._plain_attributes = plain_attributes

    def parse(self, parser: OpParser) -> None:
        self._parse(parser)

    def print(self, printer: Printer, op: Op) -> None:
        self._print(printer, op)

    def normalize(self, entries: dict[str, Attribute]) -> None:
        super().normalize(entries)
        for name in self._plain_attributes.split():
            entries[name] = plain_sizes(entries.get(name))
