"""Rules for the scf dialect. What its regions yield is checked in `blocks`."""

from collections.abc import Sequence

from dispatchlens.dialects import scf
from dispatchlens.ir.core import Op, Region, Value
from dispatchlens.ir.types import INDEX, Type
from dispatchlens.verifier.rules import (
    TENSOR,
    WHOLE_NUMBER,
    require,
    require_arguments,
    require_count,
    require_kind,
    require_type,
    rule,
)


def require_block(region: Region, arguments: Sequence[Type]) -> None:
    require_count(len(region.blocks), 1, "block in the region")
    require_arguments(region.blocks[0].args, arguments)


def _require_carried(op: Op, initial: list[Value]) -> None:
    require_count(len(initial), len(op.results), "initial value(s), one for each result")
    for value, result in zip(initial, op.results, strict=True):
        require_type(op, value, result.type)


@rule(scf.FOR)
def _for(op: Op) -> None:
    require_kind(op, op.operands[:1], WHOLE_NUMBER)
    _require_carried(op, op.operands[3:])
    require_block(op.regions[0], [op.operands[0].type, *op.result_types])


@rule(scf.IF)
def _if(op: Op) -> None:
    require_block(op.regions[0], [])
    require(op.regions[1].blocks or not op.results, "an `scf.if` with results needs an `else`")
    if op.regions[1].blocks:
        require_block(op.regions[1], [])


@rule(scf.WHILE)
def _while(op: Op) -> None:
    require_block(op.regions[0], [operand.type for operand in op.operands])
    require_block(op.regions[1], op.result_types)


@rule(scf.FORALL)
def _forall(op: Op) -> None:
    ranks = [len(op.attrs.integers(name)) for name in scf.FORALL_BOUNDS]
    require(len(set(ranks)) == 1, "each loop needs two bounds and a step")
    require_kind(op, op.results, TENSOR)
    _require_carried(op, op.group("outputs"))
    require_block(op.regions[0], [INDEX] * ranks[0] + op.result_types)
    mapping = op.attrs.get("mapping")
    if isinstance(mapping, tuple) and mapping:
        require(len(mapping) >= ranks[0], "`mapping` needs an entry for each loop", "mapping")


@rule(scf.PARALLEL)
def _parallel(op: Op) -> None:
    rank = len(op.group("step"))
    require(
        rank and len(op.group("lower")) == len(op.group("upper")) == rank,
        "each loop needs two bounds and a step",
    )
    _require_carried(op, op.group("initial"))
    require_block(op.regions[0], [INDEX] * rank)


@rule(scf.REDUCE)
def _reduce(op: Op) -> None:
    require_count(len(op.regions), len(op.operands), "region(s), one for each value")
    for region, operand in zip(op.regions, op.operands, strict=True):
        require_block(region, [operand.type] * 2)


@rule(scf.EXECUTE_REGION)
def _execute_region(op: Op) -> None:
    require(op.regions[0].blocks, "this op needs a body")
    require_arguments(op.entry.args, [])


@rule(scf.INDEX_SWITCH)
def _index_switch(op: Op) -> None:
    cases = op.attrs.integers("cases")
    require(len(set(cases)) == len(cases), "two cases have the same value", "case")
    require_count(len(op.regions), len(cases) + 1, "region(s)")
    for region in op.regions:
        require_block(region, [])
