"""Reassociations: which dimensions of the higher-rank side of a reshape make up each of the lower's."""

from collections.abc import Sequence

from dispatchlens.ir.attributes import Attrs, attributes
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.types import DYNAMIC, Shape, Type, element_count

Groups = tuple[tuple[int, ...], ...]


def consecutive_groups(lengths: Sequence[int]) -> Groups:
    groups, start = [], 0
    for length in lengths:
        groups.append(tuple(range(start, start + length)))
        start += length
    return tuple(groups)


def groups_keeping(rank: int, kept: Sequence[int]) -> Groups:
    """Groups that merge every other dimension into the kept one before it, or else into the first."""
    starts = [0, *kept[1:], rank] if kept else []
    return tuple([tuple(range(starts[each], starts[each + 1])) for each in range(len(kept))])


@memoized
def squeezing_groups(shape: Shape) -> Groups:
    """Groups that merge each unit dimension into the next that is not, or else into the last."""
    ends = [each + 1 for each, size in enumerate(shape) if size != 1]
    starts = [0, *ends[:-1], len(shape)]
    return consecutive_groups([starts[each + 1] - starts[each] for each in range(len(ends))])


@memoized
def collapse_of(source: Type, groups: Groups) -> tuple[Type, Attrs]:
    """The result type and the attributes of a collapse."""
    shape = tuple([element_count(tuple([source.shape[each] for each in group])) for group in groups])
    return source.with_shape(shape), attributes({"reassociation": groups})


@memoized
def expansion_attrs(result: Type, groups: Groups) -> Attrs:
    return attributes({"reassociation": groups, "static_output_shape": result.shape})


@memoized
def nest(outer: Groups, inner: Groups) -> Groups:
    """One reshape for two in the same direction; `outer` belongs to the lower-rank one."""
    return tuple([tuple([each for middle in group for each in inner[middle]]) for group in outer])


def _run_with_product(wide: Shape, start: int, wanted: int) -> range | None:
    """The first run of static sizes from `start` on that multiply to `wanted`."""
    product = 1
    for position in range(start, len(wide)):
        if wide[position] == DYNAMIC:
            start, product = position + 1, 1
            continue
        product *= wide[position]
        while product > wanted and start < position:
            product //= wide[start]
            start += 1
        if product == wanted:
            return range(start, position + 1)
    return None


def _group_ends(wide: Shape, narrow: Shape) -> list[int] | None:
    """Where each group ends, if each takes as little as it can and a dynamic one takes what is skipped."""
    ends: list[int] = []
    for number, size in enumerate(narrow):
        start = ends[-1] if ends else 0
        if size == DYNAMIC:
            run = range(start, wide.index(DYNAMIC, start) + 1) if DYNAMIC in wide[start:] else None
        else:
            run = _run_with_product(wide, start, size)
        if run is None or (run.start > start and (not number or narrow[number - 1] != DYNAMIC)):
            return None
        ends[-1:] = [run.start, run.stop] if ends else [run.stop]
    takes_rest = narrow[-1] == DYNAMIC or all(size == 1 for size in wide[ends[-1] :])
    return [*ends[:-1], len(wide)] if takes_rest else None


@memoized
def infer_groups(wide: Shape, narrow: Shape) -> Groups | None:
    """Groups that collapse `wide` into `narrow`, if a search from either end finds the same ones."""
    if len(wide) <= len(narrow):
        return None
    if not narrow:
        return () if all(size in (1, DYNAMIC) for size in wide) else None
    ends, from_back = _group_ends(wide, narrow), _group_ends(wide[::-1], narrow[::-1])
    if ends is None or from_back is None:
        return None
    for end, other in zip(ends[:-1], [len(wide) - each for each in reversed(from_back[:-1])], strict=True):
        disputed = wide[min(end, other) : max(end, other)]
        if any(size != 1 for size in disputed):
            return None
    return consecutive_groups([end - start for start, end in zip([0, *ends], ends, strict=False)])


@memoized
def regroup(wide: Shape, wide_groups: Groups, narrow: Shape, narrow_groups: Groups) -> Groups | None:
    """Groups from `wide` straight to `narrow`, given that both collapse to one shape."""
    if not wide_groups:
        return infer_groups(wide, narrow)
    lengths: list[int] = []
    for wide_group, narrow_group in zip(wide_groups, narrow_groups, strict=True):
        wide_part = wide[wide_group[0] : wide_group[-1] + 1]
        narrow_part = narrow[narrow_group[0] : narrow_group[-1] + 1]
        if wide_part.count(DYNAMIC) > 1 and narrow_part.count(DYNAMIC) > 1:
            return None
        same = consecutive_groups([1] * len(wide_part))
        found = same if wide_part == narrow_part else infer_groups(wide_part, narrow_part)
        if found is None:
            return None
        lengths += [len(group) for group in found]
    return consecutive_groups(lengths)


@memoized
def coarsen(fine: Groups, coarse: Groups) -> Groups | None:
    """Which groups of `fine` make up each of `coarse`, if no group of `fine` straddles two."""
    ends = [group[-1] for group in fine]
    if any(group[-1] not in ends for group in coarse):
        return None
    counts = [0] + [ends.index(group[-1]) + 1 for group in coarse]
    return consecutive_groups([counts[each + 1] - counts[each] for each in range(len(coarse))])


@memoized
def adds_unit_dims(groups: Groups, wide: Shape) -> bool:
    return any(len(group) > 1 and any(wide[each] == 1 for each in group) for group in groups)


def inverted(permutation: Sequence[int]) -> tuple[int, ...]:
    return tuple([permutation.index(each) for each in range(len(permutation))])
