"""Rules for the tensor dialect."""

from dispatchlens.dialects import tensor
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.types import DYNAMIC, INDEX, Shape, element_count
from dispatchlens.verifier.rules import (
    INDICES,
    TENSOR,
    constrain,
    invalid,
    invalid_value,
    require,
    require_body,
    require_count,
    require_dimension,
    require_element,
    require_kind,
    require_shape,
    require_sizes,
    rule,
    size_text,
    sizes_agree,
    without,
)

constrain([tensor.CAST, tensor.BITCAST, tensor.CONCAT, tensor.RESHAPE, tensor.GATHER, tensor.SCATTER], TENSOR)
constrain(
    [tensor.EMPTY, tensor.FROM_ELEMENTS, tensor.SPLAT, tensor.GENERATE, tensor.INSERT], TENSOR, "result"
)
constrain([tensor.EXTRACT, tensor.RANK], TENSOR, "tensor")
constrain([tensor.EXPAND_SHAPE, tensor.COLLAPSE_SHAPE], TENSOR, "src result")
constrain([tensor.EXTRACT_SLICE, tensor.PAD], TENSOR, "source result")
constrain([tensor.INSERT_SLICE, tensor.PARALLEL_INSERT_SLICE], TENSOR, "source dest")
constrain([tensor.DIM], TENSOR, "source")


@rule(tensor.EMPTY, tensor.SPLAT, tensor.GENERATE)
def _sizes(op: Op) -> None:
    require_sizes(op.results, op.group("sizes"))


@rule(tensor.GENERATE, tensor.PAD)
def _body(op: Op) -> None:
    require_body(op, [INDEX] * op.result.type.rank, [op.result.type.element])


@rule(tensor.CAST, tensor.RESHAPE, tensor.EXPAND_SHAPE, tensor.COLLAPSE_SHAPE, tensor.GATHER)
def _keeps_element(op: Op) -> None:
    require_element(op, op.result, op.operands[0].type.element)


@rule(tensor.CAST, tensor.BITCAST)
def _cast(op: Op) -> None:
    source = op.operands[0].type
    require_shape(op, op.result, source.shape)
    require(
        source.element.width == op.result.type.element.width, "both element types must have the same width"
    )


@rule(tensor.DIM)
def _dim(op: Op) -> None:
    require(op.operands[0].type.rank, "a tensor of rank 0 has no dimensions")


@rule(tensor.EXTRACT, tensor.INSERT)
def _indices(op: Op) -> None:
    indexed = op.operands[op.kind is tensor.INSERT].type
    require_count(len(op.group("indices")), indexed.rank, "index(es), one for each dimension")


@rule(tensor.FROM_ELEMENTS)
def _from_elements(op: Op) -> None:
    require(op.result.type.is_static, "the result must have a static shape")
    require_count(len(op.operands), element_count(op.result.type.shape), "element(s)")


@rule(tensor.RESHAPE)
def _reshape(op: Op) -> None:
    require_kind(op, op.operands[1:], INDICES)
    require_shape(op, op.operands[1], (op.result.type.rank,), exactly=True)
    before, after = element_count(op.operands[0].type.shape), element_count(op.result.type.shape)
    if not sizes_agree(before, after):
        raise invalid_value(op, op.result, f"the operand has {before} element(s), but the result has {after}")


def _require_regrouping(op: Op, expanded: Value, collapsed: Value) -> None:
    groups, shape = op.attrs.groups("reassociation"), expanded.type.shape
    require_count(
        len(groups), collapsed.type.rank, f"group(s), one for each dimension of {collapsed.type.text}", "["
    )
    if not groups:
        require(
            all(size == 1 for size in shape), "only dimensions of size 1 can be reshaped to or from rank 0"
        )
        return
    if not all(groups) or [each for group in groups for each in group] != list(range(len(shape))):
        raise invalid(
            f"the groups must list the {len(shape)} dimension(s) of {expanded.type.text} in order", token="["
        )
    for position, group in enumerate(groups):
        merged, size = element_count(tuple([shape[each] for each in group])), collapsed.type.shape[position]
        if merged != size:
            found = f"dimension {position} of {collapsed.type.text} is {size_text(size)}"
            message = (
                f"dimensions {list(group)} of {expanded.type.text} merge to {size_text(merged)}, but {found}"
            )
            raise invalid_value(op, op.result, message)


@rule(tensor.COLLAPSE_SHAPE)
def _collapse(op: Op) -> None:
    _require_regrouping(op, op.operands[0], op.result)


@rule(tensor.EXPAND_SHAPE)
def _expand(op: Op) -> None:
    _require_regrouping(op, op.result, op.operands[0])
    listed = op.attrs.integers("static_output_shape")
    if listed != op.result.type.shape:
        raise invalid(
            f"`output_shape` must list the sizes of {op.result.type.text}, with a value for each `?`",
            token="output_shape",
        )


def is_rank_reduced(full: Shape, reduced: Shape) -> bool:
    """Whether dropping some dimensions of size 1 turns `full` into `reduced`."""
    matched = 0
    for size in full:
        if matched < len(reduced) and size == reduced[matched]:
            matched += 1
        elif size != 1:
            return False
    return matched == len(reduced)


def require_window(op: Op, rank: int) -> tuple[Shape, Shape, Shape]:
    """The op's offsets, sizes and strides."""
    offsets, sizes, strides = [
        op.attrs.integers(f"static_{name}") for name in ("offsets", "sizes", "strides")
    ]
    for name, listed in (("offset", offsets), ("size", sizes), ("stride", strides)):
        require_count(len(listed), rank, f"{name}(s), one for each dimension", "[")
    require(
        all(each >= 0 or each == DYNAMIC for each in offsets + sizes),
        "offsets and sizes cannot be negative",
        "-",
    )
    return offsets, sizes, strides


def require_slice_type(op: Op, part: Value, sizes: Shape) -> None:
    if not is_rank_reduced(sizes, part.type.shape):
        require_shape(op, part, sizes, exactly=True)


@rule(tensor.EXTRACT_SLICE, tensor.INSERT_SLICE, tensor.PARALLEL_INSERT_SLICE)
def _slice(op: Op) -> None:
    part, whole = (op.result, op.operands[0]) if op.kind is tensor.EXTRACT_SLICE else op.operands[:2]
    offsets, sizes, strides = require_window(op, whole.type.rank)
    require_element(op, part, whole.type.element)
    require_slice_type(op, part, sizes)
    for position, extent in enumerate(whole.type.shape):
        offset, size, stride = offsets[position], sizes[position], strides[position]
        reached = offset if DYNAMIC in (offset, size, stride) else max(offset, offset + (size - 1) * stride)
        if extent != DYNAMIC and reached >= extent and (extent or size or offset):
            message = f"the slice reaches index {reached} of dimension {position}, whose size is {extent}"
            raise invalid(message, token="[")


def _total(sizes: list[int]) -> int:
    return DYNAMIC if DYNAMIC in sizes else sum(sizes)


@rule(tensor.CONCAT)
def _concat(op: Op) -> None:
    require(op.operands, "this op needs an operand")
    dimension = require_dimension(op, "dim", op.result.type.rank)
    shape = [DYNAMIC] * op.result.type.rank
    for operand in op.operands:
        require_element(op, operand, op.result.type.element)
        require_shape(op, operand, shape)
        shape = [max(pair) for pair in zip(shape, operand.type.shape, strict=True)]
        shape[dimension] = DYNAMIC
    shape[dimension] = _total([operand.type.shape[dimension] for operand in op.operands])
    require_shape(op, op.result, shape)


@rule(tensor.PAD)
def _pad(op: Op) -> None:
    source, result = op.operands[0].type, op.result.type
    low, high = op.attrs.integers("static_low"), op.attrs.integers("static_high")
    for name, listed in (("low", low), ("high", high)):
        require_count(len(listed), source.rank, f"`{name}` padding(s), one for each dimension", name)
    require(all(each >= 0 or each == DYNAMIC for each in low + high), "padding cannot be negative", "-")
    padded = [_total(list(sizes)) for sizes in zip(low, source.shape, high, strict=True)]
    require_shape(op, op.result, (DYNAMIC,) * source.rank)
    for position, size in enumerate(padded):
        if size not in (DYNAMIC, result.shape[position]):
            raise invalid(
                f"dimension {position} is padded to {size}, but the result is {result.text}", token="low"
            )


@rule(tensor.GATHER, tensor.SCATTER)
def _coordinates(op: Op) -> None:
    is_gather = op.kind is tensor.GATHER
    name = "gather_dims" if is_gather else "scatter_dims"
    dims, indices = op.attrs.integers(name), op.operands[-1]
    slices, whole = (op.result, op.operands[0]) if is_gather else op.operands[:2]
    require_kind(op, [indices], INDICES)
    in_range = sorted(set(dims) & set(range(whole.type.rank)))
    require(dims and list(dims) == in_range, f"`{name}` must list dimensions in rising order", name)
    batch = without(indices.type.shape, indices.type.rank - 1)
    require_shape(op, indices, (*batch, len(dims)), exactly=True)
    if slices.type.shape != batch + tuple(
        [size for at, size in enumerate(whole.type.shape) if at not in dims]
    ):
        require_shape(
            op,
            slices,
            batch + tuple([1 if at in dims else size for at, size in enumerate(whole.type.shape)]),
            exactly=True,
        )
    require(is_gather or "unique" in op.attrs, "a scatter must be marked `unique`")
