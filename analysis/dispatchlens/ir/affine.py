"""Affine expressions and maps. All are interned: compare them with `is`."""

from __future__ import annotations

from typing import Final

from dispatchlens.ir.interning import intern_table, memoized

DIM: Final = "d"
SYMBOL: Final = "s"
CONSTANT: Final = "constant"
ADD: Final = "+"
MUL: Final = "*"
MOD: Final = "mod"
FLOORDIV: Final = "floordiv"
CEILDIV: Final = "ceildiv"


class Expr:
    """A dimension, symbol or constant (see `value`), or an operator on two `operands`."""

    __slots__ = ("kind", "value", "operands", "used_dims")

    def __init__(self, kind: str, value: int, operands: tuple[Expr, ...]) -> None:
        self.kind = kind
        self.value = value
        self.operands = operands
        used: set[int] = {value} if kind == DIM else set()
        self.used_dims: frozenset[int] = frozenset(used.union(*[each.used_dims for each in operands]))

    def __repr__(self) -> str:
        if not self.operands:
            return str(self.value) if self.kind == CONSTANT else f"{self.kind}{self.value}"
        left, right = self.operands
        if self.kind != ADD:
            return f"{left._tight_text()} {self.kind} {right._tight_text()}"
        if right.kind == CONSTANT and right.value < 0:
            return f"{left} - {-right.value}"
        return f"{left} + {right._tight_text() if right.kind == ADD else right}"

    def _tight_text(self) -> str:
        return f"({self})" if self.operands else repr(self)

    def substitute(self, dims: tuple[Expr, ...], symbols: tuple[Expr, ...] = ()) -> Expr:
        """Replace dimensions and symbols by position. Those past the end of the tuples stay."""
        if self.operands:
            left, right = self.operands
            return binary(self.kind, left.substitute(dims, symbols), right.substitute(dims, symbols))
        replacements = dims if self.kind == DIM else symbols if self.kind == SYMBOL else ()
        return replacements[self.value] if 0 <= self.value < len(replacements) else self


_EXPRS: Final[dict[tuple[str, int, tuple[Expr, ...]], Expr]] = intern_table()


def _expr(kind: str, value: int, operands: tuple[Expr, ...] = ()) -> Expr:
    key = (kind, value, operands)
    return _EXPRS.get(key) or _EXPRS.setdefault(key, Expr(kind, value, operands))


def dim(position: int) -> Expr:
    return _expr(DIM, position)


def symbol(position: int) -> Expr:
    return _expr(SYMBOL, position)


def constant(value: int) -> Expr:
    return _expr(CONSTANT, value)


def _split_constant(kind: str, expr: Expr, neutral: int) -> tuple[Expr, int]:
    """Read `expr` as `rest <kind> number`."""
    if expr.kind == kind and expr.operands[1].kind == CONSTANT:
        return expr.operands[0], expr.operands[1].value
    return expr, neutral


def _belongs_right(left: Expr, right: Expr) -> bool:
    """MLIR's order for commutative operators: dimensions, then symbols, then constants."""
    if left.kind == CONSTANT or (not left.used_dims and bool(right.used_dims)):
        return True
    return left.kind == right.kind and not left.operands and left.value > right.value


def add(left: Expr, right: Expr) -> Expr:
    if left.kind == CONSTANT and right.kind == CONSTANT:
        return constant(left.value + right.value)
    if _belongs_right(left, right):
        left, right = right, left
    rest, offset = _split_constant(ADD, left, 0)
    if right.kind == CONSTANT:
        offset += right.value
        return _expr(ADD, 0, (rest, constant(offset))) if offset else rest
    left_term, left_factor = _split_constant(MUL, left, 1)
    right_term, right_factor = _split_constant(MUL, right, 1)
    if left_term is right_term:
        return mul(left_term, constant(left_factor + right_factor))
    return add(add(rest, right), constant(offset)) if offset else _expr(ADD, 0, (left, right))


def mul(left: Expr, right: Expr) -> Expr:
    if left.kind == CONSTANT and right.kind == CONSTANT:
        return constant(left.value * right.value)
    if _belongs_right(left, right):
        left, right = right, left
    rest, factor = _split_constant(MUL, left, 1)
    if right.kind != CONSTANT:
        return _expr(MUL, 0, (left, right)) if factor == 1 else mul(mul(rest, right), constant(factor))
    factor *= right.value
    return constant(0) if factor == 0 else rest if factor == 1 else _expr(MUL, 0, (rest, constant(factor)))


def known_divisor(expr: Expr) -> int:
    """The largest number that `expr` is sure to be a multiple of; 0 for zero itself."""
    if expr.kind == CONSTANT:
        return abs(expr.value)
    if expr.kind not in (ADD, MUL, MOD):
        return 1
    left, right = known_divisor(expr.operands[0]), known_divisor(expr.operands[1])
    if expr.kind == MUL:
        return left * right
    while right:
        left, right = right, left % right
    return left


def _divide(kind: str, left: Expr, right: Expr) -> Expr:
    if right.kind != CONSTANT or right.value < 1:
        return _expr(kind, 0, (left, right))
    by = right.value
    if left.kind == CONSTANT:
        value = left.value
        return constant(value % by if kind == MOD else value // by if kind == FLOORDIV else -(-value // by))
    if kind == MOD and known_divisor(left) % by == 0:
        return constant(0)
    rest, factor = _split_constant(MUL, left, 1)
    if kind != MOD and factor % by == 0:
        return mul(rest, constant(factor // by))
    if left.kind == ADD and kind != CEILDIV and any(known_divisor(term) % by == 0 for term in left.operands):
        return add(_divide(kind, left.operands[0], right), _divide(kind, left.operands[1], right))
    rest, modulus = _split_constant(MOD, left, 0)
    return (
        _divide(MOD, rest, right)
        if kind == MOD and modulus and modulus % by == 0
        else _expr(kind, 0, (left, right))
    )


def binary(kind: str, left: Expr, right: Expr) -> Expr:
    """Apply an operator, with the local simplifications that MLIR makes on construction."""
    return (
        add(left, right) if kind == ADD else mul(left, right) if kind == MUL else _divide(kind, left, right)
    )


def linear_terms(expr: Expr) -> dict[Expr, int]:
    """`expr` as a sum of factors times terms. The constant part is the factor of `constant(1)`."""
    terms: dict[Expr, int] = {}
    pending = [(expr, 1)]
    while pending:
        term, factor = pending.pop()
        if term.kind == ADD:
            pending += [(term.operands[1], factor), (term.operands[0], factor)]
        elif term.kind == MUL and term.operands[1].kind == CONSTANT:
            pending.append((term.operands[0], factor * term.operands[1].value))
        elif term.kind == CONSTANT:
            terms[constant(1)] = terms.get(constant(1), 0) + factor * term.value
        else:
            terms[term] = terms.get(term, 0) + factor
    return {term: factor for term, factor in terms.items() if factor}


_TERM_ORDER: Final = {DIM: 0, SYMBOL: 1, CONSTANT: 3}


def simplified(expr: Expr) -> Expr:
    """Collect like terms, in MLIR's order."""
    if not expr.operands:
        return expr
    expr = binary(expr.kind, simplified(expr.operands[0]), simplified(expr.operands[1]))
    terms = linear_terms(expr)
    total = constant(0)
    for term in sorted(terms, key=lambda term: (_TERM_ORDER.get(term.kind, 2), term.value)):
        total = add(total, mul(term, constant(terms[term])))
    return total


class AffineMap:
    __slots__ = (
        "dim_count", "symbol_count", "results", "dims", "used_dims",
        "is_projected_permutation", "is_permutation", "is_identity",
    )  # fmt: skip

    def __init__(self, dim_count: int, results: tuple[Expr, ...], symbol_count: int) -> None:
        self.dim_count = dim_count
        self.symbol_count = symbol_count
        self.results = results
        # For each result, the dimension that it is, or -1 if it is any other expression.
        self.dims: tuple[int, ...] = tuple([each.value if each.kind == DIM else -1 for each in results])
        self.used_dims: frozenset[int] = frozenset([used for each in results for used in each.used_dims])
        self.is_projected_permutation: bool = (
            not symbol_count and -1 not in self.dims and len(self.used_dims) == len(results)
        )
        self.is_permutation: bool = self.is_projected_permutation and len(results) == dim_count
        self.is_identity: bool = self.dims == tuple(range(dim_count))

    def __repr__(self) -> str:
        dims = ", ".join([f"d{position}" for position in range(self.dim_count)])
        symbols = ", ".join([f"s{position}" for position in range(self.symbol_count)])
        results = ", ".join([repr(each) for each in self.results])
        return f"affine_map<({dims}){f'[{symbols}]' if symbols else ''} -> ({results})>"


_MAPS: Final[dict[tuple[int, tuple[Expr, ...], int], AffineMap]] = intern_table()


def affine_map(dim_count: int, results: tuple[Expr, ...], symbol_count: int = 0) -> AffineMap:
    key = (dim_count, results, symbol_count)
    return _MAPS.get(key) or _MAPS.setdefault(key, AffineMap(dim_count, results, symbol_count))


@memoized
def projection(dim_count: int, dims: tuple[int, ...]) -> AffineMap:
    """The map whose results are the given dimensions."""
    return affine_map(dim_count, tuple([dim(position) for position in dims]))


@memoized
def identity_map(rank: int) -> AffineMap:
    return projection(rank, tuple(range(rank)))


@memoized
def compose(outer: AffineMap, inner: AffineMap) -> AffineMap:
    """The map that applies `inner` and then `outer`, which must have no symbols."""
    results = tuple([each.substitute(inner.results) for each in outer.results])
    return affine_map(inner.dim_count, results, inner.symbol_count)


@memoized
def inverse_permutation(forward: AffineMap) -> AffineMap | None:
    """The map from results back to dimensions, if each dimension is some result."""
    if any(position not in forward.dims for position in range(forward.dim_count)):
        return None
    positions = tuple([forward.dims.index(position) for position in range(forward.dim_count)])
    return projection(len(forward.results), positions)


def evaluate(expr: Expr, dims: tuple[int, ...], symbols: tuple[int, ...] = ()) -> int | None:
    """The value of `expr`, or None if it divides by a number below one."""
    folded = expr.substitute(
        tuple([constant(each) for each in dims]), tuple([constant(each) for each in symbols])
    )
    return folded.value if folded.kind == CONSTANT else None
