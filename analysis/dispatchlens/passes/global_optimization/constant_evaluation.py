"""Running, at compile time, the initializers that need no weights (iree-consteval-jit-globals)."""

from dispatchlens.dialects import flow, util
from dispatchlens.ir.attributes import Elements, Number
from dispatchlens.ir.core import Op
from dispatchlens.ir.symbols import symbols_of
from dispatchlens.passes.global_optimization.constant_expressions import has_literal, is_root
from dispatchlens.passes.program import Program


def _is_known_now(op: Op, known: set[str]) -> bool:
    if op.kind is util.GLOBAL_LOAD:
        return op.attrs.symbol("global") in known
    if op.kind is flow.TENSOR_CONSTANT:
        return isinstance(op.attrs.get("value"), Elements)
    return op.kind.syntax is not None and op.kind.dialect != "hal" and op.kind is not util.CALL


def evaluate_initializers(program: Program) -> None:
    """Such initializers launch nothing at run time. They stay in the module as they are, for runs."""
    initializers = [function for function in program.functions if function.kind is util.INITIALIZER]
    if not initializers:
        return
    symbols = symbols_of(program.module)
    known = {
        name for name, op in symbols.items() if isinstance(op.attrs.get("initial_value"), Number | Elements)
    }
    for initializer in initializers:
        ops = initializer.walk()
        # IREE's analysis spreads from constants, so it never gets to an initializer that has none.
        if any(is_root(op) or has_literal(op) for op in ops) and all(_is_known_now(op, known) for op in ops):
            known |= {op.attrs.symbol("global") for op in ops if op.kind is util.GLOBAL_STORE}
            program.mark_evaluated(initializer)
