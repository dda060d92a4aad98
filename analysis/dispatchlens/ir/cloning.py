"""Copying ops and regions."""

from dispatchlens.ir.core import Block, Op, Region, Value

ValueMap = dict[Value, Value]


def clone_op(op: Op, mapping: ValueMap) -> Op:
    """An unlinked copy that uses the mapped values. The copy's results are added to `mapping`."""
    operands = [mapping.get(operand, operand) for operand in op.operands]
    copy = Op(op.kind, operands, op.result_types, op.attrs, op.payload)
    copy.origins = (op,) if op.end else op.origins
    copy.successors = op.successors
    if op.regions:
        copy.set_regions([clone_region(region, mapping) for region in op.regions])
    for result in op.results:
        mapping[result] = copy.results[result.index]
    return copy


def clone_region(region: Region, mapping: ValueMap) -> Region:
    blocks = {block: Block([argument.type for argument in block.args]) for block in region.blocks}
    for block, copy in blocks.items():
        mapping.update(zip(block.args, copy.args, strict=True))
    for block, copy in blocks.items():
        for op in block.ops():
            copy.insert(clone_op(op, mapping))
    if len(blocks) > 1:
        for copy in blocks.values():
            _relink(copy, blocks, mapping)
    return Region(list(blocks.values()))


def _relink(block: Block, blocks: dict[Block, Block], mapping: ValueMap) -> None:
    """Point branches at the copied blocks, and uses at values that were copied after them."""
    for top in block.ops():
        top.successors = tuple([blocks.get(successor, successor) for successor in top.successors])
        for op in [top, *top.walk()]:
            if any(operand in mapping for operand in op.operands):
                op.set_operands([mapping.get(operand, operand) for operand in op.operands])
