"""The scf dialect: structured loops and conditions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.dialects.common import RETURN_SYNTAX, ensure_terminator
from dispatchlens.ir.attributes import UNIT
from dispatchlens.ir.core import Op, Region, Value
from dispatchlens.ir.kind import PURE, TERMINATOR, define
from dispatchlens.ir.printer import Printer
from dispatchlens.ir.types import I1, INDEX, function_type
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import Custom

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import Name, OpParser


def parse_assignments(parser: OpParser) -> tuple[list[Name], list[Name]]:
    """`(%carried = %initial, ...)`."""

    def assignment() -> tuple[Name, Name]:
        carried = parser.name()
        parser.expect("=")
        return carried, parser.name()

    pairs = parser.delimited("()", assignment)
    return [carried for carried, _ in pairs], [initial for _, initial in pairs]


def assignments_text(printer: Printer, carried: list[Value], initial: list[Value]) -> str:
    pairs = [
        f"{printer.name(inner)} = {printer.name(outer)}"
        for inner, outer in zip(carried, initial, strict=True)
    ]
    return f"({', '.join(pairs)})"


def _parse_for(parser: OpParser) -> None:
    parser.attrs["unsignedCmp"] = UNIT if parser.accept_word("unsigned") else None
    counter = parser.name()
    parser.expect("=")
    bounds = [parser.name()]
    for keyword in ("to", "step"):
        parser.expect_word(keyword)
        bounds.append(parser.name())
    carried: list[Name] = []
    initial: list[Name] = []
    if parser.accept_word("iter_args"):
        carried, initial = parse_assignments(parser)
        parser.expect("->")
        parser.results = parser.result_types()
    counter_type = parser.type() if parser.accept(":") else INDEX
    parser.add_operands(bounds + initial, [counter_type] * 3 + parser.results)
    body = parser.region([(counter, counter_type), *zip(carried, parser.results, strict=True)])
    ensure_terminator(body, YIELD)
    parser.attribute_dictionary()


def _print_for(printer: Printer, op: Op) -> None:
    counter, lower, upper, step = [printer.name(value) for value in [op.entry.args[0], *op.operands[:3]]]
    printer.write(f"{'unsigned ' * ('unsignedCmp' in op.attrs)}{counter} = {lower} to {upper} step {step}")
    if op.results:
        carried = assignments_text(printer, op.entry.args[1:], op.operands[3:])
        printer.write(f"iter_args{carried} -> ({printer.types(op.results)})")
    printer.write(f": {op.operands[0].type.text}")
    printer.region(op.regions[0], entry_label=False)
    printer.dictionary(op.attrs.entries, ["unsignedCmp"])


def _parse_if(parser: OpParser) -> None:
    parser.add_operand(parser.name(), I1)
    if parser.accept("->"):
        parser.results = parser.result_types()
    ensure_terminator(parser.region(), YIELD)
    if parser.accept_word("else"):
        ensure_terminator(parser.region(), YIELD)
    else:
        parser.regions.append(Region())
    parser.attribute_dictionary()


def _print_if(printer: Printer, op: Op) -> None:
    printer.write(printer.name(op.operands[0]) + (f" -> ({printer.types(op.results)})" if op.results else ""))
    printer.region(op.regions[0])
    if op.regions[1].blocks:
        printer.write("else")
        printer.region(op.regions[1])
    printer.dictionary(op.attrs.entries)


def _parse_while(parser: OpParser) -> None:
    carried, initial = parse_assignments(parser) if parser.at("(") else ([], [])
    parser.expect(":")
    signature = parser.function_type()
    parser.add_operands(initial, list(signature.inputs))
    parser.results = list(signature.results)
    parser.region(list(zip(carried, signature.inputs, strict=True)))
    parser.expect_word("do")
    parser.region()
    parser.keyword_dictionary()


def _print_while(printer: Printer, op: Op) -> None:
    signature = function_type(tuple([operand.type for operand in op.operands]), tuple(op.result_types))
    printer.write(f"{assignments_text(printer, op.entry.args, op.operands)} : {signature.text}")
    printer.region(op.regions[0], entry_label=False)
    printer.write("do")
    printer.region(op.regions[1])
    printer.dictionary(op.attrs.entries, keyword="attributes")


YIELD: Final = define("scf.yield", "Passes values out of a loop body or branch.", RETURN_SYNTAX, TERMINATOR)
CONDITION: Final = define(
    "scf.condition",
    "Decides whether a while loop goes on.",
    Format("condition:i1 args*", "", "( $condition ) attrs() [[ $args : type(args) ]]"),
    TERMINATOR,
)
FOR: Final = define(
    "scf.for", "A counted loop.", Custom(_parse_for, _print_for, "lower upper step initial*"), PURE
)
IF: Final = define("scf.if", "Runs one of two regions.", Custom(_parse_if, _print_if, "condition"), PURE)
WHILE: Final = define(
    "scf.while", "A loop with a computed condition.", Custom(_parse_while, _print_while, "initial*"), PURE
)
