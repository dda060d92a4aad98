"""IREE 3.14's pipeline from its input to named dispatches, as lists of the steps that shape them.

They follow InputConversion/Common/Passes.cpp, GlobalOptimization/Passes.cpp and DispatchCreation/Passes.cpp.
"""

from collections.abc import Callable
from typing import Final

from dispatchlens.base.cancellation import never_cancel
from dispatchlens.catalog import dispatch_creation as creation
from dispatchlens.catalog import general, input_conversion, partial
from dispatchlens.catalog import global_optimization as global_opt
from dispatchlens.catalog.defining import Step
from dispatchlens.flags.options import Options
from dispatchlens.flags.shaping import PHASES
from dispatchlens.ir.interning import memoized
from dispatchlens.passes.flow.outlining import outline_dispatches
from dispatchlens.passes.input.copying import TooLargeError, copy_program
from dispatchlens.plan.plan import Plan
from dispatchlens.planner.census import DYNAMIC_SIZE, LARGE_SIZE, ZERO_SIZE, take_census, unmodelled_parts
from dispatchlens.reader.reading import Reading
from dispatchlens.rewrite.program import Program

_QUANTIZING: Final = ("iree_linalg_ext.quantize_affine", "iree_linalg_ext.dequantize_affine")
_PACKS: Final = ("linalg.pack", "linalg.unpack")
_ENCODING_OPS: Final = ("iree_encoding.set_encoding", "iree_encoding.unset_encoding")
_MATMULS: Final = ("linalg.quantized_matmul", "linalg.quantized_batch_matmul")
_CONVOLUTIONS: Final = (
    "linalg.conv_2d_nhwc_hwcf_q",
    *[f"linalg.depthwise_conv_2d_nhwc_{layout}" for layout in ("hwc_q", "hwcm", "hwcm_q")],
)
# Without one of these, IREE knows nothing of the range of any integer that is not a constant.
_BOUNDING: Final = (
    DYNAMIC_SIZE, "util.assume.int", "hal.buffer_view.dim", "scf.for", "scf.if",
    *[f"arith.{name}" for name in ("andi", "ori", "extsi", "extui", "index_castui", "trunci")],
    *[f"arith.{name}{sign}i" for name in ("div", "rem", "min", "max", "shr") for sign in "su"],
)  # fmt: skip


def _clean_up(when: bool = True) -> list[Step]:
    return [general.iree_flow_canonicalize().when(when), general.cse().when(when)]


def _control_flow() -> list[Step]:
    return [
        partial.simplify_branches().needing("cf.br", "cf.cond_br", "cf.switch"),
        partial.simplify_while_loops().needing("scf.while"),
    ]


def _hoisting(options: Options) -> Step:
    hoist = general.iree_util_hoist_into_globals(max_size_increase_threshold=options.hoisting_size_threshold)
    return hoist.when(options.hoist_constants)


def _input_conversion(options: Options) -> list[Step]:
    return [
        input_conversion.demote_i64_to_i32().when(options.demote_i64),
        input_conversion.demote_f64_to_f32().when(options.demote_f64).needing("f64", "complex<f64>"),
        input_conversion.demote_f32_to_f16().when(options.demote_f32),
        input_conversion.promote_f16_to_f32().when(options.promote_f16),
        input_conversion.promote_bf16_to_f32().when(options.promote_bf16),
    ]


def _canonical_input() -> list[Step]:
    return [
        *_clean_up(),
        *_control_flow(),
        partial.simplify_gathers().needing("iree_linalg_ext.gather"),
        partial.simplify_sorts().needing("iree_linalg_ext.sort"),
        partial.simplify_remappings().needing("iree_linalg_ext.map_load", "iree_linalg_ext.map_store"),
        partial.drop_idle_zero_points().needing(*_QUANTIZING),
        partial.simplify_packs().needing(*_PACKS),
    ]


def _global_optimization(options: Options) -> list[Step]:
    demoted = options.demoted_contractions
    return [
        general.iree_util_strip_debug_ops().when(options.strip_assertions),
        general.iree_util_optimize_int_arithmetic().needing(*_BOUNDING),
        global_opt.quantized_conv_to_conv().needing(*_CONVOLUTIONS),
        global_opt.quantized_matmul_to_matmul().needing(*_MATMULS),
        general.iree_flow_canonicalize(),
        global_opt.remove_zero_extent_tensors().needing(ZERO_SIZE),
        global_opt.detach_elementwise_from_named_ops(),
        global_opt.erase_unused_linalg_operands(),
        general.convert_elementwise_to_linalg(),
        global_opt.raise_special_ops(),
        global_opt.decompose_concat(enable_concat_transposition=options.outer_dim_concat),
        global_opt.generalize_linalg_named_ops(enable_generalize_matmul=options.generalize_matmul),
        creation.insert_tensor_barriers().when(not options.edge_reshape_propagation),
        creation.fold_unit_extent_dims(),
        creation.fold_reshapes_into_tensor_barriers(),
        *_clean_up(),
        global_opt.propagate_linalg_transpose(
            enable_aggressive_propagation=options.aggressive_transposes,
            enable_aggressive_propagation_through_conv=options.transposes_through_conv,
            enable_attention_v_transpose=options.attention_v_transpose,
            enable_edge_reshape_propagation=options.edge_reshape_propagation,
            enable_sink_transpose_through_pad=options.transposes_through_pad,
        ).when(options.propagate_transposes),
        global_opt.propagate_affine_quantization().when(options.integer_quantization).needing(*_QUANTIZING),
        global_opt.fold_broadcast_into_batch_matmul(),
        global_opt.convert_qdq_to_integer_math().when(options.integer_quantization).needing(*_QUANTIZING),
        creation.fold_unit_extent_dims_for_func().when(options.integer_quantization),
        global_opt.convert_conv_to_im2col().when(options.im2col),
        global_opt.demote_contraction_inputs(operation=demoted, type=options.demoted_type).when(
            demoted != "none"
        ),
        *_clean_up(),
        global_opt.convert_strided_contraction_to_contraction(),
        global_opt.generalize_linalg_named_ops(),
        global_opt.loop_invariant_code_motion().needing("scf.while"),
        *_clean_up(),
        *_control_flow(),
        general.iree_util_fold_globals(),
        *[step.needing(*_BOUNDING) for step in (general.iree_util_optimize_int_arithmetic(), *_clean_up())],
        _hoisting(options),
        partial.jit_globals_to_stand_ins().when(options.evaluate_constants),
        *_clean_up(),
        global_opt.raise_special_ops(),
    ]


def _preprocessing(options: Options) -> list[Step]:
    fuse = creation.elementwise_op_fusion(
        fuse_multi_reduction=options.fuse_multi_reduction, fuse_truncate_ops=options.early_trunc_fusion
    )
    keeps_pads = options.fuse_pad_with_producers or options.handle_pads_natively
    fuses_pads, across_reductions = options.fuse_pad_with_consumers, options.aggressive_reshapes
    to_split_ops = () if options.matmul_parts > 1 or options.topk_parts else (LARGE_SIZE,)
    to_split_loops = () if options.split_reductions else ("iree_linalg_ext.split_reduction",)
    return [
        creation.tensor_pad_to_tensor_insert_slice(skip_one_linalg_use_case=fuses_pads).when(not keeps_pads),
        general.iree_util_fold_globals(),
        *_control_flow(),
        creation.fusion_preprocessing(),
        partial.fold_into_packs().needing(*_PACKS),
        partial.drop_idle_zero_points().needing(*_QUANTIZING),
        *_clean_up(),
        partial.decompose_quantization().needing(*_QUANTIZING),
        fuse,
        *_clean_up(),
        creation.fold_reshapes_into_tensor_barriers(),
        creation.bubble_up_expand_shapes(enable_reshape_movement_across_reductions=across_reductions),
        *_clean_up(),
        fuse,
        *_clean_up(),
        creation.sink_reshapes(),
        *_clean_up(),
        creation.fuse_horizontal_contractions().when(options.fuse_horizontally),
        *_clean_up(when=options.fuse_horizontally),
        creation.fuse_multi_use_elementwise_producer().when(options.fuse_multi_use),
        *_clean_up(),
        creation.split_reduction_ops().needing(*to_split_ops),
        creation.set_split_reduction_sizes(low_parallelism=options.low_parallelism).when(
            options.split_reductions
        ),
        creation.form_split_reduction_dispatches(enable_fuse_pad=fuses_pads).needing(*to_split_loops),
        creation.transpose_generic_ops(),
        _hoisting(options),
        *_clean_up(),
    ]


def _region_formation(options: Options) -> list[Step]:
    tiles = options.data_tiling or options.suggested_data_tiling
    to_encode = () if tiles else _ENCODING_OPS
    return [
        creation.form_scalar_dispatches().when(options.policy == "iree"),
        creation.form_dispatch_regions(
            aggressive_fusion=options.aggressive_fusion,
            fuse_multi_use_producers=options.fuse_multi_use,
            fuse_pad_with_consumers=options.fuse_pad_with_consumers,
            fuse_pad_with_producers=options.fuse_pad_with_producers,
        ),
        creation.elementwise_op_fusion(
            intra_dispatch=True, fuse_multi_reduction=False, fuse_truncate_ops=True, fuse_broadcast_ops=True
        ),
        creation.fuse_multi_use_elementwise_producer(intra_dispatch=True, num_iterations=32),
        creation.clone_producers_into_dispatch_regions(aggressive=options.aggressive_fusion),
        creation.collapse_dimensions(),
        creation.hoist_uniform_scalar_compute(),
        general.iree_flow_canonicalize().when(tiles),
        creation.annotate_data_tiling_hints().when(tiles),
        creation.set_encoding().when(tiles),
        creation.hoist_encoding_ops().when(tiles),
        creation.fuse_encoding_ops_into_dispatch_regions_pass(
            enable_aggressive_fusion=options.multi_use_encodings
        ).needing(*to_encode),
        creation.convert_encoding_to_flow().needing(*to_encode),
        _hoisting(options),
        creation.remove_tensor_barriers(),
        partial.load_evaluated_globals(),
    ]


@memoized
def steps(options: Options, until_regions: bool = False) -> list[Step]:
    phases = {
        "input": _input_conversion(options),
        "abi": [general.iree_abi_wrap_entry_points()],
        "global-optimization": [*_canonical_input(), *_global_optimization(options)],
        "dispatch-creation": [*_preprocessing(options), *_region_formation(options)],
    }
    done = PHASES[: PHASES.index(options.compile_from) + 1]
    listed = [
        *[step for phase, its_steps in phases.items() if phase not in done for step in its_steps],
        partial.list_dispatch_arguments().when(not until_regions).needing(DYNAMIC_SIZE),
        partial.convert_tensor_to_flow_keeping_regions().when(not until_regions),
        partial.merge_equal_sizes().when(not until_regions).needing(DYNAMIC_SIZE),
    ]
    return [step for step in listed if step.is_enabled]


def run_steps(
    program: Program,
    options: Options,
    until_regions: bool = False,
    run_step: Callable[[int, Step], None] | None = None,
) -> None:
    program.compile_with(options)
    census = take_census(program, options)
    for reason in unmodelled_parts(options, census):
        program.admit_guess(reason)
    recorder = program.recorder
    program.end_step()
    for number, step in enumerate(steps(options, until_regions), 1):
        if not step.needs or not census.isdisjoint(step.needs):
            program.checkpoint()
            if recorder is not None:
                recorder.step = number
            if run_step is None:
                step.run(program)
            else:
                run_step(number, step)
            program.end_step()


def run_pipeline(reading: Reading, options: Options, checkpoint: Callable[[], None] = never_cancel) -> Plan:
    """As `make_plan`, but a fault in a pass is raised."""
    program = copy_program(reading, checkpoint)
    run_steps(program, options)
    dispatches = outline_dispatches(program)
    program.end_step()
    return Plan(program.module, dispatches, program.approximate, program.verdicts)


def make_plan(reading: Reading, options: Options, checkpoint: Callable[[], None] = never_cancel) -> Plan:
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
    except TooLargeError as refusal:
        reason = str(refusal)
    except Exception as error:
        if raised or isinstance(error, MemoryError):
            raise
        reason = f"no dispatches are shown, as a pass failed on this file ({type(error).__name__}: {error})"
    return Plan(reading.module, [], [reason], [])
