"""IREE 3.14's pipeline from its input to named dispatches, as one list of the steps that shape them."""

from collections.abc import Callable
from typing import NamedTuple

from dispatchlens.dispatch.plan import Plan
from dispatchlens.options import Options
from dispatchlens.passes.canonical.cleanup import canonicalize, clean_up
from dispatchlens.passes.dispatch_creation.barriers import (
    fold_reshapes_into_barriers,
    insert_barriers,
    remove_barriers,
)
from dispatchlens.passes.dispatch_creation.bubble_up_expands import bubble_up_expands
from dispatchlens.passes.dispatch_creation.clone_producers import clone_producers
from dispatchlens.passes.dispatch_creation.collapse_dimensions import collapse_dimensions
from dispatchlens.passes.dispatch_creation.elementwise_fusion import fuse_elementwise_ops
from dispatchlens.passes.dispatch_creation.fold_unit_dims import fold_unit_dims, fold_unit_dims_of_globals
from dispatchlens.passes.dispatch_creation.form_regions import form_dispatch_regions
from dispatchlens.passes.dispatch_creation.fusion_preprocessing import preprocess_for_fusion
from dispatchlens.passes.dispatch_creation.hoist_uniform_scalars import hoist_uniform_scalars
from dispatchlens.passes.dispatch_creation.iree_policy import IreePolicy
from dispatchlens.passes.dispatch_creation.multi_use_fusion import fuse_multi_use_producers
from dispatchlens.passes.dispatch_creation.pad_to_insert_slice import convert_pads
from dispatchlens.passes.dispatch_creation.scalar_dispatches import form_scalar_dispatches
from dispatchlens.passes.dispatch_creation.sink_reshapes import sink_reshapes
from dispatchlens.passes.dispatch_creation.tensor_to_flow import convert_tensor_to_flow
from dispatchlens.passes.dispatch_creation.transpose_generic_ops import transpose_generic_ops
from dispatchlens.passes.flow.outlining import outline_dispatches
from dispatchlens.passes.global_optimization.broadcast_into_matmul import fold_broadcasts_into_contractions
from dispatchlens.passes.global_optimization.constant_evaluation import evaluate_initializers
from dispatchlens.passes.global_optimization.decompose_concat import decompose_concat
from dispatchlens.passes.global_optimization.detach_elementwise import detach_elementwise
from dispatchlens.passes.global_optimization.elementwise_to_linalg import convert_elementwise_to_linalg
from dispatchlens.passes.global_optimization.generalize import generalize_named_ops
from dispatchlens.passes.global_optimization.globals import fold_globals
from dispatchlens.passes.global_optimization.hoisting import hoist_into_globals
from dispatchlens.passes.global_optimization.propagate_transposes import propagate_transposes
from dispatchlens.passes.global_optimization.raise_special_ops import raise_special_ops
from dispatchlens.passes.global_optimization.strided_contraction import convert_strided_contractions
from dispatchlens.passes.global_optimization.strip_assertions import strip_assertions
from dispatchlens.passes.input.copying import TooLargeError, copy_program
from dispatchlens.passes.input.entry_points import wrap_entry_points
from dispatchlens.passes.program import Program
from dispatchlens.passes.support.builder import Builder
from dispatchlens.passes.support.operands import erase_unused_operands
from dispatchlens.syntax.reader import Reading


class Step(NamedTuple):
    name: str  # That of the IREE pass that it models.
    run: Callable[[Program], None]
    is_enabled: bool = True


def per_function(name: str, run: Callable[[Builder], None], is_enabled: bool = True) -> Step:
    def run_on_all(program: Program) -> None:
        for builder in program.builders():
            run(builder)

    return Step(name, run_on_all, is_enabled)


def steps(options: Options) -> list[Step]:
    tidy = per_function("cse", clean_up)
    policy = IreePolicy(options)
    hoist = Step(
        "iree-util-hoist-into-globals",
        lambda program: hoist_into_globals(program, options.hoisting_size_threshold),
        options.hoist_constants,
    )
    raise_ops = per_function("iree-global-opt-raise-special-ops", raise_special_ops)
    settle_globals = Step("iree-util-fold-globals", fold_globals)
    fold_reshapes = per_function(
        "iree-dispatch-creation-fold-reshapes-into-tensor-barriers", fold_reshapes_into_barriers
    )
    fuse_elementwise = per_function(
        "iree-dispatch-creation-elementwise-op-fusion",
        lambda builder: fuse_elementwise_ops(
            builder, False, options.fuse_multi_reduction, options.early_trunc_fusion
        ),
    )
    listed = [
        Step("iree-abi-wrap-entry-points", wrap_entry_points),
        tidy,
        # Global optimisation.
        per_function("iree-util-strip-debug-ops", strip_assertions, options.strip_assertions),
        per_function("iree-flow-canonicalize", canonicalize),
        per_function("iree-global-opt-detach-elementwise-from-named-ops", detach_elementwise),
        per_function("iree-global-opt-erase-unused-linalg-operands", erase_unused_operands),
        per_function("convert-elementwise-to-linalg", convert_elementwise_to_linalg),
        raise_ops,
        per_function(
            "iree-global-opt-decompose-concat",
            lambda builder: decompose_concat(builder, options.outer_dim_concat),
        ),
        per_function(
            "iree-global-opt-generalize-linalg-named-ops",
            lambda builder: generalize_named_ops(builder, options.generalize_matmul),
        ),
        per_function(
            "iree-dispatch-creation-insert-tensor-barriers",
            insert_barriers,
            not options.edge_reshape_propagation,
        ),
        Step("", fold_unit_dims_of_globals),
        per_function("iree-dispatch-creation-fold-unit-extent-dims", fold_unit_dims),
        fold_reshapes,
        tidy,
        per_function(
            "iree-global-opt-propagate-linalg-transpose",
            lambda builder: propagate_transposes(builder, options),
            options.propagate_transposes,
        ),
        per_function("iree-global-opt-fold-broadcast-into-batch-matmul", fold_broadcasts_into_contractions),
        per_function("iree-dispatch-creation-fold-unit-extent-dims-for-func", fold_unit_dims),
        tidy,
        per_function(
            "iree-global-opt-convert-strided-contraction-to-contraction", convert_strided_contractions
        ),
        per_function("iree-global-opt-generalize-linalg-named-ops", generalize_named_ops),
        tidy,
        settle_globals,
        hoist,
        Step("iree-consteval-jit-globals", evaluate_initializers, options.evaluate_constants),
        tidy,
        raise_ops,
        # Dispatch creation: preprocessing.
        per_function(
            "iree-dispatch-creation-tensor-pad-to-tensor-insert-slice",
            lambda builder: convert_pads(builder, options.fuse_pad_with_consumers),
            not options.fuse_pad_with_producers,
        ),
        settle_globals,
        per_function("iree-dispatch-creation-fusion-preprocessing", preprocess_for_fusion),
        tidy,
        fuse_elementwise,
        tidy,
        fold_reshapes,
        per_function(
            "iree-dispatch-creation-bubble-up-expand-shapes",
            lambda builder: bubble_up_expands(builder, options.aggressive_reshapes),
        ),
        tidy,
        fuse_elementwise,
        tidy,
        per_function("iree-dispatch-creation-sink-reshapes", sink_reshapes),
        tidy,
        per_function(
            "iree-dispatch-creation-fuse-multi-use-elementwise-producer",
            fuse_multi_use_producers,
            options.fuse_multi_use,
        ),
        tidy,
        per_function("iree-dispatch-creation-transpose-generic-ops", transpose_generic_ops),
        hoist,
        tidy,
        # Dispatch creation: regions.
        per_function("iree-dispatch-creation-form-scalar-dispatches", form_scalar_dispatches),
        per_function(
            "iree-dispatch-creation-form-dispatch-regions",
            lambda builder: form_dispatch_regions(builder, policy),
        ),
        per_function(
            "iree-dispatch-creation-elementwise-op-fusion",
            lambda builder: fuse_elementwise_ops(builder, True, False, True, True),
        ),
        per_function(
            "iree-dispatch-creation-fuse-multi-use-elementwise-producer",
            lambda builder: fuse_multi_use_producers(builder, True, 32),
        ),
        per_function(
            "iree-dispatch-creation-clone-producers-into-dispatch-regions",
            lambda builder: clone_producers(builder, policy),
        ),
        per_function("iree-dispatch-creation-collapse-dimensions", collapse_dimensions),
        per_function("iree-dispatch-creation-hoist-uniform-scalar-compute", hoist_uniform_scalars),
        hoist,
        per_function("iree-dispatch-creation-remove-tensor-barriers", remove_barriers),
        per_function(
            "iree-dispatch-creation-convert-tensor-to-flow",
            lambda builder: convert_tensor_to_flow(builder, IreePolicy(Options())),
        ),
    ]
    return [step for step in listed if step.is_enabled]


def _never_cancel() -> None:
    pass


def run_pipeline(reading: Reading, options: Options, checkpoint: Callable[[], None] = _never_cancel) -> Plan:
    """As `make_plan`, but a fault in a pass is raised."""
    program = copy_program(reading, checkpoint)
    for flag in options.unmodelled:
        program.admit_guess(f"{flag} is not modelled")
    for step in steps(options):
        checkpoint()
        step.run(program)
    dispatches = outline_dispatches(program)
    return Plan(program.module, dispatches, program.approximate, program.verdicts)


def make_plan(reading: Reading, options: Options, checkpoint: Callable[[], None] = _never_cancel) -> Plan:
    """Plan the dispatches. `checkpoint` is called between passes, and may raise to cancel."""
    raised: list[Exception] = []

    def watched() -> None:
        try:
            checkpoint()
        except Exception as error:
            raised.append(error)
            raise

    try:
        return run_pipeline(reading, options, watched)
    except TooLargeError as error:
        reason = str(error)
    except Exception as error:
        if raised:
            raise
        reason = f"no dispatches are shown, as a pass failed on this file ({type(error).__name__}: {error})"
    return Plan(reading.module, [], [reason], [])
