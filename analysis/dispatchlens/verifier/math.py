"""Rules for the math dialect."""

from typing import Final

from dispatchlens.dialects import math
from dispatchlens.ir.kind import kinds_of
from dispatchlens.verifier.arith import FLOATS, INTEGERS
from dispatchlens.verifier.rules import constrain, kinds_named

_ON_INTEGERS: Final = kinds_named("math", "absi ctlz ctpop cttz ipowi")
_TESTS: Final = kinds_named("math", "isfinite isinf isnan isnormal")
_SPECIAL: Final = [*_ON_INTEGERS, *_TESTS, math.FPOWI]

constrain(_ON_INTEGERS, INTEGERS)
constrain(_TESTS, FLOATS, "operand")
constrain([math.FPOWI], FLOATS, "lhs")
constrain([math.FPOWI], INTEGERS, "rhs")
constrain([kind for kind in kinds_of("math") if kind not in _SPECIAL], FLOATS)
