"""Rules for functions, which other dialects share."""

from dispatchlens.dialects import func
from dispatchlens.dialects.common import TIED, signature_of
from dispatchlens.ir.attributes import Attrs
from dispatchlens.ir.core import Op
from dispatchlens.ir.symbols import is_public
from dispatchlens.ir.types import FunctionType
from dispatchlens.verifier.rules import require, require_arguments, require_count, rule


def require_ties(op: Op, argument_count: int, result_count: int) -> None:
    if TIED in op.attrs:
        tied = op.attrs.integers(TIED)
        require_count(len(tied), result_count, f"entries in `{TIED}`", TIED)
        require(all(-1 <= each < argument_count for each in tied), "a result is tied to no argument", TIED)


@rule(func.FUNC)
def check_function(op: Op) -> None:
    require(
        isinstance(op.attrs.get("function_type"), FunctionType), "`function_type` must be a function type"
    )
    signature = signature_of(op)
    for name, count in (("arg_attrs", len(signature.inputs)), ("res_attrs", len(signature.results))):
        listed = op.attrs.get(name)
        is_right = isinstance(listed, tuple) and [type(each) for each in listed] == [Attrs] * count
        require(listed is None or is_right, f"`{name}` must be a list of {count} dictionaries", name)
    if op.kind is not func.FUNC:
        require_ties(op, len(signature.inputs), len(signature.results))
    if op.regions[0].blocks:
        require_arguments(op.entry.args, signature.inputs)
    else:
        require(not is_public(op), "a function without a body must be `private`")
