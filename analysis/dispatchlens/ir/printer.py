"""Printing IR as text that MLIR's own parser accepts."""

from collections.abc import Iterable, Sequence
from typing import Final

from dispatchlens.ir.attributes import Attribute, Number, dictionary_text, string_text
from dispatchlens.ir.core import NO_BODY, Block, Op, Region, Value
from dispatchlens.ir.kind import FUNCTION, SYMBOL_TABLE
from dispatchlens.ir.types import I64, function_type

VERBATIM: Final = "$verbatim"
"""The attribute with an opaque op's own text: strings, operand positions, and None for each region."""
PROPERTIES: Final = "$properties"
"""The names of those attributes that an opaque op's generic form has in `<{ }>`."""


def _as_property(value: Attribute) -> Attribute:
    """An i64 property is written without its type."""
    return value.value if isinstance(value, Number) and value.type is I64 else value


class Printer:
    """Op syntaxes print through this. `write` puts a space before each piece; `glue` does not."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._indent = ""
        self._names: dict[Value, str] = {}
        self._labels: dict[Block, str] = {}
        self._next_number = 0

    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, text: str) -> None:
        if text:
            self._pieces.append(text if self._pieces[-1][-1] in "([<{" else " " + text)

    def glue(self, text: str) -> None:
        if text:
            self._pieces.append(text)

    def name(self, value: Value) -> str:
        if value not in self._names:
            self._names[value] = f"%{self._next_number}"
            self._next_number += 1
        return self._names[value]

    def names(self, values: Iterable[Value]) -> str:
        return ", ".join([self.name(value) for value in values])

    def types(self, values: Iterable[Value]) -> str:
        return ", ".join([value.type.text for value in values])

    def typed(self, values: Sequence[Value]) -> str:
        """`%a, %b : f32, f32`, or nothing for no values."""
        return f"{self.names(values)} : {self.types(values)}" if values else ""

    def arguments(self, values: Iterable[Value]) -> str:
        """`%a: f32, %b: f32`."""
        return ", ".join([f"{self.name(value)}: {value.type.text}" for value in values])

    def label(self, block: Block) -> str:
        return self._labels.setdefault(block, f"^bb{len(self._labels)}")

    def dictionary(self, entries: dict[str, Attribute], skip: Iterable[str] = (), keyword: str = "") -> None:
        """Write the attributes that the op's own syntax does not cover, if there are any."""
        covered = {*skip, "operandSegmentSizes"}
        rest = {name: value for name, value in entries.items() if name not in covered}
        if rest:
            self.write(keyword)
            self.write(dictionary_text(rest))

    def properties(self, entries: dict[str, Attribute], names: Sequence[str]) -> None:
        """Write those of the named attributes that are present, as `<name = value>`."""
        items = [
            dictionary_text({name: _as_property(entries[name])})[1:-1] for name in names if name in entries
        ]
        self.write(f"<{', '.join(items)}>" if items else "")

    def region(self, region: Region, entry_label: bool = True) -> None:
        """Pass `entry_label=False` if the op's own syntax has named the entry arguments."""
        self.write("{")
        outer = self._indent
        for position, block in enumerate(region.blocks):
            if position or (entry_label and block.args):
                arguments = f"({self.arguments(block.args)})" if block.args else ""
                self.glue(f"\n{outer}{self.label(block)}{arguments}:")
            self._indent = outer + "  "
            for op in block.ops():
                self.glue("\n" + self._indent)
                self.op(op)
        self._indent = outer
        self.glue(f"\n{outer}}}")

    def body(self, op: Op) -> None:
        """Write the op's frozen region."""
        body, names = op.payload.body, self._names
        self._names = {
            inner: self.name(outer) for inner, outer in zip(body.captures, op.captures, strict=True)
        }
        self.region(body.region)
        self._names = names

    def op(self, op: Op) -> None:
        if op.results:
            self.glue(f"{self.names(op.results)} = ")
        next_number = self._next_number
        if op.kind.has(FUNCTION | SYMBOL_TABLE):
            self._next_number = 0
        if VERBATIM in op.attrs:
            self._verbatim(op)
        elif op.kind.syntax is None:
            self._generic(op)
        else:
            self.glue(op.kind.name)
            op.kind.syntax.print(self, op)
        if op.kind.has(FUNCTION | SYMBOL_TABLE):
            self._next_number = next_number

    def _verbatim(self, op: Op) -> None:
        pieces = op.attrs.get(VERBATIM)
        assert isinstance(pieces, tuple)
        values = [*op.operands, *(op.entry.args if op.regions and op.regions[0].blocks else [])]
        regions = iter(op.regions)
        self.glue(op.kind.name)
        for piece in pieces:
            if piece is None:
                region = next(regions)
                self.region(
                    region, not any(isinstance(each, int) and each >= len(op.operands) for each in pieces)
                )
            else:
                self.glue(piece if isinstance(piece, str) else self.name(values[piece]))

    def _generic(self, op: Op) -> None:
        operands = op.operands[: len(op.operands) - len(op.captures)]
        self.glue(f"{string_text(op.kind.name)}({self.names(operands)})")
        if op.successors:
            self.glue(f"[{', '.join([self.label(block) for block in op.successors])}]")
        entries, listed = op.attrs.entries, op.attrs.get(PROPERTIES)
        names: tuple[str, ...] = listed if isinstance(listed, tuple) else ()
        self.write(f"<{dictionary_text({name: entries[name] for name in names})}>" if names else "")
        if op.regions or op.payload.body is not NO_BODY:
            self.write("(")
            for position, region in enumerate(op.regions):
                self.glue("," if position else "")
                self.region(region)
            if op.payload.body is not NO_BODY:
                self.body(op)
            self.glue(")")
        others = {name: value for name, value in entries.items() if name != PROPERTIES and name not in names}
        self.write(dictionary_text(others) if others else "")
        signature = function_type(tuple([operand.type for operand in operands]), tuple(op.result_types))
        self.write(f": {signature.text}")


def print_op(op: Op) -> str:
    printer = Printer()
    printer.op(op)
    return printer.text() + "\n"
