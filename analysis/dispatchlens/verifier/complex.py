"""Rules for the complex dialect."""

from typing import Final

from dispatchlens.dialects import complex
from dispatchlens.ir.attributes import Number
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import kinds_of
from dispatchlens.ir.types import ComplexType
from dispatchlens.verifier.rules import Constraint, kinds_named, require, require_kind, rule

_COMPLEX: Final = Constraint(
    "a complex type of floats", lambda type: isinstance(type, ComplexType) and type.part.is_float
)


@rule(*[kind for kind in kinds_of("complex") if kind.name != "complex.bitcast"])
def _works_on_complex_floats(op: Op) -> None:
    if op.kind is not complex.CONSTANT:
        require_kind(op, op.results if op.kind is complex.CREATE else op.operands[:1], _COMPLEX)


@rule(*kinds_named("complex", "bitcast"))
def _bitcast(op: Op) -> None:
    require(op.operands[0].type.width == op.result.type.width, "both types must have the same width")


@rule(complex.CONSTANT)
def _constant(op: Op) -> None:
    parts, type = op.attrs.get("value"), op.result.type
    found = [part.type for part in parts if isinstance(part, Number)] if isinstance(parts, tuple) else []
    require(
        isinstance(type, ComplexType) and found == [type.part] * 2,
        f"expected the two parts of a {type.text}",
        "[",
    )
