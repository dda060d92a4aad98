"""A rewriter that knows how to make tensor ops, and works out their dynamic sizes.

Models no source file: it stands for MLIR's builders and its reification of result shapes.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Final

from dispatchlens.dialects import arith, flow, linalg, scf, tensor
from dispatchlens.dialects.affine import APPLY
from dispatchlens.dialects.linalg.named import fill_payload
from dispatchlens.dialects.linalg.structured import transpose_payload
from dispatchlens.ir import affine
from dispatchlens.ir.attributes import NO_ATTRS, Attrs, DialectAttribute, Elements, Number, attributes, number
from dispatchlens.ir.core import NO_PAYLOAD, Op, Payload, Region, Value
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.kind import OpKind
from dispatchlens.ir.rewriter import Rewriter
from dispatchlens.ir.shapes import (
    Dimension,
    Element,
    Extent,
    Product,
    Size,
    Sizes,
    Sum,
    dynamic_part,
    extent_of,
    permuted,
    shape_origin,
    static_part,
)
from dispatchlens.ir.types import DYNAMIC, INDEX, Type, tensor_type
from dispatchlens.plan.verdicts import Reason, Verdict
from dispatchlens.queries.reassociation import Groups, collapse_of, expansion_attrs
from dispatchlens.queries.targets import NO_TARGET
from dispatchlens.queries.windows import Window, kept_dims

NO_SIGNED_WRAP: Final = attributes({"overflowFlags": DialectAttribute("#arith.overflow", "nsw")})
"""What the products of a lowered `affine.apply` carry."""


@memoized
def constant_attrs(value: Number | Elements) -> Attrs:
    return attributes({"value": value})


@memoized
def _index_attrs(value: int) -> Attrs:
    return constant_attrs(number(value, INDEX))


@memoized
def _permutation_attrs(permutation: tuple[int, ...]) -> Attrs:
    return attributes({"permutation": permutation})


@memoized
def _product_attrs(count: int, scale: int) -> Attrs:
    total = affine.constant(scale)
    for position in range(count):
        total = affine.mul(total, affine.symbol(position))
    return attributes({"map": affine.affine_map(0, (total,), count)})


def _listed_size(value: Value, position: int) -> Value | None:
    extent = extent_of(value, position)
    return extent if isinstance(extent, Value) else None


def _lists_sizes_plainly(op: Op) -> bool:
    """Whether a `tensor.dim` of the op's result folds as soon as it is made."""
    is_full_rank = op.kind is tensor.EXTRACT_SLICE and op.source.type.rank == op.result.type.rank
    return is_full_rank or op.kind is tensor.GENERATE


def _size_in_all_branches(value: Value, position: int) -> Value | None:
    origins = [
        shape_origin(each.blocks[0].terminator.operands[value.index], position) for each in value.op.regions
    ]
    if any(each.type.shape[position] != DYNAMIC for each in origins):
        return None
    sizes = {
        _size_in_all_branches(each, position) if each.op.kind is scf.IF else _listed_size(each, position)
        for each in origins
    }
    return sizes.pop() if len(sizes) == 1 else None


def as_size(value: Value) -> Size:
    known = arith.constant_integer(value)
    return value if known is None else known


def in_dispatch(op: Op) -> bool:
    parent = op.parent
    while parent is not None and parent.kind is not flow.REGION:
        parent = parent.parent
    return parent is not None


class Builder(Rewriter):
    def __init__(self, region: Region, verdicts: list[Verdict] | None = None) -> None:
        super().__init__(region)
        self.verdicts: list[Verdict] = [] if verdicts is None else verdicts
        self.target = NO_TARGET
        self.statistics: dict[str, int] = {}
        self.collapsed_regions: set[Op] = set()
        self.defers_sizes = False  # See `deferred_sizes`.
        self._queries: dict[tuple[Value, int], Value] = {}

    def record(self, producer: Op, consumer: Op, reason: Reason, other: tuple[Op, ...] = ()) -> None:
        if producer.origins and consumer.origins:
            self.verdicts.append(Verdict(producer.origins, consumer.origins, reason, other))

    def count(self, statistic: str, amount: int = 1) -> None:
        self.statistics[statistic] = self.statistics.get(statistic, 0) + amount

    def set_source(self, op: Op, value: Value) -> None:
        self.set_operand(op, op.position("source"), value)

    def constant(self, value: Number | Elements) -> Value:
        return self.shared(arith.CONSTANT, value.type, constant_attrs(value))

    def index(self, size: Size) -> Value:
        return size if isinstance(size, Value) else self.shared(arith.CONSTANT, INDEX, _index_attrs(size))

    def _arithmetic(self, kind: OpKind, left: Size, right: Size) -> Value:
        attrs = NO_SIGNED_WRAP if kind is arith.MULI else NO_ATTRS
        return self.helper(kind, [self.index(left), self.index(right)], INDEX, attrs)

    def add(self, left: Size, right: Size) -> Size:
        if isinstance(left, int):
            return left + right if isinstance(right, int) else self.add(right, left)
        return left if right == 0 else self._arithmetic(arith.ADDI, left, right)

    def subtract(self, left: Size, right: Size) -> Size:
        return self.add(left, -right) if isinstance(right, int) else self._arithmetic(arith.SUBI, left, right)

    def multiply(self, left: Size, right: Size) -> Size:
        if isinstance(left, int):
            return left * right if isinstance(right, int) else self.multiply(right, left)
        return left if right == 1 else 0 if right == 0 else self._arithmetic(arith.MULI, left, right)

    def divide(self, left: Size, right: Size) -> Size:
        if isinstance(left, int) and isinstance(right, int) and right:
            return left // right
        return left if right == 1 else self._arithmetic(arith.DIVSI, left, right)

    def product(self, sizes: Sequence[Size]) -> Size:
        dynamic: Size = 1
        static = 1
        for size in sizes:
            if isinstance(size, int):
                static *= size
            else:
                dynamic = self.multiply(dynamic, size)
        return self.multiply(dynamic, static)

    def affine_product(self, sizes: Sequence[Size]) -> Size:
        """The product as one `affine.apply`, which CSE does not yet find equal to the same in `arith`."""
        factors, scale = dynamic_part(sizes), prod([size for size in sizes if isinstance(size, int)])
        if not (factors and scale) or (len(factors), scale) == (1, 1):
            return factors[0] if factors and scale else scale
        return self.helper(APPLY, factors, INDEX, _product_attrs(len(factors), scale))

    def known_size(self, value: Value, position: int) -> Size | None:
        """A size worked out from the value's producer, or None if only `tensor.dim` can tell."""
        op, extent = value.op, extent_of(value, position)
        if isinstance(extent, Element):
            return self._size_in(extent.tensor, extent.position)
        if extent is not None:
            return as_size(extent) if isinstance(extent, Value) else self._built(extent)
        owner = value.argument_of.parent if value.argument_of is not None else op
        if owner is not None and owner.kind is scf.FOR:
            return self._carried_size(owner, value.index - (owner is not op), position)
        shared = _size_in_all_branches(value, position) if op.kind is scf.IF else None
        return None if shared is None else as_size(shared)

    def _built(self, extent: Extent) -> Size:
        if isinstance(extent, Dimension):
            return self.size(extent.tensor, extent.axis)
        if isinstance(extent, Product):
            return self.product([self._built(part) for part in extent.parts])
        if isinstance(extent, Sum):
            total: Size = 0
            for part in extent.parts:
                total = self.add(total, self._built(part))
            return total
        assert not isinstance(extent, Element), "it stands only alone"
        return extent

    def _carried_size(self, loop: Op, number: int, position: int) -> Size | None:
        """The size of a loop's carried tensor, if each trip keeps it. IREE never finds it to be static."""
        first = self.size(scf.initial_values(loop)[number], position)
        last = shape_origin(loop.entry.terminator.operands[number], position)
        is_kept = last is loop.entry.args[1 + number] or (
            last.type.shape[position] == DYNAMIC and _listed_size(last, position) is first
        )
        return first if is_kept and isinstance(first, Value) else None

    def _size_in(self, shape: Value, position: int) -> Size | None:
        """An element of a `tensor.reshape`'s shape, if that is built in the function."""
        if shape.op.kind is not tensor.FROM_ELEMENTS:
            return None
        size = shape.op.operands[position]
        if size.op.kind is arith.INDEX_CAST and size.type.width >= INDEX.width:
            size = size.op.source
        if size.type is INDEX or isinstance(as_size(size), int):
            return as_size(size)
        point = self.insertion_point()
        self.insert_after_definition(size)
        size = self.helper(arith.INDEX_CAST, [size], INDEX)
        self.restore_insertion_point(point)
        return size

    def _can_wait(self, producer: Op) -> bool:
        """The op that is being replaced cannot be asked later."""
        return producer is not self._before and not _lists_sizes_plainly(producer)

    def size(self, value: Value, position: int) -> Size:
        if self.defers_sizes and value.type.shape[position] == DYNAMIC and self._can_wait(value.op):
            return self.helper(tensor.DIM, [value, self.index(position)], INDEX)
        value = shape_origin(value, position)
        known = self.known_size(value, position)
        if known is not None:
            return known
        query = self._queries.get((value, position))
        if query is None or query.op.block is None or query.op.source is not value:
            point = self.insertion_point()
            self.insert_after_definition(value)
            query = self._queries[value, position] = self.helper(
                tensor.DIM, [value, self.index(position)], INDEX
            )
            self.restore_insertion_point(point)
        return query

    def sizes(self, value: Value) -> Sizes:
        if value.type.is_static:
            return value.type.shape
        return tuple([self.size(value, position) for position in range(value.type.rank)])

    def dynamic_sizes(self, value: Value) -> list[Value]:
        """One value for each `?` of the type."""
        if value.type.is_static:
            return []
        shape = value.type.shape
        return [self.index(self.size(value, each)) for each in range(len(shape)) if shape[each] == DYNAMIC]

    def sizes_for(self, type: Type, sizes: Sizes) -> list[Value]:
        return [self.index(size) for size, static in zip(sizes, type.shape, strict=True) if static == DYNAMIC]

    def empty_of(self, type: Type, sizes: Sizes = ()) -> Value:
        """`sizes` are needed only if the type is dynamic."""
        if type.is_static:
            return self.shared(tensor.EMPTY, type)
        return self.helper(tensor.EMPTY, self.sizes_for(type, sizes), type)

    def empty(self, sizes: Sizes, element: Type) -> Value:
        return self.empty_of(tensor_type(static_part(sizes), element), sizes)

    def empty_like(self, value: Value) -> Value:
        return self.empty_of(value.type, self.sizes(value))

    def cast(self, value: Value, type: Type) -> Value:
        return value if value.type is type else self.helper(tensor.CAST, [value], type)

    def _without_reshaping(self, value: Value, type: Type, inverse: OpKind) -> Value | None:
        """The result of a reshape, where MLIR would at once fold the reshape away."""
        op = value.op
        if value.type is type:
            return value
        if not type.is_static:  # Until the driver folds it, its sizes are not those of its source.
            return None
        if op.kind is inverse and op.source.type is type:
            return op.source
        return self.shared(tensor.EMPTY, type) if op.kind is tensor.EMPTY else None

    def collapse(self, value: Value, groups: Groups) -> Value:
        type, attrs = collapse_of(value.type, groups)
        found = self._without_reshaping(value, type, tensor.EXPAND_SHAPE)
        if found is None and value.op.kind is tensor.EMPTY:
            sizes = self.sizes(value)
            return self.empty_of(type, tuple([self.product(permuted(sizes, group)) for group in groups]))
        return found or self.helper(tensor.COLLAPSE_SHAPE, [value], type, attrs)

    def expand_to(self, value: Value, groups: Groups, type: Type, sizes: Sizes = ()) -> Value:
        """`sizes` are needed only if the type is dynamic."""
        found = self._without_reshaping(value, type, tensor.COLLAPSE_SHAPE)
        if found is not None:
            return found
        if value.op.kind is tensor.EMPTY:
            return self.empty_of(type, sizes)
        operands = [value]
        if not type.is_static or not value.type.is_static:
            operands = [
                self.cast(value, collapse_of(type, groups)[0]),
                *self.sizes_for(type, sizes or type.shape),
            ]
        return self.helper(tensor.EXPAND_SHAPE, operands, type, expansion_attrs(type, groups))

    def expand(self, value: Value, groups: Groups, sizes: Sizes) -> Value:
        return self.expand_to(value, groups, value.type.with_shape(static_part(sizes)), sizes)

    def extract_slice(self, source: Value, window: Window, type: Type | None = None) -> Value:
        type = type or source.type.with_shape(static_part(window.sizes))
        if source.op.kind is tensor.EMPTY:
            return self.empty_of(type, permuted(window.sizes, kept_dims(window.sizes, type.shape)))
        groups = {"source": [source], **window.groups()}
        return self.create_grouped(tensor.EXTRACT_SLICE, groups, [type], window.entries()).result

    def insert_slice(self, source: Value, dest: Value, window: Window) -> Value:
        groups = {"source": [source], "dest": [dest], **window.groups()}
        return self.create_grouped(tensor.INSERT_SLICE, groups, [dest.type], window.entries()).result

    def pad(
        self, source: Value, low: Sizes, high: Sizes, type: Type, body: Payload, captures: list[Value]
    ) -> Value:
        groups = {"source": [source], "low": dynamic_part(low), "high": dynamic_part(high)}
        entries: dict[str, object] = {"static_low": static_part(low), "static_high": static_part(high)}
        op = self.create_grouped(tensor.PAD, groups, [type], entries, body)
        self.rewire_all(op, op.operands + captures)
        return op.result

    def structured(
        self, kind: OpKind, operands: list[Value], payload: Payload, attrs: Attrs = NO_ATTRS
    ) -> Op:
        """An op whose results have the types of its inits."""
        inits = operands[payload.input_count : len(operands) - len(payload.body.captures)]
        return self.create(kind, operands, [init.type for init in inits], attrs, payload)

    def generic(self, operands: list[Value], payload: Payload) -> Op:
        return self.structured(linalg.GENERIC, operands, payload)

    def fill(self, value: Value, init: Value) -> Value:
        computed = fill_payload(value.type, init.type.element, init.type.rank)
        return self.structured(linalg.FILL, [value, init], computed).result

    def transpose(self, source: Value, permutation: tuple[int, ...], init: Value | None = None) -> Value:
        init = init or self.empty(permuted(self.sizes(source), permutation), source.type.element)
        if source.op.kind is tensor.EMPTY:
            return init
        computed = transpose_payload(permutation, source.type.element)
        return self.structured(
            linalg.TRANSPOSE, [source, init], computed, _permutation_attrs(permutation)
        ).result

    def barrier(self, kind: OpKind, value: Value) -> Value:
        return self.insert(
            Op(kind, [value, *self.dynamic_sizes(value)], (value.type,), NO_ATTRS, NO_PAYLOAD)
        ).result
