"""How much arithmetic a dispatch does, and how many bytes it moves."""

from typing import Final

from dispatchlens.dialects import iree_linalg_ext, iree_tensor_ext, linalg, tensor
from dispatchlens.dispatch.naming import ASSUMED_SIZE
from dispatchlens.dispatch.plan import Cost, Dispatch, Kernel
from dispatchlens.ir.core import Body, Op, Value
from dispatchlens.ir.interning import memoized
from dispatchlens.ir.types import DYNAMIC, Shape, element_count
from dispatchlens.passes.support.attention import ATTENTIONS, attention_loops
from dispatchlens.passes.support.drafts import ops_within
from dispatchlens.passes.support.facts import byte_size, loop_sizes

_SOFTMAX_STEPS: Final = 5  # Maximum, subtract, exponential, sum and divide.
_NOT_ARITHMETIC: Final = ("constant", "ext", "trunc", "itofp", "fpto", "cast", "convert", "create", "select")


def _count(sizes: Shape) -> int:
    return element_count(tuple([ASSUMED_SIZE if size == DYNAMIC else size for size in sizes]))


def _arithmetic_ops(body: Body) -> int:
    """Conversions, selections and index arithmetic do not count."""
    return sum([
        op.kind.dialect in ("arith", "math", "complex")
        and not any(word in op.kind.name for word in _NOT_ARITHMETIC)
        and not op.operands[0].type.is_index
        for op in ops_within(body)
    ])  # fmt: skip


def _flops(op: Op) -> int:
    if op.kind.is_structured:
        return _count(loop_sizes(op)) * _arithmetic_ops(op.payload.body)
    if op.kind in ATTENTIONS:
        sizes = loop_sizes(op)
        batch, queries, features, keys, columns = [
            _count(tuple([sizes[loop] for loop in role])) for role in attention_loops(op.payload)
        ]
        per_score = (
            2 * features + 2 * columns + _SOFTMAX_STEPS + op.payload.input_count - 3
        )  # A scale, and any mask.
        return batch * queries * keys * per_score
    if op.kind is linalg.SOFTMAX:
        return _count(op.operands[0].type.shape) * _SOFTMAX_STEPS
    return _count(op.operands[0].type.shape) * _arithmetic_ops(op.payload.body) if op.payload.body.ops else 0


def _elements_gathered(value: Value, user: Op) -> int | None:
    """How many elements `user` picks out of `value`, or None if it reads all of it."""
    if user.kind is tensor.EXTRACT:
        return 1
    if user.kind is iree_linalg_ext.GATHER and user.operands[0] is value:
        return _count(user.result.type.shape)
    if not user.kind.is_structured or value in user.operands[: len(user.payload.maps)]:
        return None
    return _count(loop_sizes(user)) * user.payload.body.captures[user.captures.index(value)].use_count


def _bytes_read(loaded: Value) -> int:
    whole = byte_size(loaded.type, ASSUMED_SIZE)
    counts = [_elements_gathered(loaded, user) for user in loaded.users]
    if None in counts:
        return whole
    return min(whole, byte_size(loaded.type.with_shape((sum([count or 0 for count in counts]),))))


@memoized
def _kernel_cost(kernel: Kernel) -> Cost:
    ops = kernel.function.walk()
    read = sum([_bytes_read(op.result) for op in ops if op.kind is iree_tensor_ext.LOAD])
    written = sum(
        [byte_size(op.operands[0].type, ASSUMED_SIZE) for op in ops if op.kind is iree_tensor_ext.STORE]
    )
    return Cost(kernel.naming_cost, sum([_flops(op) for op in ops]), read, written)


def cost_of(dispatch: Dispatch) -> Cost:
    """Dynamic sizes count as ASSUMED_SIZE."""
    return _kernel_cost(dispatch.kernel)
