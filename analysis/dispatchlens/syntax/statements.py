"""Remembering what a statement reads as, so that few are ever parsed.

A statement that read cleanly leaves a template. Any statement that differs only in its value names
reads as the same op, provided that its operands have the same types.
"""

import re
from typing import Final

from dispatchlens.ir.core import Op, Value
from dispatchlens.syntax.cursor import STRING
from dispatchlens.syntax.scope import Scope

LONGEST_CACHED: Final = 1 << 16

_NAME: Final = re.compile(r"(%[\w$.\-]+|#loc\d*(?=\)))", re.ASCII)

Skeleton = tuple[str, tuple[int, ...]]


class Template:
    """An op without its values. Names are positions among the statement's distinct names."""

    __slots__ = (
        "kind",
        "attrs",
        "payload",
        "operand_types",
        "result_types",
        "operands",
        "result_counts",
        "locals",
    )

    def __init__(
        self, op: Op, operands: list[tuple[int, str]], result_counts: list[int], locals: list[int]
    ) -> None:
        self.kind = op.kind
        self.attrs = op.attrs
        self.payload = op.payload
        self.operand_types = [operand.type for operand in op.operands]
        self.result_types = op.result_types
        self.operands = operands  # A name, and a suffix such as `#1`.
        self.result_counts = result_counts
        self.locals = locals


def result_name(name: str, position: int) -> str:
    return f"{name}#{position}" if position else name


class Statement:
    """A template with one statement's names filled in."""

    __slots__ = ("template", "operands", "results", "new_names")

    def __init__(self, template: Template, names: list[str]) -> None:
        self.template = template
        self.operands = [names[position] + suffix for position, suffix in template.operands]
        self.results = [
            result_name(names[group], position)
            for group, count in enumerate(template.result_counts)
            for position in range(count)
        ]
        self.new_names = self.results + [names[position] for position in template.locals]

    def instantiate(self, scope: Scope) -> Op | None:
        """Make the op and define its results. None means that something is amiss: parse it."""
        template, values = self.template, scope.values
        operands: list[Value] = []
        for name in self.operands:
            value = values.get(name)
            if value is None or value.type is not template.operand_types[len(operands)]:
                return None
            operands.append(value)
        for name in self.new_names:
            if name in values or name in scope.forward:
                return None
        op = Op(template.kind, operands, template.result_types, template.attrs, template.payload)
        for position, name in enumerate(self.results):
            values[name] = op.results[position]
            scope.frame.defined.append(name)
        return op


def _split(text: str) -> tuple[Skeleton, list[str]]:
    parts = _NAME.split(text)
    numbers: dict[str, int] = {}
    pattern = [numbers.setdefault(name, len(numbers)) for name in parts[1::2]]
    return ("%_".join(parts[::2]), tuple(pattern)), list(numbers)


class StatementCache:
    def __init__(self) -> None:
        self._by_text: dict[str, Statement] = {}
        self._templates: dict[Skeleton, Template] = {}

    def __len__(self) -> int:
        return len(self._by_text) + len(self._templates)

    def find(self, text: str) -> Statement | None:
        statement = self._by_text.get(text)
        if statement is None:
            skeleton, names = _split(text)
            template = self._templates.get(skeleton)
            if template is not None:
                statement = self._by_text[text] = Statement(template, names)
        return statement

    def remember(self, text: str, op: Op, result_counts: list[int], values: dict[str, Value]) -> None:
        """Keep a template for `op`, which `text` has just been read as."""
        if '"' in text and any("%" in string or "#loc" in string for string in STRING.findall(text)):
            return
        skeleton, names = _split(text)
        spellings: dict[Value, tuple[int, str]] = {}
        for position, name in enumerate(names):
            number = 0
            while result_name(name, number) in values:
                spellings[values[result_name(name, number)]] = (position, result_name("", number))
                number += 1
        if any(operand not in spellings for operand in op.operands):
            return
        operands = [spellings[operand] for operand in op.operands]
        locals = [position for position, name in enumerate(names) if name not in values]
        template = self._templates[skeleton] = Template(op, operands, result_counts, locals)
        self._by_text[text] = Statement(template, names)
