"""Rules for the affine dialect's index arithmetic."""

from dispatchlens.dialects import affine
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import DYNAMIC
from dispatchlens.verifier.rules import require, require_count, rule


@rule(affine.APPLY, affine.MIN, affine.MAX)
def _application(op: Op) -> None:
    applied = op.attrs.map("map")
    require_count(len(op.operands), applied.dim_count + applied.symbol_count, "operand(s) for the map")
    require(applied.results, "the map needs a result")
    require(op.kind is not affine.APPLY or len(applied.results) == 1, "the map must have one result")


@rule(affine.DELINEARIZE_INDEX, affine.LINEARIZE_INDEX)
def _basis(op: Op) -> None:
    basis = op.attrs.integers("static_basis")
    count = len(op.results if op.kind is affine.DELINEARIZE_INDEX else op.group("indices"))
    require(count - len(basis) in (0, 1), "the basis needs a size for each index, or for each but the first")
    if op.kind is affine.DELINEARIZE_INDEX:
        require(all(size > 0 or size == DYNAMIC for size in basis), "each size of the basis must be positive")
