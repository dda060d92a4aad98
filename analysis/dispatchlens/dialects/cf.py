"""The cf dialect: branches between blocks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import TERMINATOR, define
from dispatchlens.ir.printer import Printer
from dispatchlens.ir.types import I1
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import SEGMENTS, Custom

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import OpParser


def successor_operands(branch: Op) -> list[list[Value]]:
    """What a branch passes to each of its successors."""
    taken = len(branch.operands) - sum([len(block.args) for block in branch.successors])
    passed = []
    for block in branch.successors:
        passed.append(branch.operands[taken : taken + len(block.args)])
        taken += len(block.args)
    return passed


def _parse_branch(parser: OpParser) -> None:
    parser.successor()
    parser.attribute_dictionary()


def _parse_conditional(parser: OpParser) -> None:
    parser.add_operand(parser.name(), I1)
    parser.expect(",")
    taken = parser.successor()
    parser.expect(",")
    parser.attrs[SEGMENTS] = (1, taken, parser.successor())
    parser.attribute_dictionary()


def _print_branch(printer: Printer, op: Op) -> None:
    targets = [
        printer.label(block) + (f"({printer.typed(passed)})" if passed else "")
        for block, passed in zip(op.successors, successor_operands(op), strict=True)
    ]
    printer.write(", ".join([printer.name(op.operands[0]), *targets] if op.kind is COND_BR else targets))
    printer.dictionary(op.attrs.entries)


BR: Final = define(
    "cf.br", "Jumps to a block.", Custom(_parse_branch, _print_branch, "operands*"), TERMINATOR
)
COND_BR: Final = define(
    "cf.cond_br",
    "Jumps to one of two blocks.",
    Custom(_parse_conditional, _print_branch, "condition true_operands* false_operands*"),
    TERMINATOR,
)
ASSERT: Final = define(
    "cf.assert",
    "Stops the program if a condition is false.",
    Format("arg:i1", "", "$arg , string(msg) attrs()"),
)
