"""Making named linalg ops, and generics that convert elements."""

from dispatchlens.dialects.linalg.bodies import copy_body
from dispatchlens.ir.affine import identity_map
from dispatchlens.ir.attributes import Attrs
from dispatchlens.ir.core import PARALLEL, Value
from dispatchlens.ir.kind import find_kind
from dispatchlens.ir.payload import payload
from dispatchlens.ir.types import Type
from dispatchlens.passes.support.builder import Builder
from dispatchlens.syntax.op_syntax import SEGMENTS


def named_op(builder: Builder, name: str, inputs: list[Value], init: Value, attrs: Attrs) -> Value:
    kind = find_kind(name)
    op = builder.create(kind, [*inputs, init], [init.type], attrs.updated(SEGMENTS, (len(inputs), 1)))
    assert kind.finish is not None
    kind.finish(op)
    return op.result


def converted(builder: Builder, value: Value, element: Type) -> Value:
    rank = value.type.rank
    computed = payload(
        copy_body(value.type.element, element), (identity_map(rank),) * 2, (PARALLEL,) * rank, 1
    )
    return builder.generic([value, builder.empty(builder.sizes(value), element)], computed).result
