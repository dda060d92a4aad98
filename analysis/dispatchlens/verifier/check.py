"""Rules for the check dialect."""

from collections.abc import Callable

from dispatchlens.dialects import check
from dispatchlens.dialects.util import type_of
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import Type
from dispatchlens.verifier.rules import Constraint, constrain, is_signless, require, rule


def _tensor_of(description: str, accepts: Callable[[Type], bool]) -> Constraint:
    return Constraint(
        f"a buffer view or a tensor{description}",
        lambda type: accepts(type.element) if type.is_tensor else type.text == "!hal.buffer_view",
    )


constrain([check.EXPECT_TRUE, check.EXPECT_FALSE], Constraint("a signless integer", is_signless))
constrain([check.EXPECT_ALL_TRUE], _tensor_of(" of signless integers", is_signless), "operand")
constrain([check.EXPECT_EQ, check.EXPECT_EQ_CONST], _tensor_of("", lambda type: True), "lhs")
constrain(
    [check.EXPECT_ALMOST_EQ, check.EXPECT_ALMOST_EQ_CONST],
    _tensor_of(" of floats", lambda type: type.is_float),
    "lhs",
)


@rule(check.EXPECT_EQ_CONST, check.EXPECT_ALMOST_EQ_CONST)
def _constant(op: Op) -> None:
    type = op.operands[-1].type
    require(type_of(op.attrs.get("value")) is type, f"the constant must have type {type.text}", "dense")
