"""The arith dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from dispatchlens.dialects.common import FASTMATH
from dispatchlens.dialects.util import CONSTANT_SYNTAX
from dispatchlens.ir.attributes import Attribute, Elements, Number
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import COMMUTATIVE, CONSTANT_LIKE, ELEMENTWISE, PURE, OpKind, define
from dispatchlens.ir.printer import Printer
from dispatchlens.ir.types import I1
from dispatchlens.syntax.format import Format
from dispatchlens.syntax.op_syntax import Custom, Syntax

if TYPE_CHECKING:
    from dispatchlens.syntax.op_parser import OpParser

_OVERFLOW: Final = "options(overflowFlags,#arith.overflow)"
_ROUNDING: Final = "[[ choice(roundingmode,to_nearest_even,downward,upward,toward_zero,to_nearest_away) ]]"
_EXACT: Final = "flag(isExact,exact)"
_NON_NEGATIVE: Final = "flag(nonNeg,nneg)"


def same_type(operands: str, options: str = "") -> Format:
    """The syntax of an op whose operands and result all have one type."""
    names = operands.split()
    declared = " ".join([f"{name}:=result" for name in names])
    return Format(
        declared, "result", f"{' , '.join(['$' + name for name in names])} {options} attrs() : type(result)"
    )


def elementwise(name: str, summary: str, syntax: Syntax, traits: int = 0) -> OpKind:
    return define(name, summary, syntax, PURE | ELEMENTWISE | traits)


def _cast(options: str = "") -> Format:
    return Format("in", "out", f"$in {options} attrs() : type(in) to type(out)")


def _comparison(predicates: str, options: str = "") -> Format:
    text = f"choice(predicate,{predicates}) , $lhs , $rhs {options} attrs() : type(lhs)"
    return Format("lhs rhs:=lhs", "result:mask(lhs)", text)


_FLOAT: Final = same_type("lhs rhs", f"{_ROUNDING} {FASTMATH}")
_INTEGER: Final = same_type("lhs rhs")
_WRAPPING: Final = same_type("lhs rhs", _OVERFLOW)
_DIVIDING: Final = same_type("lhs rhs", _EXACT)
_TWO_HALVES: Final = Format("lhs rhs:=lhs", "low:=lhs high:=lhs", "$lhs , $rhs attrs() : type(lhs)")
_WITH_CARRY: Final = Format("lhs:=sum rhs:=sum", "sum carry", "$lhs , $rhs attrs() : type(sum) , type(carry)")
_SCALING: Final = Format(
    "in scale", "out", f"$in , $scale {_ROUNDING} {FASTMATH} attrs() : type(in) , type(scale) to type(out)"
)

CONSTANT: Final = define("arith.constant", "A constant.", CONSTANT_SYNTAX, PURE | CONSTANT_LIKE)

ADDF: Final = elementwise("arith.addf", "Adds floats.", _FLOAT, COMMUTATIVE)
SUBF: Final = elementwise("arith.subf", "Subtracts floats.", _FLOAT)
MULF: Final = elementwise("arith.mulf", "Multiplies floats.", _FLOAT, COMMUTATIVE)
DIVF: Final = elementwise("arith.divf", "Divides floats.", _FLOAT)
REMF: Final = elementwise("arith.remf", "The remainder, with the dividend's sign.", _FLOAT)
NEGF: Final = elementwise("arith.negf", "Negates a float.", same_type("operand", FASTMATH))
MAXIMUMF: Final = elementwise("arith.maximumf", "The larger float; NaN if either is.", _FLOAT, COMMUTATIVE)
MINIMUMF: Final = elementwise("arith.minimumf", "The smaller float; NaN if either is.", _FLOAT, COMMUTATIVE)
MAXNUMF: Final = elementwise("arith.maxnumf", "The larger float, ignoring a NaN.", _FLOAT, COMMUTATIVE)
MINNUMF: Final = elementwise("arith.minnumf", "The smaller float, ignoring a NaN.", _FLOAT, COMMUTATIVE)
MAXIMUMNUMF: Final = elementwise("arith.maximumnumf", "As maxnumf, with -0 below +0.", _FLOAT, COMMUTATIVE)
MINIMUMNUMF: Final = elementwise("arith.minimumnumf", "As minnumf, with -0 below +0.", _FLOAT, COMMUTATIVE)
FLUSH_DENORMALS: Final = elementwise(
    "arith.flush_denormals", "Turns a denormal to zero.", same_type("operand")
)

ADDI: Final = elementwise("arith.addi", "Adds integers, wrapping.", _WRAPPING, COMMUTATIVE)
SUBI: Final = elementwise("arith.subi", "Subtracts integers, wrapping.", _WRAPPING)
MULI: Final = elementwise("arith.muli", "Multiplies integers, wrapping.", _WRAPPING, COMMUTATIVE)
DIVSI: Final = elementwise("arith.divsi", "Signed division, rounding toward zero.", _DIVIDING)
DIVUI: Final = elementwise("arith.divui", "Unsigned division.", _DIVIDING)
CEILDIVSI: Final = elementwise("arith.ceildivsi", "Signed division, rounding up.", _INTEGER)
CEILDIVUI: Final = elementwise("arith.ceildivui", "Unsigned division, rounding up.", _INTEGER)
FLOORDIVSI: Final = elementwise("arith.floordivsi", "Signed division, rounding down.", _INTEGER)
REMSI: Final = elementwise("arith.remsi", "The signed remainder, with the dividend's sign.", _INTEGER)
REMUI: Final = elementwise("arith.remui", "The unsigned remainder.", _INTEGER)
MAXSI: Final = elementwise("arith.maxsi", "The larger signed integer.", _INTEGER, COMMUTATIVE)
MAXUI: Final = elementwise("arith.maxui", "The larger unsigned integer.", _INTEGER, COMMUTATIVE)
MINSI: Final = elementwise("arith.minsi", "The smaller signed integer.", _INTEGER, COMMUTATIVE)
MINUI: Final = elementwise("arith.minui", "The smaller unsigned integer.", _INTEGER, COMMUTATIVE)
ANDI: Final = elementwise("arith.andi", "Bitwise and.", _INTEGER, COMMUTATIVE)
ORI: Final = elementwise("arith.ori", "Bitwise or.", _INTEGER, COMMUTATIVE)
XORI: Final = elementwise("arith.xori", "Bitwise exclusive or.", _INTEGER, COMMUTATIVE)
SHLI: Final = elementwise("arith.shli", "Shifts left.", _WRAPPING)
SHRSI: Final = elementwise("arith.shrsi", "Shifts right, copying the sign.", _DIVIDING)
SHRUI: Final = elementwise("arith.shrui", "Shifts right, filling with zeros.", _DIVIDING)
ADDUI_EXTENDED: Final = elementwise("arith.addui_extended", "A sum and its carry.", _WITH_CARRY, COMMUTATIVE)
SUBUI_EXTENDED: Final = elementwise("arith.subui_extended", "A difference and its borrow.", _WITH_CARRY)
MULSI_EXTENDED: Final = elementwise(
    "arith.mulsi_extended", "The low and high halves of a signed product.", _TWO_HALVES, COMMUTATIVE
)
MULUI_EXTENDED: Final = elementwise(
    "arith.mului_extended", "The low and high halves of an unsigned product.", _TWO_HALVES, COMMUTATIVE
)

EXTF: Final = elementwise("arith.extf", "Widens a float.", _cast(FASTMATH))
TRUNCF: Final = elementwise("arith.truncf", "Narrows a float.", _cast(f"{_ROUNDING} {FASTMATH}"))
CONVERTF: Final = elementwise(
    "arith.convertf", "Converts between floats of one width.", _cast(f"{_ROUNDING} {FASTMATH}")
)
EXTSI: Final = elementwise("arith.extsi", "Widens an integer, copying the sign.", _cast())
EXTUI: Final = elementwise("arith.extui", "Widens an integer, filling with zeros.", _cast(_NON_NEGATIVE))
TRUNCI: Final = elementwise("arith.trunci", "Keeps an integer's low bits.", _cast(_OVERFLOW))
SITOFP: Final = elementwise("arith.sitofp", "Converts a signed integer to a float.", _cast())
UITOFP: Final = elementwise("arith.uitofp", "Converts an unsigned integer to a float.", _cast(_NON_NEGATIVE))
FPTOSI: Final = elementwise("arith.fptosi", "Converts a float to a signed integer, toward zero.", _cast())
FPTOUI: Final = elementwise("arith.fptoui", "Converts a float to an unsigned integer, toward zero.", _cast())
INDEX_CAST: Final = elementwise("arith.index_cast", "Converts between index and a signed integer.", _cast())
INDEX_CASTUI: Final = elementwise(
    "arith.index_castui", "Converts between index and an unsigned integer.", _cast(_NON_NEGATIVE)
)
BITCAST: Final = elementwise("arith.bitcast", "Reads the same bits as another type.", _cast())
SCALING_EXTF: Final = elementwise("arith.scaling_extf", "Widens a float and multiplies by a scale.", _SCALING)
SCALING_TRUNCF: Final = elementwise("arith.scaling_truncf", "Divides by a scale and narrows.", _SCALING)

CMPI: Final = elementwise(
    "arith.cmpi", "Compares integers.", _comparison("eq,ne,slt,sle,sgt,sge,ult,ule,ugt,uge")
)
CMPF: Final = elementwise(
    "arith.cmpf",
    "Compares floats. With a NaN, `o` predicates give false and `u` predicates true.",
    _comparison("false,oeq,ogt,oge,olt,ole,one,ord,ueq,ugt,uge,ult,ule,une,uno,true", FASTMATH),
)


def _parse_select(parser: OpParser) -> None:
    names = parser.names()
    parser.attribute_dictionary()
    parser.expect(":")
    types = parser.types()
    parser.add_operands(names, [*([I1] if len(types) == 1 else []), *types, types[-1]])
    parser.results = [types[-1]]


def _print_select(printer: Printer, op: Op) -> None:
    printer.write(printer.names(op.operands))
    printer.dictionary(op.attrs.entries)
    printer.write(f": {printer.types(op.operands[op.operands[0].type is I1 : 2])}")


SELECT: Final = elementwise(
    "arith.select",
    "Picks one of two values.",
    Custom(_parse_select, _print_select, "condition true:=result false:=result", results="result"),
)


def constant_of(value: Value) -> Attribute:
    """The attribute that `value` is a constant of, or None."""
    return value.op.attrs.entries["value"] if value.op.kind is CONSTANT else None


def uniform_number(value: Value) -> Number | None:
    """The number that `value` is, or that each of its elements is."""
    found = constant_of(value)
    return found if isinstance(found, Number) else found.splat if isinstance(found, Elements) else None


def constant_integer(value: Value) -> int | None:
    found = constant_of(value)
    return found.value if isinstance(found, Number) and isinstance(found.value, int) else None
