"""Finding what can be run in a module, and what a request means. This needs no NumPy."""

from dispatchlens.dialects import hal
from dispatchlens.dialects.common import signature_of
from dispatchlens.ir.attributes import SymbolRef
from dispatchlens.ir.core import Op, Value
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.ir.symbols import SymbolResolver, children, is_public, symbol_name
from dispatchlens.ir.types import DispatchTensorType, Type

BUFFER_VIEW = "!hal.buffer_view"
_SIZE_GROUPS = ("sizes", "_dims", "output_shape", "lengths")
_ARITHMETIC = ("arith", "affine", "util", "iree_tensor_ext")


def named_functions(table: Op) -> list[Op]:
    """The functions with a name and a body, in nested modules and executables too."""
    found = []
    for op in children(table):
        if not op.kind.has(FUNCTION):
            found += named_functions(op)
        elif symbol_name(op) and op.regions and op.regions[0].blocks:
            found.append(op)
    return found


def is_test(function: Op) -> bool:
    if not is_public(function) or function.entry.args:
        return False
    return any(op.kind.name.startswith("check.expect") for op in function.walk())


def binding_access(value: Value) -> str:
    """`readonly`, `writeonly` or `readwrite`. Empty if the value is not a binding."""
    if isinstance(value.type, DispatchTensorType):
        return value.type.access
    if value.op.kind is not hal.BINDING_SUBSPAN:
        return ""
    stores = [user.kind.name == "iree_codegen.store_to_buffer" for user in value.users]
    return "readonly" if not any(stores) else "writeonly" if all(stores) else "readwrite"


def is_executable_code(function: Op) -> bool:
    """Whether the function works on bindings, as those of flow and hal executables do."""
    values = function.entry.args + [result for op in function.entry.ops() for result in op.results]
    return any(map(binding_access, values))


def is_size(value: Value) -> bool:
    """Whether an integer, or something computed from it, is the size of a tensor."""
    seen, pending = {value}, [value] if value.type.is_index or value.type.is_integer else []
    while pending:
        current = pending.pop()
        for user in current.users:
            names = [group.name for group in user.kind.syntax.groups] if user.kind.syntax else []
            if any(current in user.group(name) for name in names if name.endswith(_SIZE_GROUPS)):
                return True
            results = [each for each in user.results if user.kind.dialect in _ARITHMETIC and each not in seen]
            seen.update(results)
            pending += results
    return False


def callee_of(call: Op, symbols: SymbolResolver) -> Op | None:
    reference = call.attrs.get("callee")
    callee = symbols.resolve(call, reference) if isinstance(reference, SymbolRef) else None
    return callee if callee is not None and callee.regions and callee.regions[0].blocks else None


def reaches(function: Op, target: Op) -> bool:
    """Whether `function` is `target`, or calls it, directly or not."""
    symbols, seen, pending = SymbolResolver(), {function}, [function]
    while pending:
        callees = {callee for op in pending.pop().walk() if (callee := callee_of(op, symbols))}
        pending += callees - seen
        seen |= callees
    return target in seen


def _external_type(op: Op, attribute: str, tensor: Value) -> Type:
    external = op.attrs.get(attribute)
    return external if isinstance(external, Type) else tensor.type


class Signature:
    """A function's types, with each buffer view as the tensor that it is imported as or exported from."""

    def __init__(self, function: Op) -> None:
        self._symbols = SymbolResolver()
        self._seen: set[Value] = set()
        self.inputs = [self._imported(argument) for argument in function.entry.args]
        self.results = [
            self._returned(function, position) for position in range(len(signature_of(function).results))
        ]

    def _is_new_view(self, value: Value) -> bool:
        """Calls may be recursive, so each value is followed once."""
        is_new = value.type.text == BUFFER_VIEW and value not in self._seen
        self._seen.add(value)
        return is_new

    def _imported(self, value: Value) -> Type:
        for user, position in value.uses() if self._is_new_view(value) else []:
            if user.kind is hal.TENSOR_IMPORT:
                return _external_type(user, "target_encoding", user.result)
            if user.kind is hal.TENSOR_ALIAS:
                return user.result.type
            callee = callee_of(user, self._symbols)
            if callee is not None and (found := self._imported(callee.entry.args[position])).is_tensor:
                return found
        return value.type

    def _returned(self, function: Op, position: int) -> Type:
        exits = [block.terminator for block in function.regions[0].blocks if not block.terminator.successors]
        for value in [operand for last in exits for operand in last.operands[position : position + 1]]:
            if value.op.kind is hal.TENSOR_EXPORT:
                return _external_type(value.op, "source_encoding", value.op.operands[0])
            if (callee := callee_of(value.op, self._symbols)) and self._is_new_view(value):
                return self._returned(callee, value.index)
        return signature_of(function).results[position]
