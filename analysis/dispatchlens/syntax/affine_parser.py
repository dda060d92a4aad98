"""Reading affine maps."""

from typing import Final

from dispatchlens.ir import affine
from dispatchlens.ir.affine import AffineMap, Expr
from dispatchlens.syntax.cursor import Cursor, ParseError

_MOST_TERMS: Final = 128  # Expressions are trees that we walk recursively.


class AffineParser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._names: dict[str, Expr] = {}
        self._term_count = 0

    def map(self) -> AffineMap:
        """`(d0, d1)[s0] -> (d0 + s0)`."""
        cursor = self._cursor
        start = cursor.offset
        dims = cursor.delimited("()", cursor.word)
        symbols = cursor.delimited("[]", cursor.word) if cursor.at("[") else []
        self._names = {name: affine.dim(position) for position, name in enumerate(dims)}
        self._names |= {name: affine.symbol(position) for position, name in enumerate(symbols)}
        if len(self._names) != len(dims) + len(symbols):
            raise cursor.error_since(start, "each dimension and symbol of a map needs its own name")
        cursor.expect("->")
        return affine.affine_map(len(dims), tuple(cursor.delimited("()", self._result)), len(symbols))

    def _result(self) -> Expr:
        self._term_count = 0
        return self._sum()

    def _sum(self) -> Expr:
        total = self._product()
        while True:
            if self._cursor.accept("+"):
                total = affine.add(total, self._product())
            elif self._cursor.accept("-"):
                total = affine.add(total, affine.mul(self._product(), affine.constant(-1)))
            else:
                return total

    def _product(self) -> Expr:
        cursor = self._cursor
        start = cursor.offset
        product = self._atom()
        while True:
            operator = affine.MUL if cursor.at("*") else cursor.peek_word()
            if operator not in (affine.MUL, affine.MOD, affine.FLOORDIV, affine.CEILDIV):
                return product
            cursor.expect(operator)
            right = self._atom()
            if right.used_dims and (product.used_dims or operator != affine.MUL):
                raise cursor.error_since(start, f"not affine: `{operator}` needs a constant or a symbol")
            product = affine.binary(operator, product, right)

    def _atom(self) -> Expr:
        cursor = self._cursor
        self._term_count += 1
        if self._term_count > _MOST_TERMS:
            raise ParseError(
                cursor.offset, cursor.offset + 1, f"an expression may have {_MOST_TERMS} terms at most"
            )
        if cursor.accept("("):
            cursor.descend()
            inner = self._sum()
            cursor.depth -= 1
            cursor.expect(")")
            return inner
        if cursor.accept("-"):
            return affine.mul(self._atom(), affine.constant(-1))
        if cursor.peek().isdigit():
            return affine.constant(cursor.integer())
        start = cursor.offset
        name = cursor.word("an affine expression")
        if name not in self._names:
            raise cursor.error_since(start, f"`{name}` is not a dimension or symbol of this map")
        return self._names[name]
