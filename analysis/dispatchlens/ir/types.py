"""Types. All are interned: compare them with `is`."""

from __future__ import annotations

import re
from typing import Final

from dispatchlens.ir.interning import intern_table

Shape = tuple[int, ...]

DYNAMIC: Final = -(2**62)
"""A size, offset or stride that is known only at run time. (MLIR's -2**63 would be a big integer.)"""


class Type:
    """Any type. The fields are on this one class so that hot code needs no narrowing."""

    __slots__ = (
        "text", "is_tensor", "is_float", "is_integer", "is_index", "is_complex", "is_static",
        "shape", "rank", "_element", "encoding", "width",
    )  # fmt: skip

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_tensor = False  # True only for ranked tensors.
        self.is_float = False
        self.is_integer = False
        self.is_index = False
        self.is_complex = False
        self.is_static = True
        self.shape: Shape = ()
        self.rank = 0
        self._element: Type | None = None
        self.encoding: object = None
        self.width = 0  # In bits, for scalars.

    def __repr__(self) -> str:
        return self.text

    @property
    def element(self) -> Type:
        """What a tensor, memref or vector holds. Any other type is its own element."""
        return self._element or self

    @property
    def is_shaped(self) -> bool:
        return self._element is not None

    @property
    def is_scalar(self) -> bool:
        return self.is_float or self.is_integer or self.is_index

    def with_shape(self, shape: Shape) -> Type:
        return tensor_type(shape, self.element, self.encoding)

    def with_element(self, element: Type) -> Type:
        return tensor_type(self.shape, element, self.encoding) if self.is_tensor else element


class ComplexType(Type):
    __slots__ = ("part",)

    def __init__(self, text: str, part: Type) -> None:
        super().__init__(text)
        self.part = part
        self.is_complex = True
        self.width = 2 * part.width


class FunctionType(Type):
    __slots__ = ("inputs", "results")

    def __init__(self, text: str, inputs: tuple[Type, ...], results: tuple[Type, ...]) -> None:
        super().__init__(text)
        self.inputs = inputs
        self.results = results


class DispatchTensorType(Type):
    """A tensor as a dispatch sees it: a binding that is loaded from or stored to."""

    __slots__ = ("access", "bound")

    def __init__(self, text: str, access: str, bound: Type) -> None:
        super().__init__(text)
        self.access = access
        self.bound = bound
        self.shape = bound.shape
        self.rank = bound.rank
        self.is_static = bound.is_static


_BY_TEXT: Final[dict[str, Type]] = intern_table()
_TENSORS: Final[dict[tuple[Shape, Type, object], Type]] = intern_table()
SCALAR_NAME: Final = re.compile(
    r"index|[su]?i(\d+)|(?:bf(?=16)|tf(?=32)|f)(16|32|64|80|128"
    r"|8(?:E5M2(?:FNUZ)?|E4M3(?:FN|FNUZ|B11FNUZ)?|E3M4|E8M0FNU|E5M3FNU)|6(?:E2M3|E3M2)FN|4E2M1FN)"
)


def named_type(text: str) -> Type:
    """A scalar type such as `f32`, or a type whose inside we do not model, such as `!hal.fence`."""
    found = _BY_TEXT.get(text)
    if found is not None:
        return found
    made = Type(text)
    if scalar := SCALAR_NAME.fullmatch(text):
        made.is_integer = scalar[1] is not None
        made.is_float = scalar[2] is not None
        made.is_index = text == "index"
        made.width = int((scalar[1] or scalar[2] or "64").partition("E")[0])
    return _BY_TEXT.setdefault(text, made)


def shape_text(shape: Shape) -> str:
    return "".join(["?x" if size == DYNAMIC else f"{size}x" for size in shape])


def _shaped(container: str, shape: Shape, element: Type, extra: object) -> Type:
    suffix = "" if extra is None else f", {extra}"
    made = Type(f"{container}<{shape_text(shape)}{element.text}{suffix}>")
    made.is_tensor = container == "tensor"
    made.is_static = DYNAMIC not in shape
    made.shape = shape
    made.rank = len(shape)
    made._element = element
    made.encoding = extra
    return made


def tensor_type(shape: Shape, element: Type, encoding: object = None) -> Type:
    key = (shape, element, encoding)
    found = _TENSORS.get(key)
    return found or _TENSORS.setdefault(key, _shaped("tensor", shape, element, encoding))


def buffer_type(container: str, shape: Shape, element: Type, layout: str | None = None) -> Type:
    """A memref or a vector."""
    made = _shaped(container, shape, element, layout)
    return _BY_TEXT.setdefault(made.text, made)


def complex_type(part: Type) -> Type:
    text = f"complex<{part.text}>"
    return _BY_TEXT.setdefault(text, ComplexType(text, part))


def result_list_text(results: tuple[Type, ...]) -> str:
    if len(results) == 1 and not isinstance(results[0], FunctionType):
        return results[0].text
    return f"({', '.join([result.text for result in results])})"


def function_type(inputs: tuple[Type, ...], results: tuple[Type, ...]) -> FunctionType:
    text = f"({', '.join([each.text for each in inputs])}) -> {result_list_text(results)}"
    found = _BY_TEXT.setdefault(text, FunctionType(text, inputs, results))
    assert isinstance(found, FunctionType)
    return found


def dispatch_tensor_type(access: str, bound: Type) -> Type:
    text = f"!iree_tensor_ext.dispatch.tensor<{access}:{bound.text}>"
    return _BY_TEXT.setdefault(text, DispatchTensorType(text, access, bound))


def element_count(shape: Shape) -> int:
    """The product of the sizes, or DYNAMIC if any is."""
    count = 1
    for size in shape:
        if size == DYNAMIC:
            return DYNAMIC
        count *= size
    return count


INDEX: Final = named_type("index")
I1: Final = named_type("i1")
I8: Final = named_type("i8")
I32: Final = named_type("i32")
I64: Final = named_type("i64")
F16: Final = named_type("f16")
F32: Final = named_type("f32")
F64: Final = named_type("f64")
UNKNOWN: Final = named_type("<unknown type>")
"""The type of a result of an unreadable or opaque op, until a use states it."""
