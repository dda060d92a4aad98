"""Rules for the modelled ops of the hal dialect."""

from typing import Final

from dispatchlens.dialects import hal
from dispatchlens.ir.core import Op
from dispatchlens.ir.types import DYNAMIC, Type
from dispatchlens.verifier.rules import (
    INDEX_ONLY,
    TENSOR,
    Constraint,
    constrain,
    require,
    require_count,
    require_sizes,
    rule,
)

_BUFFER: Final = Constraint(
    "a buffer or buffer view", lambda type: type.text in ("!hal.buffer", "!hal.buffer_view")
)

constrain([hal.TENSOR_IMPORT], _BUFFER, "source")
constrain([hal.TENSOR_IMPORT, hal.TENSOR_BARRIER], TENSOR, "result")
constrain([hal.TENSOR_EXPORT], _BUFFER, "result")
constrain([hal.TENSOR_EXPORT, hal.TENSOR_ALIAS, hal.TENSOR_TRANSIENTS], TENSOR, "source")
constrain([hal.TENSOR_ALIAS, hal.TENSOR_TRANSIENTS], _BUFFER, "storage")
constrain(
    [hal.BUFFER_VIEW_DIM, hal.WORKGROUP_ID, hal.WORKGROUP_COUNT, hal.WORKGROUP_SIZE], INDEX_ONLY, "result"
)


@rule(hal.TENSOR_IMPORT)
def _import(op: Op) -> None:
    require_sizes(op.results, op.group("target_dims"))


@rule(hal.TENSOR_EXPORT, hal.TENSOR_ALIAS, hal.TENSOR_TRANSIENTS)
def _export(op: Op) -> None:
    require_sizes(op.operands[:1], op.group("source_dims"))


@rule(hal.TENSOR_IMPORT, hal.TENSOR_EXPORT)
def _external_type(op: Op) -> None:
    is_import = op.kind is hal.TENSOR_IMPORT
    external = op.attrs.get("target_encoding" if is_import else "source_encoding")
    inner = (op.results if is_import else op.operands)[0].type
    is_alike = isinstance(external, Type) and external.shape.count(DYNAMIC) == inner.shape.count(DYNAMIC)
    require(is_alike, "the types on both sides of `as` must have the same dynamic sizes", " as ")


@rule(hal.BINDING_SUBSPAN)
def _subspan(op: Op) -> None:
    if op.result.type.is_shaped:
        require_sizes(op.results, op.group("dynamic_dims"))


@rule(hal.EXECUTABLE, hal.VARIANT)
def _container(op: Op) -> None:
    require_count(len(op.regions[0].blocks), 1, "block in the region")
