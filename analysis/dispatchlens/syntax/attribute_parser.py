"""Reading types and attributes, which nest in each other."""

import re
from typing import Final

from dispatchlens.ir import types
from dispatchlens.ir.affine import AffineMap
from dispatchlens.ir.attributes import (
    UNIT,
    Attribute,
    DenseArray,
    DialectAttribute,
    Elements,
    Number,
    SymbolRef,
    attribute_text,
    attributes,
    float_from_bits,
    number,
    splat,
)
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.types import DYNAMIC, FunctionType, Shape, Type
from dispatchlens.outdated.reading import outdated_type
from dispatchlens.syntax.affine_parser import AffineParser
from dispatchlens.syntax.cursor import Cursor, ParseError, readable

Aliases = dict[str, Attribute]

_COMMON_TYPE: Final = re.compile(r"tensor<(?:\d{1,18}x|\?x)*(?:f16|f32|f64|bf16|i\d\d?|index)>")
_COMMON_MAP: Final = re.compile(r"affine_map<\([d\d, ]*\) -> \([d\d, +*]*\)>")
_SIZE: Final = re.compile(r"(?:\d{1,18}|\?|\[\d+\])\s*x")
_PREFIXED_NAME: Final = re.compile(r"[#!][\w$.\-]+", re.ASCII)
_ALIAS_OR_STRING: Final = re.compile(r'"[^"]*"|[#!][\w$\-]+(?![\w$.<\-])|(?:\s|//[^\r\n]*)+', re.ASCII)
_NUMBER: Final = re.compile(r"-?(?:0x[0-9A-Fa-f]+|\d{1,4000}(?:\.\d*(?:[eE][+-]?\d+)?)?)")
_LIST_PUNCTUATION: Final = re.compile(r"[\[\],\s]+")
_ELEMENT_KEYWORDS: Final = ("dense", "dense_resource", "sparse")
_UNMODELLED_KEYWORDS: Final = ("affine_set", "strided")


@memoized
def _common_type(text: str) -> Type:
    return AttributeParser(text, {}).compound_type()


@memoized
def _common_map(text: str) -> AffineMap | None:
    try:
        return AffineParser(Cursor(text, 0, len("affine_map<"))).map()
    except ParseError:
        return None


def literal_number(literal: str, type: Type) -> Number | None:
    """The number that `literal` spells, or None if it does not suit the type."""
    if literal in ("true", "false"):
        return number(literal == "true", type) if type.width == 1 else None
    if "x" in literal:
        bits = int(literal, 16)
        if bits >> type.width > 0 or (type.is_float and bits < 0):
            return None
        if type.is_float:
            return Number(float_from_bits(bits, type), type, f"0x{bits:0{type.width // 4}X}")
        return number(bits, type) if type.is_scalar else None
    if "." in literal:
        return number(float(literal), type) if type.is_float else None
    value = int(literal)
    fits = -(1 << type.width) <= 2 * value and value < 1 << type.width
    return number(value, type) if fits and (type.is_integer or type.is_index) else None


class AttributeParser(Cursor):
    def __init__(self, text: str, aliases: Aliases, base: int = 0, position: int = 0) -> None:
        super().__init__(text, base, position)
        self.aliases = aliases

    def type(self) -> Type:
        common = self.match(_COMMON_TYPE)
        return _common_type(common) if common else self.compound_type()

    def types(self) -> list[Type]:
        return self.separated(self.type)

    def result_types(self) -> list[Type]:
        """One type, or any number in parentheses."""
        return self.delimited("()", self.type) if self.at("(") else [self.type()]

    def function_type(self) -> FunctionType:
        inputs = self.delimited("()", self.type)
        self.expect("->")
        return types.function_type(tuple(inputs), tuple(self.result_types()))

    def compound_type(self) -> Type:
        if self.at("("):
            return self.function_type()
        if self.at("!"):
            return self._dialect_type()
        word = self.peek_word()
        if types.SCALAR_NAME.fullmatch(word) or word == "none":
            return types.named_type(self.word())
        if word in ("tensor", "memref", "vector"):
            return self._shaped_type(self.word())
        if self.accept_word("complex"):
            self.expect("<")
            part = self.type()
            self.expect(">")
            return types.complex_type(part)
        if self.accept_word("tuple"):
            return types.named_type(f"tuple<{self.angle_body()}>")
        raise self.expected("a type")

    def shape(self) -> Shape:
        sizes = []
        while size := self.match(_SIZE):
            sizes.append(DYNAMIC if size[0] == "?" else int(size.strip("[]x \t\r\n")))
        return tuple(sizes)

    def _shaped_type(self, container: str) -> Type:
        opening = self.position
        self.expect("<")
        if self.at("*") or (
            container == "vector" and "[" in self.text[opening : self.text.find(">", opening)]
        ):
            self.position = opening
            return types.named_type(f"{container}<{self.angle_body()}>")
        shape = self.shape()
        element = self.type()
        extras = self.separated(self.attribute) if self.accept(",") else []
        self.expect(">")
        if container == "tensor":
            return types.tensor_type(shape, element, extras[0] if extras else None)
        layout = ", ".join([attribute_text(extra) for extra in extras])
        return types.buffer_type(container, shape, element, layout or None)

    def _dialect_type(self) -> Type:
        start = self.offset
        name = self.require(_PREFIXED_NAME, "a type")
        if name.startswith("!flow.dispatch.") and (old := outdated_type(self, name)) is not None:
            return old
        if name == "!iree_tensor_ext.dispatch.tensor":
            self.expect("<")
            access = self.word("`readonly`, `readwrite` or `writeonly`")
            self.expect(":")
            bound = self.type()
            self.expect(">")
            return types.dispatch_tensor_type(access, bound)
        if self._at_attached_body():
            return types.named_type(f"{name}<{self.angle_body()}>")
        found = types.named_type(name) if "." in name else self.aliases.get(name)
        if not isinstance(found, Type):
            raise self.error_since(start, f"the type alias `{name}` is not defined")
        return found

    def _at_attached_body(self) -> bool:
        return self.consumed == self.position and self.at("<")

    def _expand(self, found: re.Match[str]) -> str:
        text = found[0]
        if text in self.aliases:
            return attribute_text(self.aliases[text])
        return readable(text) if text[0] in '"#!' else " "

    def angle_body(self) -> str:
        """The inside of `<...>`, with aliases expanded and spacing evened out."""
        if not self.at("<"):
            raise self.expected("`<`")
        return _ALIAS_OR_STRING.sub(self._expand, self.balanced()).strip()

    def attribute(self) -> Attribute:
        first = self.peek()
        if first == '"':
            return self.string()
        if first == "[":
            return tuple(self.delimited("[]", self.attribute))
        if first == "{":
            return attributes(self.dictionary())
        if first == "@":
            return self.symbol_reference()
        if first == "#":
            return self._dialect_attribute()
        if first == "-" or first.isdigit():
            return self.number()
        return self._keyword_attribute(self.peek_word())

    def _keyword_attribute(self, word: str) -> Attribute:
        if word == "affine_map":
            return self.affine_map()
        if word in ("true", "false"):
            return number(self.word() == "true", types.I1)
        if word in _ELEMENT_KEYWORDS:
            return self._elements(self.word())
        if word in _UNMODELLED_KEYWORDS:
            return DialectAttribute(self.word(), self.angle_body())
        if self.accept_word("unit"):
            return UNIT
        if self.accept_word("array"):
            return self._dense_array()
        if word in ("loc", "distinct"):
            start = self.position
            self.word()
            self.balanced()
            if word == "distinct":
                self.balanced()
            return DialectAttribute(readable(self.text[start : self.consumed]))
        if not word and self.peek() not in ("!", "("):
            raise self.expected("an attribute")
        return self.type()

    def affine_map(self) -> AffineMap:
        start = self.position
        if self.at("#"):
            aliased = self._dialect_attribute()
            if not isinstance(aliased, AffineMap):
                raise self.error_since(self.base + start, "this is not an affine map")
            return aliased
        common = self.match(_COMMON_MAP)
        found = _common_map(common) if common else None
        if found is not None:
            return found
        self.position = start
        self.expect_word("affine_map")
        self.expect("<")
        found = AffineParser(self).map()
        self.expect(">")
        return found

    def symbol_reference(self) -> SymbolRef:
        path = [self.symbol()]
        while self.accept("::"):
            path.append(self.symbol())
        return SymbolRef(tuple(path))

    def dictionary(self, brackets: str = "{}") -> dict[str, Attribute]:
        entries: dict[str, Attribute] = {}

        def entry() -> None:
            start = self.offset
            name = self.string() if self.at('"') else self.word("an attribute name")
            if name in entries:
                raise self.error_since(start, f"`{name}` is given twice")
            entries[name] = self.attribute() if self.accept("=") else UNIT

        self.delimited(brackets, entry)
        return entries

    def _dialect_attribute(self) -> Attribute:
        start = self.offset
        name = self.require(_PREFIXED_NAME, "an attribute")
        body = self.angle_body() if self._at_attached_body() else None
        if body is None and "." not in name:
            if name not in self.aliases:
                raise self.error_since(start, f"the alias `{name}` is not defined")
            return self.aliases[name]
        return DialectAttribute(name, body, self.type() if self.accept(":") else None)

    def _typed_number(self, start: int, literal: str, type: Type) -> Number:
        found = literal_number(literal, type)
        if found is None:
            hint = f": write `{literal}.0`" if type.is_float and literal.lstrip("-").isdigit() else ""
            raise self.error_since(start, f"`{literal[:40]}` is not a value of type {type.text}{hint}")
        return found

    def number(self, default: Type | None = None) -> Number:
        start = self.offset
        literal = self.require(_NUMBER, "a number")
        default = default or (types.F64 if "." in literal else types.I64)
        return self._typed_number(start, literal, self.type() if self.accept(":") else default)

    def _dense_array(self) -> DenseArray:
        self.expect("<")
        element = self.type()

        def item() -> int | float:
            start = self.offset
            literal = self.match(_NUMBER) or self.word("a number")
            if literal.isalpha() and literal not in ("true", "false"):
                raise self.error_since(start, "expected a number")
            return self._typed_number(start, literal, element).value

        values = self.separated(item) if self.accept(":") else []
        self.expect(">")
        return DenseArray(tuple(values), element)

    def _elements(self, keyword: str) -> Elements:
        start = self.offset
        self.expect("<")
        end = self.text.find(">", self.position)
        if end < 0:
            raise self.error_since(start, "this `<` is never closed")
        literal = self.text[self.position : end].strip()
        self.move_to(end + 1)
        self.expect(":")
        type = self.type()
        uniform = _uniform_literal(literal) if keyword == "dense" else ""
        if not uniform or not type.element.is_scalar:
            return Elements(keyword, literal, type)
        return splat(self._typed_number(start, uniform, type.element), type)


def _uniform_literal(literal: str) -> str:
    """The one number that a list of elements repeats, if it does; MLIR stores such a list as a splat."""
    items = set(_LIST_PUNCTUATION.split(literal[:200].strip("[], \t\r\n"))[:2])
    if len(items) == 1 and literal.startswith("["):
        items = set(_LIST_PUNCTUATION.split(literal.strip("[], \t\r\n")))
    item = items.pop()
    return item if not items and (item in ("true", "false") or _NUMBER.fullmatch(item)) else ""


@memoized
def parameters(attribute: DialectAttribute) -> dict[str, Attribute]:
    """The `name = value` fields of a dialect's attribute. A bare keyword reads as a string."""
    parser = AttributeParser(attribute.body or "", {})
    fields: dict[str, Attribute] = {}

    def value() -> Attribute:
        start = parser.position
        if parser.accept("?"):
            return DYNAMIC
        if parser.at("["):
            return tuple(parser.delimited("[]", value))
        try:
            return parser.attribute()
        except ParseError:
            parser.position = start
            return parser.word()

    try:
        while not parser.at_end:
            name = parser.word()
            fields[name] = value() if parser.accept("=") else UNIT
            parser.accept(",")
    except ParseError:
        pass  # The rest is in a syntax of the dialect's own.
    return fields
