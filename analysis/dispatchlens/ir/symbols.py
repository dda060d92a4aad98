"""Finding symbols: functions, globals and executables."""

from dispatchlens.ir.attributes import SymbolRef
from dispatchlens.ir.core import Op
from dispatchlens.ir.kind import FUNCTION, SYMBOL_TABLE


def symbol_name(op: Op) -> str:
    return op.attrs.string("sym_name")


def is_public(op: Op) -> bool:
    return op.attrs.string("sym_visibility") in ("", "public")


def children(table: Op) -> list[Op]:
    return [op for region in table.regions for block in region.blocks for op in block.ops()]


def symbols_of(table: Op) -> dict[str, Op]:
    """The named ops directly inside `table`. Of two with one name, the first wins."""
    return {symbol_name(op): op for op in reversed(children(table)) if "sym_name" in op.attrs}


def enclosing(op: Op, trait: int) -> Op | None:
    """The nearest op around `op` that has the trait."""
    parent = op.parent
    while parent is not None and not parent.kind.has(trait):
        parent = parent.parent
    return parent


def functions_of(module: Op) -> list[Op]:
    """The functions and initializers directly inside `module` that have a body."""
    return [op for op in children(module) if op.kind.has(FUNCTION) and op.regions and op.regions[0].blocks]


class SymbolResolver:
    """Resolves references in IR whose symbols do not change while it is in use."""

    def __init__(self) -> None:
        self._tables: dict[Op, dict[str, Op]] = {}

    def table(self, owner: Op) -> dict[str, Op]:
        if owner not in self._tables:
            self._tables[owner] = symbols_of(owner)
        return self._tables[owner]

    def resolve(self, user: Op, reference: SymbolRef) -> Op | None:
        found = enclosing(user, SYMBOL_TABLE)
        for name in reference.path:
            found = None if found is None else self.table(found).get(name)
        return found
