"""Dropping idle zero points, and spelling out quantisations as generic ops in the scale's type.

Models IREE's Dialect/LinalgExt/IR/LinalgExtOps.cpp, Dialect/LinalgExt/IR/AggregatedOpInterfaceImpl.cpp.
"""

from collections.abc import Mapping

from dispatchlens.dialects import arith, iree_linalg_ext
from dispatchlens.dialects.iree_linalg_ext import is_stored_unsigned, is_zero_point_unsigned
from dispatchlens.dialects.linalg.bodies import BodyBuilder
from dispatchlens.dialects.registry import find_kind
from dispatchlens.ir.attributes import Elements
from dispatchlens.ir.core import PARALLEL, Op, Value
from dispatchlens.ir.payload import payload
from dispatchlens.ir.resources import elements_data
from dispatchlens.ir.signature import SEGMENTS
from dispatchlens.ir.types import named_type
from dispatchlens.rewrite.builder import Builder
from dispatchlens.rewrite.program import Program


def _is_zero(value: Value, resources: Mapping[str, str]) -> bool:
    known, uniform = arith.constant_of(value), arith.uniform_number(value)
    if uniform is not None or not isinstance(known, Elements):
        return uniform is not None and uniform.value == 0
    data = elements_data(known, resources)
    return isinstance(data, bytes) and not any(data)


def drop_idle_zero_points(program: Program) -> None:
    resources = program.resources
    for builder in program.builders():
        for op in builder.ops():
            zero = iree_linalg_ext.zero_point_of(op) if op.kind in iree_linalg_ext.QUANTIZATIONS else None
            if zero is not None and op.results and _is_zero(zero, resources):
                maps = (*op.payload.maps[:2], op.payload.maps[-1])
                attrs = op.attrs.updated("zp_unsigned", None).updated("indexing_maps", maps)
                builder.set_attrs(op, attrs.updated(SEGMENTS, (2, 1)))
                builder.update(op, [*op.inputs[:2], op.init], payload(op.payload.body, maps, (), 2))


def _quantized(body: BodyBuilder, op: Op) -> Value:
    value, scale, *zero_points, out = body.args
    real = scale.type
    value = body.add(find_kind("math.roundeven"), [body.combine("div", body.cast(value, real), scale)], real)
    for zero in zero_points:
        value = body.combine("add", value, body.cast(zero, real, is_zero_point_unsigned(op)))
    for kind, limit in zip(
        (arith.MAXNUMF, arith.MINNUMF), iree_linalg_ext.quantized_range(op) or (), strict=False
    ):
        value = body.add(kind, [value, body.constant(limit, real)], real)
    return body.cast(value, out.type, is_stored_unsigned(op))


def _dequantized(body: BodyBuilder, op: Op) -> Value:
    value, scale, *zero_points, out = body.args
    is_unsigned = is_stored_unsigned(op)
    for zero in zero_points:
        wide = named_type(f"i{2 * value.type.width}")
        shifted = [body.cast(value, wide, is_unsigned), body.cast(zero, wide, is_zero_point_unsigned(op))]
        value, is_unsigned = body.add(arith.SUBI, shifted, wide), False
    return body.cast(body.combine("mul", body.cast(value, scale.type, is_unsigned), scale), out.type)


def decompose_quantization(builder: Builder) -> None:
    for op in builder.ops():
        if op.results and op.kind in iree_linalg_ext.QUANTIZATIONS:
            body, maps = BodyBuilder([each.type.element for each in op.operands]), op.payload.maps
            value = (
                _quantized(body, op) if op.kind is iree_linalg_ext.QUANTIZE_AFFINE else _dequantized(body, op)
            )
            builder.at(op)
            computed = payload(
                body.finish([value])[0], maps, (PARALLEL,) * maps[0].dim_count, op.payload.input_count
            )
            builder.replace(op, builder.generic(list(op.operands), computed).results)
