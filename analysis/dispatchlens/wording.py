"""Counts and sizes in words."""

from collections.abc import Sequence
from math import prod

from dispatchlens.ir.types import DYNAMIC, Type


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def _scaled(value: float, step: int, units: Sequence[str]) -> str:
    for unit in units:
        if value < 999.5:
            return f"{value:.3g} {unit}".rstrip()
        value /= step
    return f"{value * step:.3g} {units[-1]}"


def quantity(count: float) -> str:
    """Such as `14.5 M`."""
    return _scaled(count, 1000, ("", "k", "M", "G", "T", "P"))


def byte_size(count: float) -> str:
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB", "PiB"))


def duration(seconds: float) -> str:
    return _scaled(seconds * 1e9, 1000, ("ns", "µs", "ms", "s"))


def static_count(type: Type) -> int:
    """The number of elements, if each dynamic size is one."""
    return prod([size for size in type.shape if size != DYNAMIC])


def size_of(types: Sequence[Type]) -> str:
    """The memory that tensors take together. IREE packs i2 and i4, but gives each i1 a byte."""
    bits = sum(
        [static_count(type) * (8 if type.element.width == 1 else type.element.width) for type in types]
    )
    size = byte_size(min((bits + 7) // 8, 2**200))
    return size if all(type.is_static for type in types) else f"{size} times the dynamic sizes"
