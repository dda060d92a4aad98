"""IREE's check dialect: the assertions of its end-to-end tests."""

from typing import Final

from dispatchlens.ir.attributes import Number
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import OpKind, define
from dispatchlens.syntax.format import Format

_DEFAULT_TOLERANCES: Final = {"atol": 1e-4, "rtol": 0.0}
_TOLERANCES: Final = "[[ , atol float(atol) [[ , rtol float(rtol) ]] ]]"
_ON_SCALAR: Final = Format("operand", "", "( $operand ) attrs() : type(operand)")


def _on_tensor(name: str, summary: str, operands: str, others: str) -> OpKind:
    first = operands.split()[0]
    text = f"[[ < $device > ]] ( ${first} {others} ) attrs() : type({first})"
    return define(f"check.{name}", summary, Format(f"device?:!hal.device {operands}", "", text))


def tolerance(op: Op, name: str) -> float:
    """The `atol` or `rtol` of an approximate comparison."""
    written = op.attrs.get(name)
    return float(written.value) if isinstance(written, Number) else _DEFAULT_TOLERANCES[name]


EXPECT_TRUE: Final = define("check.expect_true", "Expects an integer other than zero.", _ON_SCALAR)
EXPECT_FALSE: Final = define("check.expect_false", "Expects zero.", _ON_SCALAR)
EXPECT_ALL_TRUE: Final = _on_tensor("expect_all_true", "Expects no element to be zero.", "operand", "")
EXPECT_EQ: Final = _on_tensor("expect_eq", "Expects two tensors to be equal.", "lhs rhs:=lhs", ", $rhs")
EXPECT_EQ_CONST: Final = _on_tensor(
    "expect_eq_const", "Expects a tensor to equal a constant.", "lhs", ", attr(value)"
)
EXPECT_ALMOST_EQ: Final = _on_tensor(
    "expect_almost_eq", "Expects two tensors to be close.", "lhs rhs:=lhs", f", $rhs {_TOLERANCES}"
)
EXPECT_ALMOST_EQ_CONST: Final = _on_tensor(
    "expect_almost_eq_const",
    "Expects a tensor to be close to a constant.",
    "lhs",
    f", attr(value) {_TOLERANCES}",
)
