"""Freezing scalar regions into interned bodies and payloads, and thawing them for editing."""

from typing import Final

from dispatchlens.ir.affine import AffineMap
from dispatchlens.ir.cloning import clone_region
from dispatchlens.ir.core import Body, Payload, Region, Value, free_value
from dispatchlens.ir.interning import intern_table
from dispatchlens.ir.structure import StructureKey, structure_key

_BODIES: Final[dict[StructureKey, Body]] = intern_table()
_PAYLOADS: Final[dict[tuple[Body, tuple[AffineMap, ...], tuple[str, ...], int], Payload]] = intern_table()


def payload(
    body: Body, maps: tuple[AffineMap, ...] = (), iterators: tuple[str, ...] = (), input_count: int = 0
) -> Payload:
    key = (body, maps, iterators, input_count)
    return _PAYLOADS.get(key) or _PAYLOADS.setdefault(key, Payload(body, maps, iterators, input_count))


def freeze(region: Region) -> tuple[Body, list[Value]]:
    """Use up `region`. Return its interned body, and the outer values that the body captures."""
    key, outer = structure_key(region)
    body = _BODIES.get(key)
    if body is None:
        captures = [free_value(value.type) for value in outer]
        copy = clone_region(region, dict(zip(outer, captures, strict=True)))
        for op in copy.walk():
            op.origins = ()
        body = _BODIES.setdefault(key, Body(copy, captures))
    if outer:
        for op in region.walk():
            op.set_operands([])
    return body, outer


def thaw(body: Body, captures: list[Value]) -> Region:
    """An editable copy of `body` that uses the given outer values."""
    return clone_region(body.region, dict(zip(body.captures, captures, strict=True)))
