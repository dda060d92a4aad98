"""Attributes: hashable, immutable values attached to ops.

An attribute is one of the classes here, a `Type`, an `AffineMap`, a `str` (a string, or a keyword
in an op's own syntax), a `tuple` (an array), or an `int` (a number in an op's own syntax).
"""

from __future__ import annotations

import re
import struct
from typing import Final

from dispatchlens.ir.affine import AffineMap
from dispatchlens.ir.interning import intern_table
from dispatchlens.ir.types import F32, I1, Type

Attribute = object

BARE_NAME: Final = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)


class Spelled:
    """An attribute that is equal to any other with the same spelling."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spelled) and self.text == other.text


UNIT: Final = Spelled("unit")

_PACKING: Final = {"f16": "<e", "f32": "<f", "f64": "<d"}
_INFINITY: Final = float("inf")


def float_from_bits(bits: int, type: Type) -> float:
    if type.text == "bf16":
        return float_from_bits(bits << 16, F32)
    if type.text in _PACKING:
        return float(struct.unpack(_PACKING[type.text], bits.to_bytes(type.width // 8, "little"))[0])
    return float("nan")


def round_float(value: float, type: Type) -> float:
    """The nearest value of `type`. Types other than f16, f32 and f64 keep the written value."""
    packing = _PACKING.get(type.text)
    try:
        return float(struct.unpack(packing, struct.pack(packing, value))[0]) if packing else value
    except OverflowError:
        return _INFINITY if value > 0 else -_INFINITY


def wrap_integer(value: int, type: Type) -> int:
    """Signless integers are held as signed, as MLIR prints them; i1 is held as 0 or 1."""
    modulus = 1 << type.width
    value %= modulus
    is_unsigned = type.width <= 1 or type.text.startswith("u")
    return value if is_unsigned or value < modulus >> 1 else value - modulus


def _float_literal(value: float, type: Type) -> str:
    if value == value and abs(value) != _INFINITY:
        mantissa, mark, exponent = repr(value).partition("e")
        return f"{mantissa}{'' if '.' in mantissa else '.0'}{mark}{exponent}"
    packed = struct.pack(_PACKING.get(type.text, "<f"), value)[::-1]
    return "0x" + packed[: type.width // 8].hex().upper()


class Number(Spelled):
    """A typed integer, float or boolean. Make one with `number`."""

    __slots__ = ("value", "type", "literal")

    def __init__(self, value: int | float, type: Type, literal: str) -> None:
        super().__init__(literal if type is I1 else f"{literal} : {type.text}")
        self.value = value
        self.type = type
        self.literal = literal


def number(value: int | float, type: Type) -> Number:
    if type.is_float:
        rounded = round_float(float(value), type)
        return Number(rounded, type, _float_literal(rounded, type))
    wrapped = wrap_integer(int(value), type)
    return Number(wrapped, type, ("true" if wrapped else "false") if type is I1 else str(wrapped))


class Elements(Spelled):
    """A tensor constant. Its data stays as written in `literal` until a run needs it."""

    __slots__ = ("keyword", "literal", "type", "splat")

    def __init__(self, keyword: str, literal: str, type: Type, splat: Number | None = None) -> None:
        super().__init__(f"{keyword}<{literal}> : {type.text}")
        self.keyword = keyword  # `dense`, `dense_resource` or `sparse`.
        self.literal = literal
        self.type = type
        self.splat = splat  # The value of every element, if they are known to be equal.


def splat(value: Number, type: Type) -> Elements:
    return Elements("dense", value.literal, type, value)


class DenseArray(Spelled):
    """`array<i64: 1, 2>`."""

    __slots__ = ("values", "element")

    def __init__(self, values: tuple[int | float, ...], element: Type) -> None:
        items = ", ".join([number(value, element).literal for value in values])
        super().__init__(f"array<{element.text}{': ' if values else ''}{items}>")
        self.values = values
        self.element = element


class SymbolRef(Spelled):
    """`@name`, or `@outer::@inner`."""

    __slots__ = ("path",)

    def __init__(self, path: tuple[str, ...]) -> None:
        super().__init__("::".join(["@" + name_text(name) for name in path]))
        self.path = path


class DialectAttribute(Spelled):
    """`#dialect.name<body> : type`, or a built-in such as `strided<...>` that we do not look into.

    Aliases in `body` are already expanded. `syntax.attribute_parser.parameters` reads its fields.
    """

    __slots__ = ("name", "body", "type")

    def __init__(self, name: str, body: str | None = None, type: Type | None = None) -> None:
        super().__init__(name + ("" if body is None else f"<{body}>") + (f" : {type.text}" if type else ""))
        self.name = name
        self.body = body
        self.type = type


class Attrs:
    """An interned dictionary of attributes. Make one with `attributes`."""

    __slots__ = ("entries",)

    def __init__(self, entries: dict[str, Attribute]) -> None:
        self.entries = entries

    def __repr__(self) -> str:
        return dictionary_text(self.entries)

    def __contains__(self, name: str) -> bool:
        return name in self.entries

    def get(self, name: str) -> Attribute:
        return self.entries.get(name)

    def updated(self, name: str, value: Attribute) -> Attrs:
        """A copy with `name` set, or removed if `value` is None."""
        return attributes({**self.entries, name: value})

    def integer(self, name: str, default: int = 0) -> int:
        value = plain(self.entries.get(name))
        return value if isinstance(value, int) else default

    def integers(self, name: str) -> tuple[int, ...]:
        value = self.entries.get(name)
        value = value if isinstance(value, tuple) else plain(value)
        return value if isinstance(value, tuple) else ()

    def groups(self, name: str) -> tuple[tuple[int, ...], ...]:
        """A list of integer lists, such as a reshape's reassociation."""
        value = self.entries.get(name)
        return value if isinstance(value, tuple) else ()

    def string(self, name: str) -> str:
        value = self.entries.get(name)
        return value if isinstance(value, str) else ""

    def symbol(self, name: str) -> str:
        """The outermost name of a symbol reference."""
        value = self.entries.get(name)
        return value.path[0] if isinstance(value, SymbolRef) else ""

    def map(self, name: str) -> AffineMap:
        value = self.entries[name]
        assert isinstance(value, AffineMap)
        return value


_ATTRS: Final[dict[frozenset[tuple[str, Attribute]], Attrs]] = intern_table()


def attributes(entries: dict[str, Attribute]) -> Attrs:
    """Intern `entries`, less those that are None."""
    present = {name: value for name, value in entries.items() if value is not None}
    key = frozenset(present.items())
    return _ATTRS.get(key) or _ATTRS.setdefault(key, Attrs(present))


NO_ATTRS: Final = attributes({})


def plain(attribute: Attribute) -> Attribute:
    """Strip the types off integers and integer arrays, as an op's own syntax does."""
    if isinstance(attribute, Number) and not attribute.type.is_float:
        return attribute.value
    if isinstance(attribute, DenseArray):
        return attribute.values
    if isinstance(attribute, tuple):
        return tuple([plain(item) for item in attribute])
    return attribute


def string_text(value: str) -> str:
    encoded = value.encode("utf-8", "surrogateescape")
    kept = [chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in encoded]
    return f'"{"".join(kept)}"'


def name_text(name: str) -> str:
    return name if BARE_NAME.fullmatch(name) else string_text(name)


def dictionary_text(entries: dict[str, Attribute]) -> str:
    items = [
        name_text(name) if entries[name] == UNIT else f"{name_text(name)} = {attribute_text(entries[name])}"
        for name in sorted(entries)
    ]
    return "{" + ", ".join(items) + "}"


def attribute_text(attribute: Attribute) -> str:
    if isinstance(attribute, str):
        return string_text(attribute)
    if isinstance(attribute, tuple):
        return f"[{', '.join([attribute_text(item) for item in attribute])}]"
    return repr(attribute)
