"""Rules for the arith dialect."""

from collections.abc import Callable
from typing import Final

from dispatchlens.dialects import arith
from dispatchlens.dialects.util import type_of
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import I1, Type
from dispatchlens.verifier.rules import (
    Constraint,
    add_rule,
    constrain,
    invalid,
    invalid_value,
    is_memref,
    is_signless,
    kinds_named,
    require,
    require_element,
    require_kind,
    require_shape,
    require_type,
    rule,
)

FLOATS: Final = Constraint("floats", lambda type: type.element.is_float and not is_memref(type))
INTEGERS: Final = Constraint(
    "signless integers or indices",
    lambda type: (is_signless(type.element) or type.element.is_index) and not is_memref(type),
)
_FIXED_WIDTH: Final = Constraint(
    "signless integers", lambda type: is_signless(type.element) and not is_memref(type)
)
_CASTABLE_INDEX: Final = Constraint(
    "signless integers or indices", lambda type: is_signless(type.element) or type.element.is_index
)
_BITS: Final = Constraint(
    "signless integers or floats", lambda type: is_signless(type.element) or type.element.is_float
)

_ON_FLOATS: Final = (
    "addf subf mulf divf remf negf maximumf minimumf maxnumf minnumf maximumnumf minimumnumf flush_denormals"
)
_ON_INTEGERS: Final = (
    "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui maxsi maxui minsi minui"
    " andi ori xori shli shrsi shrui mulsi_extended mului_extended"
)

constrain(kinds_named("arith", _ON_FLOATS), FLOATS)
constrain(kinds_named("arith", _ON_INTEGERS), INTEGERS)
constrain([arith.ADDUI_EXTENDED, arith.SUBUI_EXTENDED], INTEGERS)
constrain([arith.SCALING_EXTF, arith.SCALING_TRUNCF], FLOATS)
constrain([arith.CMPF], FLOATS, "lhs")
constrain([arith.CMPI], INTEGERS, "lhs")

_Relation = tuple[str, Callable[[Type, Type], bool]]
_ANY: Final[_Relation] = ("", lambda source, result: True)
_WIDER: Final[_Relation] = ("be wider than its operand", lambda source, result: result.width > source.width)
_NARROWER: Final[_Relation] = (
    "be narrower than its operand",
    lambda source, result: result.width < source.width,
)
_AS_WIDE: Final[_Relation] = (
    "be as wide as its operand",
    lambda source, result: result.width == source.width,
)
_ONE_INDEX: Final[_Relation] = (
    "be index if its operand is not, and the reverse",
    lambda source, result: result.is_index != source.is_index,
)


def _cast(names: str, source: Constraint, result: Constraint, relation: _Relation) -> None:
    def check(op: Op) -> None:
        operand = op.operands[0].type
        require_kind(op, op.operands, source)
        require_kind(op, op.results, result)
        if operand.is_shaped != op.result.type.is_shaped or operand.is_tensor != op.result.type.is_tensor:
            raise invalid_value(op, op.result, "a cast changes only the element type")
        require_shape(op, op.result, operand.shape)
        if not relation[1](operand.element, op.result.type.element):
            raise invalid_value(op, op.result, f"the result of `{op.kind.name}` must {relation[0]}")

    add_rule(kinds_named("arith", names), check)


_cast("extf", FLOATS, FLOATS, _WIDER)
_cast("truncf", FLOATS, FLOATS, _NARROWER)
_cast("convertf", FLOATS, FLOATS, _AS_WIDE)
_cast("extsi extui", _FIXED_WIDTH, _FIXED_WIDTH, _WIDER)
_cast("trunci", _FIXED_WIDTH, _FIXED_WIDTH, _NARROWER)
_cast("sitofp uitofp", _FIXED_WIDTH, FLOATS, _ANY)
_cast("fptosi fptoui", FLOATS, _FIXED_WIDTH, _ANY)
_cast("index_cast index_castui", _CASTABLE_INDEX, _CASTABLE_INDEX, _ONE_INDEX)
_cast("bitcast", _BITS, _BITS, _AS_WIDE)


@rule(arith.CONSTANT)
def _constant(op: Op) -> None:
    type = type_of(op.attrs.get("value"))
    if type is None:
        raise invalid("a constant needs a value with a type")
    require_type(op, op.result, type)
    require(
        not type.element.is_integer or is_signless(type.element),
        "an integer constant must be signless",
        type.text,
    )


@rule(arith.SELECT)
def _select(op: Op) -> None:
    condition = op.operands[0].type
    if condition is not I1 and (condition.element is not I1 or condition.shape != op.result.type.shape):
        raise invalid(f"the condition must be i1, or i1 in the result's shape, not {condition.text}", 0)


@rule(arith.ADDUI_EXTENDED, arith.SUBUI_EXTENDED)
def _carry(op: Op) -> None:
    require_element(op, op.results[1], I1)
    require_shape(op, op.results[1], op.result.type.shape)
