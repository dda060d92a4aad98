"""Questions about linalg ops, answered as MLIR's and IREE's helpers answer them."""

from __future__ import annotations

from typing import Final

from dispatchlens.dialects import arith, linalg, tensor
from dispatchlens.dialects import complex as complex_dialect
from dispatchlens.ir import affine
from dispatchlens.ir.affine import AffineMap
from dispatchlens.ir.core import NO_OP, PARALLEL, Body, Op, Payload, Value
from dispatchlens.ir.interning import BoundedCache, memoized
from dispatchlens.ir.kind import CONSTANT_LIKE, ELEMENTWISE
from dispatchlens.ir.trail import OUTSIDE_WORK
from dispatchlens.ir.types import DYNAMIC, Shape, Type, element_count

MOST_OPERANDS: Final = 16
"""How many tensors IREE lets one dispatch touch: `kIreeMaxOperandCount` in DispatchCreation/FusionUtils.h."""

_PRODUCT_SUMS: Final = (
    (arith.MULF, arith.ADDF),
    (arith.MULI, arith.ADDI),
    (complex_dialect.MUL, complex_dialect.ADD),
    (arith.ANDI, arith.ORI),
)


@memoized
def computations(body: Body) -> tuple[Op, ...]:
    """The ops that IREE would have in the body: there, constants live outside."""
    return tuple([op for op in body.ops if not op.kind.has(CONSTANT_LIKE)])


def is_dim_or_zero(indexing_map: AffineMap) -> bool:
    """A projected permutation in which results may also be the constant 0."""
    dims = [each for each in indexing_map.results if each is not affine.constant(0)]
    fits = len(indexing_map.results) <= indexing_map.dim_count
    return fits and affine.affine_map(indexing_map.dim_count, tuple(dims)).is_projected_permutation


def covers_loops(maps: list[AffineMap], loop_count: int) -> bool:
    """Whether the maps give every loop its size."""
    return len({each for indexing_map in maps for each in indexing_map.dims if each >= 0}) == loop_count


def _through_casts(value: Value) -> Value:
    while len(value.op.operands) == 1 and value.op.is_pure:
        value = value.op.operands[0]
    return value


def product_sum_arguments(yielded: Value) -> tuple[int, int, int] | None:
    """For `accumulator + a * b`, the positions of the body's arguments a, b and accumulator."""
    total = _through_casts(yielded).op
    if len(total.operands) != 2:
        return None
    for side in range(2):
        accumulator, product = (
            _through_casts(total.operands[side]),
            _through_casts(total.operands[1 - side]).op,
        )
        if (product.kind, total.kind) in _PRODUCT_SUMS:
            found = [*[_through_casts(factor) for factor in product.operands], accumulator]
            if all(each.argument_of is not None for each in found):
                return found[0].index, found[1].index, found[2].index
    return None


def has_product_sum_body(computed: Payload) -> bool:
    body = computed.body
    if computed.input_count != 2 or len(body.args) != 3 or len(body.yields) != 1:
        return False
    return product_sum_arguments(body.yields[0]) in ((0, 1, 2), (1, 0, 2))


def _sliding_dims(image: AffineMap) -> tuple[dict[int, int], set[int]] | None:
    """The pairs of loops that an image is indexed by the sum of, and the loops that index it alone."""
    paired: dict[int, int] = {}
    alone: set[int] = set()
    for expr in image.results:
        terms = [term.operands[0] if term.kind == affine.MUL else term for term in expr.operands]
        if expr.kind == affine.DIM and expr.value not in alone and expr.value not in paired:
            alone.add(expr.value)
        elif expr.kind == affine.ADD and all(term.kind == affine.DIM for term in terms):
            paired |= {terms[0].value: terms[1].value, terms[1].value: terms[0].value}
        else:
            return None
    return paired, alone


def _is_convolution(computed: Payload) -> bool:
    if computed.input_count < 2 or len(computed.maps) != computed.input_count + 1:
        return False
    found = _sliding_dims(computed.maps[0])
    weights, output = computed.maps[1], computed.maps[-1]
    if (
        found is None
        or not found[0]
        or not (weights.is_projected_permutation and output.is_projected_permutation)
    ):
        return False
    paired, alone = found
    for loop, iterator in enumerate(computed.iterators):
        in_weights, in_output = loop in weights.used_dims, loop in output.used_dims
        if (iterator == PARALLEL) != in_output or (loop in paired and in_weights == in_output):
            return False
        if not in_output and not (in_weights and (loop in paired or loop in alone)):
            return False
        if in_output and not (in_weights or loop in paired or loop in alone):
            return False
    return True


class Facts:
    """What holds for every op with one payload."""

    def __init__(self, computed: Payload) -> None:
        body, maps = computed.body, computed.maps
        ops, inits = computations(body), maps[computed.input_count :]
        self.only_yields: bool = not ops
        self.maps_are_projections: bool = all(each.is_projected_permutation for each in maps)
        self.is_elementwise: bool = (
            computed.is_parallel
            and all(is_dim_or_zero(each) for each in maps)
            and all(each.is_permutation for each in inits)
            and all(_is_scalar_work(op) for op in ops)
        )
        self.is_copy: bool = (
            computed.is_parallel and len(maps) == 2 and computed.input_count == 1 and not ops
            and body.yields == body.args[:1]
        )  # fmt: skip
        self.is_transpose: bool = (
            self.is_copy and maps[0].is_permutation and maps[1].is_permutation and maps[0] is not maps[1]
        )
        self.is_broadcasting: bool = (
            computed.is_parallel and len(maps) == 2 and computed.input_count == 1 and not ops
            and maps[1].is_identity and maps[0].is_projected_permutation and not maps[0].is_permutation
        )  # fmt: skip
        self.is_contraction: bool = (
            not computed.is_parallel and self.maps_are_projections and has_product_sum_body(computed)
        )
        self.is_convolution: bool = _is_convolution(computed)
        self.uses_math: bool = any(op.kind.dialect == "math" for op in ops)
        self.reads_arguments: bool = any(argument.use_count for argument in body.args)
        self.reads_inits: bool = any(argument.use_count for argument in body.args[computed.input_count :])
        # For each loop, the first operand and dimension that it indexes alone, or (-1, -1).
        self.loop_sources: list[tuple[int, int]] = [
            next(
                (
                    (position, each.dims.index(loop))
                    for position, each in enumerate(maps)
                    if loop in each.dims
                ),
                (-1, -1),
            )
            for loop in range(maps[0].dim_count if maps else 0)
        ]


def _is_scalar_work(op: Op) -> bool:
    known = op.kind.has(ELEMENTWISE) or op.kind.dialect == "complex"
    return (
        known or op.kind is tensor.EXTRACT or op.kind is linalg.INDEX or op.kind.name == "affine.apply"
    ) and all(result.type.is_scalar for result in op.results)


_FACTS: Final[BoundedCache[Payload, Facts]] = BoundedCache()  # Asked so often that `memoized` is too slow.


def facts_of(computed: Payload) -> Facts:
    return _FACTS.get(computed) or _FACTS.put(computed, Facts(computed))


def facts(op: Op) -> Facts:
    return facts_of(op.payload)


def loop_sizes(op: Op) -> Shape:
    operands = op.operands
    return tuple([
        operands[operand].type.shape[position] if operand >= 0 else DYNAMIC
        for operand, position in facts(op).loop_sources
    ])  # fmt: skip


def is_contraction(op: Op) -> bool:
    if op.kind is linalg.GENERIC:
        return facts(op).is_contraction
    return op.kind in linalg.CONTRACTIONS and op.payload.input_count == 2


def is_convolution(op: Op) -> bool:
    return op.kind.is_structured and facts(op).is_convolution


def _width_change(op: Op) -> int:
    """How many bits wider than its widest full-rank input an all-parallel generic's result is."""
    computed = op.payload
    if op.kind is not linalg.GENERIC or not computed.is_parallel or len(op.results) != 1:
        return 0
    rank = width = 0
    for position in range(computed.input_count):
        type = op.operands[position].type
        if type.rank > rank:
            rank, width = type.rank, 0
        if type.rank == rank and width >= 0:
            element = type.element
            width = max(width, element.width) if element.is_float or element.is_integer else -1
    result = op.results[0].type
    if rank == 0 or width < 0 or not (result.element.is_float or result.element.is_integer):
        return 0
    change = result.element.width - width
    return 0 if change < 0 and rank != result.rank else change


def is_bit_extend(op: Op) -> bool:
    """A cheap widening, such as dequantising, which IREE repeats in each dispatch that uses it."""
    return _width_change(op) > 0 and not facts(op).uses_math


def is_bit_truncate(op: Op) -> bool:
    return _width_change(op) < 0


def is_gather(op: Op) -> bool:
    if op.kind is not linalg.GENERIC or not op.payload.is_parallel or len(op.results) != 1:
        return False
    return any(inner.kind is tensor.EXTRACT for inner in op.payload.body.ops)


def is_plain(op: Op) -> bool:
    """Whether a named contraction has its default indexing maps."""
    return "indexing_maps" not in op.attrs


def fill_value(value: Value) -> Value | None:
    return value.op.input if value.op.kind is linalg.FILL else None


def other_user(value: Value, known: Op) -> tuple[Op, ...]:
    """The source ops of some user other than `known`, to name in a verdict."""
    for user in value.users:
        if user is not known:
            while not user.origins and user.results and user is not NO_OP:
                user = user.results[0].first_user()
            if user.origins:
                return user.origins
    return ()


def is_tensor_work(op: Op) -> bool:
    """Whether the op might fuse with another, were no reshape in the way."""
    return op.kind.dialect in ("linalg", "tensor", "iree_linalg_ext") or op.kind is OUTSIDE_WORK


def byte_size(type: Type, assumed_size: int = 1) -> int:
    """Booleans take a byte each, and other narrow elements are packed."""
    count = element_count(tuple([assumed_size if size == DYNAMIC else size for size in type.shape]))
    return count if type.element.width == 1 else (count * type.element.width + 7) // 8
