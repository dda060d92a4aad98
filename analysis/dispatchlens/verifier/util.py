"""Rules for the util dialect."""

from dispatchlens.dialects import util
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import Type
from dispatchlens.verifier.func import check_function, require_ties
from dispatchlens.verifier.rules import (
    WHOLE_NUMBER,
    add_rule,
    constrain,
    invalid,
    require,
    require_arguments,
    require_count,
    rule,
    suits_global,
)

add_rule([util.FUNC], check_function)
constrain([util.ASSUME_INT, util.RANGE_MIN, util.RANGE_MAX], WHOLE_NUMBER)


@rule(util.GLOBAL)
def _global(op: Op) -> None:
    type, initial = op.attrs.get("type"), util.type_of(op.attrs.get("initial_value"))
    if not isinstance(type, Type):
        raise invalid("a global needs a type")
    if initial is not None and not suits_global(type, initial):
        raise invalid(f"the global has type {type.text}, but its value has type {initial.text}", token="=")


@rule(util.GLOBAL_LOAD_INDIRECT, util.GLOBAL_STORE_INDIRECT)
def _indirect(op: Op) -> None:
    pointer = op.group("global")[0].type
    require(pointer.text.startswith("!util.ptr<"), f"expected a `!util.ptr`, found {pointer.text}")
    accessed = (op.results or op.operands)[0].type
    if accessed.is_scalar:
        require(
            pointer.text == f"!util.ptr<{accessed.text}>", f"{pointer.text} does not point to {accessed.text}"
        )


@rule(util.INITIALIZER)
def _initializer(op: Op) -> None:
    for block in op.regions[0].blocks[:1]:
        require_arguments(block.args, [])


@rule(util.CALL)
def _call(op: Op) -> None:
    require_ties(op, len(op.operands), len(op.results))


@rule(util.ASSUME_INT)
def _assumptions(op: Op) -> None:
    rows = op.attrs.get("assumptions")
    lengths = [len(row) for row in rows if isinstance(row, tuple)] if isinstance(rows, tuple) else []
    require_count(len(lengths), len(op.operands), "list(s) of assumptions")
    require(len(set(lengths) - {1}) <= 1, "each operand needs one assumption, or as many as the others")
