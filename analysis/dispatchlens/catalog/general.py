"""MLIR's passes, and those of IREE's that belong to no one phase."""

from typing import Final

from dispatchlens.catalog.defining import Family
from dispatchlens.rewrite.program import Program

FAMILY: Final = Family("")


@FAMILY.add
def canonicalize(program: Program) -> None:
    from dispatchlens.passes.canonical import cleanup

    for builder in program.builders():
        cleanup.canonicalize(builder)


@FAMILY.add
def iree_flow_canonicalize(program: Program) -> None:
    from dispatchlens.passes.canonical import cleanup

    for builder in program.builders():
        cleanup.canonicalize(builder)


@FAMILY.add
def cse(program: Program) -> None:
    from dispatchlens.passes.canonical.cleanup import eliminate_duplicates

    for builder in program.builders():
        eliminate_duplicates(builder)


@FAMILY.add
def iree_util_optimize_int_arithmetic(program: Program) -> None:
    from dispatchlens.passes.util.optimize_int_arithmetic import optimize_int_arithmetic

    for builder in program.builders():
        optimize_int_arithmetic(builder)


@FAMILY.add
def convert_elementwise_to_linalg(program: Program) -> None:
    from dispatchlens.passes.global_optimization import elementwise_to_linalg

    for builder in program.builders():
        elementwise_to_linalg.convert_elementwise_to_linalg(builder)


@FAMILY.add
def simplify_depthwise_conv(program: Program) -> None:
    from dispatchlens.passes.global_optimization.quantized import simplify_depthwise_convolutions

    for builder in program.builders():
        simplify_depthwise_convolutions(builder)


@FAMILY.add
def iree_abi_wrap_entry_points(program: Program) -> None:
    from dispatchlens.passes.input.wrap_entry_points import wrap_entry_points

    wrap_entry_points(program)


@FAMILY.add
def iree_consteval_jit_globals(program: Program) -> None:
    from dispatchlens.passes.const_eval.jit_globals import evaluate_initializers

    evaluate_initializers(program)


@FAMILY.add
def iree_util_fold_globals(program: Program) -> None:
    from dispatchlens.passes.util.fold_globals import fold_globals

    fold_globals(program)


@FAMILY.add
def iree_util_hoist_into_globals(program: Program, *, max_size_increase_threshold: int = 1_048_576) -> None:
    from dispatchlens.passes.util.hoist_into_globals import hoist_into_globals

    hoist_into_globals(program, max_size_increase_threshold)


@FAMILY.add
def iree_util_strip_debug_ops(program: Program) -> None:
    from dispatchlens.passes.util.strip_debug_ops import strip_assertions

    for builder in program.builders():
        strip_assertions(builder)
