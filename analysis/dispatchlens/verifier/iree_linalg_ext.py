"""Rules for the iree_linalg_ext dialect."""

from itertools import accumulate
from typing import Final

from dispatchlens.dialects import iree_linalg_ext as ext
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import OpKind, kinds_of
from dispatchlens.ir.types import DYNAMIC, I1, I32, INDEX, Shape
from dispatchlens.verifier.linalg import indexed_loops, require_map_ranks
from dispatchlens.verifier.rules import (
    INDEX_ONLY,
    INDICES,
    SHAPED,
    constrain,
    invalid,
    invalid_value,
    require,
    require_arguments,
    require_body,
    require_count,
    require_dimension,
    require_element,
    require_kind,
    require_permutation,
    require_shape,
    require_tied_results,
    rule,
    sizes_agree,
    without,
)

_WINOGRAD: Final = (ext.WINOGRAD_INPUT, ext.WINOGRAD_FILTER, ext.WINOGRAD_OUTPUT)
_COUNTS: Final[dict[OpKind, tuple[tuple[int, ...], tuple[int, ...]]]] = {
    ext.ATTENTION: ((4, 5), (1,)),
    ext.ONLINE_ATTENTION: ((4, 5), (3,)),
    ext.FFT: ((1, 3), (2,)),
    ext.SCAN: ((1,), (2,)),
    ext.TOPK_V2: ((1, 2), (1, 2)),
    ext.GROUP_MATMUL: ((4,), (1,)),
    ext.GROUP_MMT4D: ((5,), (1,)),
    **dict.fromkeys([ext.TOPK, ext.ARG_COMPARE], ((1, 2), (2,))),
    **dict.fromkeys([ext.SCATTER, ext.GATHER, ext.QUANTIZE_AFFINE, ext.DEQUANTIZE_AFFINE], ((2, 3), (1,))),
    **dict.fromkeys([ext.MAP_LOAD, ext.MAP_STORE, ext.IM2COL, *_WINOGRAD], ((1,), (1,))),
}
"""The numbers of `ins` and of `outs` that an op may have."""

constrain([ext.INDEX], INDEX_ONLY)


@rule(*[kind for kind in kinds_of("iree_linalg_ext") if kind not in (ext.INDEX, ext.YIELD)])
def _operands(op: Op) -> None:
    for keyword, group, allowed in zip(
        ("ins", "outs"), ("inputs", "outputs"), _COUNTS.get(op.kind, ()), strict=False
    ):
        if len(op.group(group)) not in allowed:
            raise invalid(
                f"this op takes {' or '.join([str(each) for each in allowed])} `{keyword}`", token=keyword
            )
    require_kind(op, op.inits, SHAPED)
    if op.kind not in (ext.FFT, ext.CUSTOM_OP):
        require_kind(op, op.inputs[:1], SHAPED)
    require_tied_results(op)
    require_kind(op, op.group("index_base") if op.kind is ext.ARG_COMPARE else [], INDEX_ONLY)


@rule(ext.SCATTER, ext.GATHER)
def _indexed(op: Op) -> None:
    slices, whole = (op.inputs[0], op.inits[0]) if op.kind is ext.SCATTER else (op.inits[0], op.inputs[0])
    indices, depth = op.inputs[1], len(op.attrs.integers("dimension_map"))
    require_kind(op, [indices], INDICES)
    require(indices.type.rank, "the indices need a dimension")
    require(
        0 < depth <= whole.type.rank,
        f"`dimension_map` must list 1 to {whole.type.rank} dimensions",
        "dimension_map",
    )
    require_permutation(op, "dimension_map", depth)
    batch_rank = slices.type.rank - (whole.type.rank - depth)
    if batch_rank < 0:
        raise invalid_value(op, slices, f"this operand needs at least {whole.type.rank - depth} dimension(s)")
    batch = slices.type.shape[:batch_rank]
    if depth > 1 or indices.type.rank != batch_rank:
        require_shape(op, indices, (*batch, DYNAMIC))
    require_shape(op, indices, batch + indices.type.shape[batch_rank:], exactly=True)
    require_shape(op, slices, batch + whole.type.shape[depth:])
    for mask in op.inputs[2:]:
        require(mask.type.element.text in ("i1", "i8"), "a mask has elements of type i1 or i8")
        require_shape(op, mask, batch)
    if op.kind is ext.SCATTER:
        element = whole.type.element
        require_element(op, slices, element)
        require(not element.is_index, "a scatter combines integers, floats or complex numbers")
        require_body(op, [element] * 2, [element])


@rule(ext.MAP_LOAD, ext.MAP_STORE)
def _remapping(op: Op) -> None:
    source, output = op.inputs[0].type, op.inits[0].type
    require_element(op, op.inits[0], source.element)
    if op.kind is ext.MAP_LOAD:
        require_body(op, [INDEX] * output.rank, [INDEX] * source.rank + [source.element])
    else:
        require(source.rank, "the input needs a dimension")
        require_body(op, [INDEX] * source.rank, [INDEX] * output.rank + [I1])


@rule(ext.SORT)
def _sort(op: Op) -> None:
    require(op.inputs, "a sort takes its tensors as `ins`, and one `outs` for each", "outs")
    require_count(len(op.inits), len(op.inputs), "`outs`, one for each of `ins`", "outs")
    require_dimension(op, "dimension", op.inputs[0].type.rank)
    for source, output in zip(op.inputs, op.inits, strict=True):
        require_element(op, output, source.type.element)
        require_shape(op, source, op.inputs[0].type.shape)
        require_shape(op, output, source.type.shape)
    require_body(op, [each.type.element for each in op.inputs for _ in range(2)], [I1])


@rule(ext.FFT)
def _fft(op: Op) -> None:
    require(not op.inputs[0].type.is_shaped, "the stage must be a scalar", "ins")
    require(op.inits[0].type.rank, "the `outs` need a dimension", "outs")
    length = op.inits[0].type.shape[-1]
    require(
        length == DYNAMIC or length & (length - 1) == 0,
        f"the length must be a power of two, not {length}",
        "outs",
    )


@rule(ext.SCAN)
def _scan(op: Op) -> None:
    source, (output, accumulator) = op.inputs[0].type, op.inits
    require_element(op, output, source.element)
    require_element(op, accumulator, source.element)
    require_shape(op, output, source.shape)
    require_shape(op, accumulator, without(source.shape, require_dimension(op, "dimension", source.rank)))


@rule(ext.TOPK, ext.TOPK_V2, ext.ARG_COMPARE)
def _selection(op: Op) -> None:
    (source, *given_indices), (best, *indices) = op.group("inputs"), op.inits
    shape, element = source.type.shape, source.type.element
    dimension = require_dimension(op, "dimension", source.type.rank)
    require_element(op, best, element)
    if op.kind is ext.ARG_COMPARE:
        require_shape(op, best, without(shape, dimension), exactly=True)
        require(
            not (given_indices and op.group("index_base")),
            "give indices or an `index_base`, not both",
            "index_base",
        )
    else:
        require_shape(op, best, (*shape[:dimension], DYNAMIC, *shape[dimension + 1 :]))
    if op.kind is ext.TOPK_V2 and DYNAMIC not in (shape[dimension], best.type.shape[dimension]):
        require(
            0 < best.type.shape[dimension] <= shape[dimension],
            f"k must be from 1 to {shape[dimension]}",
            "outs",
        )
    _require_indices(op, given_indices, indices)
    require_body(op, [element] * 2, [I1])


def _require_indices(op: Op, given: list[Value], returned: list[Value]) -> None:
    require(returned or not given, "indices in `ins` need indices in `outs`", "outs")
    for indices in returned:
        require_shape(op, indices, op.inits[0].type.shape)
        if op.kind is not ext.TOPK:
            require_kind(op, [indices], INDICES)
    for indices in given:
        require_shape(op, indices, op.inputs[0].type.shape, exactly=op.kind is ext.ARG_COMPARE)
        require_element(op, indices, I32 if op.kind is ext.TOPK else returned[0].type.element)
        require_element(op, returned[0], indices.type.element)


@rule(ext.ATTENTION, ext.ONLINE_ATTENTION, ext.QUANTIZE_AFFINE, ext.DEQUANTIZE_AFFINE)
def _mapped(op: Op) -> None:
    maps, operands = op.payload.maps, op.inputs + op.inits
    require(maps, "this op needs `indexing_maps`")
    loop_count = maps[0].dim_count
    require_map_ranks(operands, maps, loop_count)
    require(
        all(-1 not in each.dims and not each.symbol_count for each in maps),
        "each result of an indexing map must be a loop",
        "indexing_maps",
    )
    lengths = [DYNAMIC] * loop_count
    for position, indexing in enumerate(maps):
        for loop, size in zip(indexing.dims, operands[position].type.shape, strict=False):
            if not sizes_agree(lengths[loop], size):
                raise invalid(
                    f"loop d{loop} has length {size} in this operand, but {lengths[loop]} in an earlier one",
                    position,
                )
            lengths[loop] = max(lengths[loop], size)
    _require_loops(indexed_loops(op.payload.body, ext.INDEX.name), loop_count)


def _require_loops(loops: list[int], loop_count: int) -> None:
    for loop in loops:
        require(
            0 <= loop < loop_count,
            f"there is no loop {loop}: the op has {loop_count}",
            f"{ext.INDEX.name} {loop}",
        )


@rule(ext.ATTENTION, ext.ONLINE_ATTENTION)
def _attention(op: Op) -> None:
    body = op.payload.body
    if not op.inputs[3].type.is_float:
        raise invalid("the scale must be a float", 3)
    require(body.args and body.args[0].type.is_float, "the body takes the score, a float", "^")
    require_count(len(body.yields), 1, "value from the body", ext.YIELD.name)


@rule(ext.QUANTIZE_AFFINE)
def _quantize(op: Op) -> None:
    require_kind(op, op.inits, INDICES)
    require("quant_min" in op.attrs and "quant_max" in op.attrs, "this op needs `quant_min` and `quant_max`")
    require(
        op.attrs.integer("quant_min") < op.attrs.integer("quant_max"),
        "`quant_min` must be below `quant_max`",
        "quant_min",
    )


@rule(ext.EXP_REDUCTION)
def _exp_reduction(op: Op) -> None:
    name = "exp_reduced_operands"
    require(
        all(
            len(each.used_dims) == sum([bool(result.used_dims) for result in each.results])
            for each in op.payload.maps
        ),
        "a map cannot repeat a loop",
        "indexing_maps",
    )
    require(
        all(0 < each < len(op.inits) for each in op.attrs.integers(name)),
        f"`{name}` must list `outs` after the first",
        name,
    )
    require(
        not indexed_loops(op.payload.body, "linalg.index"),
        "this op's body cannot use `linalg.index`",
        "linalg.index",
    )
    require_count(len(op.payload.maps), len(op.inputs + op.inits), "indexing map(s)", "indexing_maps")


@rule(ext.CUSTOM_OP)
def _custom(op: Op) -> None:
    require_count(
        len(op.payload.maps), len(op.operands), "indexing map(s), one for each operand", "indexing_maps"
    )
    mapped = [
        pair
        for pair in zip(op.operands, op.payload.maps, strict=True)
        if pair[1].dim_count or pair[1].results
    ]
    for operand, indexing in mapped:
        require_count(indexing.dim_count, op.payload.loop_count, "dimension(s) in each map", "indexing_maps")
        require_count(
            indexing.symbol_count, mapped[0][1].symbol_count, "symbol(s) in each map", "indexing_maps"
        )
        require_shape(op, operand, (DYNAMIC,) * len(indexing.results))
    require_count(len(op.regions[0].blocks), 1, "block in the region")
    types = [each.type for each in op.operands]
    require(
        all(each.is_tensor or each.is_scalar for each in types), "the operands must be tensors or scalars"
    )
    require_arguments(
        op.entry.args, [each.with_shape((DYNAMIC,) * each.rank) if each.is_tensor else each for each in types]
    )
    _require_loops(
        [each.attrs.integer("dim") for each in op.entry.ops() if each.kind is ext.INDEX],
        op.payload.loop_count,
    )


@rule(ext.IM2COL)
def _im2col(op: Op) -> None:
    def length(name: str) -> int:
        return len(op.attrs.groups(name))

    source, output = op.inputs[0].type, op.inits[0].type
    batch, windows, channels = length("batch_pos"), length("m_pos"), length("k_pos")
    require_count(
        batch + windows + channels, source.rank, "entries in `batch_pos`, `m_pos` and `k_pos` together"
    )
    for name in ("static_kernel_size", "strides", "dilations"):
        require_count(length(name), windows, "entries, as in `m_pos`", name.removeprefix("static_"))
    for name in ("offsets", "output_sizes"):
        require_count(
            length(f"static_{name}"), output.rank, "entries, one for each dimension of the output", name
        )
    ends = [0, *accumulate([len(sizes) for sizes in op.attrs.groups("static_output_sizes")])]
    is_split = (
        ends[batch : batch + 1] == [batch] and batch + windows in ends and ends[-1] == source.rank + windows
    )
    require(
        is_split, "`output_sizes` must list the batch, then the M sizes, then the K sizes", "output_sizes"
    )
    require_permutation(op, "input_k_perm", windows + channels)
    require_permutation(op, "output_perm", output.rank)
    for name, rank in (("input_pad", source.rank), ("output_pad", output.rank)):
        lengths = {length(f"static_{name}_low"), length(f"static_{name}_high")}
        require(lengths in ({0}, {rank}), f"`{name}_low` and `{name}_high` need {rank} entries each", name)
        require(lengths == {0} or op.group("pad_value"), "padding needs a `pad_value`", name)


def _tile_count(size: int, kernel: int, tile: int) -> int:
    return DYNAMIC if size == DYNAMIC else -(-(size - kernel + 1) // tile)


def _winograd_shape(op: Op, shape: Shape, dims: tuple[int, ...], kernel: int, tile: int) -> Shape:
    """The output's shape, for an input that is more than one tile."""
    tiles = (tile + kernel - 1,) * 2
    if op.kind is ext.WINOGRAD_FILTER:
        require(
            all(shape[each] == kernel for each in dims), f"the kernel's sizes must be {kernel}", "kernel_size"
        )
        return tiles + (shape[2:] if dims == (0, 1) else (shape[1], shape[0]))
    if op.kind is ext.WINOGRAD_INPUT:
        counts = tuple([_tile_count(shape[each], kernel, tile) for each in dims])
        return (*tiles, shape[0], *counts, shape[3 if dims == (1, 2) else 1])
    image = tuple([DYNAMIC if size == DYNAMIC else size * tile for size in shape[3:5]])
    return (shape[2], *image, shape[5]) if dims == (1, 2) else (shape[2], shape[5], *image)


@rule(*_WINOGRAD)
def _winograd(op: Op) -> None:
    source, output = op.inputs[0].type, op.inits[0]
    kernel, tile = op.attrs.integer("kernel_size"), op.attrs.integer("output_tile_size")
    require(tile > 0, "`output_tile_size` must be positive", "output_tile_size")
    full_rank = 6 if op.kind is ext.WINOGRAD_OUTPUT else 4
    require(source.rank in (2, full_rank), f"the input must have rank 2 or {full_rank}", "ins")
    require_element(op, output, source.element)
    if source.rank == 2:
        require(max(source.shape) < tile + kernel, "an input of rank 2 must fit in one tile", "ins")
        require_shape(op, output, (tile if op.kind is ext.WINOGRAD_OUTPUT else tile + kernel - 1,) * 2)
        return
    name, first = (
        ("kernel_dimensions", (0, 1)) if op.kind is ext.WINOGRAD_FILTER else ("image_dimensions", (1, 2))
    )
    dims = op.attrs.integers(name)
    require(dims in (first, (2, 3)), f"`{name}` must be {list(first)} or [2, 3]", name)
    require_shape(op, output, _winograd_shape(op, source.shape, dims, kernel, tile))
