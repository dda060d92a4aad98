"""Rules for the cf dialect. What a branch passes is checked with its successors, in `blocks`."""

from dispatchlens.dialects import cf
from dispatchlens.ir.core import Op
from dispatchlens.verifier.rules import require_count, rule


@rule(cf.BR, cf.COND_BR, cf.SWITCH, cf.ASSERT)
def _successor_count(op: Op) -> None:
    require_count(len(op.successors), len(cf.passed_counts(op)), "successor(s)")


@rule(cf.SWITCH)
def _switch(op: Op) -> None:
    require_count(len(op.attrs.integers("case_values")), len(op.successors) - 1, "case value(s)")
    require_count(len(op.group("case_operands")), sum(cf.passed_counts(op)[1:]), "value(s) for the cases")


@rule(cf.COND_BR)
def _weights(op: Op) -> None:
    if "branch_weights" in op.attrs:
        require_count(len(op.attrs.integers("branch_weights")), 2, "weights", "weights")
