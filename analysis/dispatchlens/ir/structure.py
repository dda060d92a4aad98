"""Comparing regions by what they compute, whatever their values are called."""

from dispatchlens.ir.core import Region, Value

StructureKey = tuple[object, ...]


class _Describer:
    def __init__(self) -> None:
        self.parts: list[object] = []
        self.numbers: dict[Value, int] = {}
        self.outer: list[Value] = []

    def describe(self, region: Region) -> None:
        parts, numbers = self.parts, self.numbers
        blocks = [block.ops() for block in region.blocks]
        # Number definitions first, because a block may use a value from a later one.
        for position, block in enumerate(region.blocks):
            for argument in block.args:
                numbers[argument] = len(numbers)
            for op in blocks[position]:
                for result in op.results:
                    numbers[result] = len(numbers)
        for position, block in enumerate(region.blocks):
            parts.append(tuple([argument.type for argument in block.args]))
            for op in blocks[position]:
                parts.append(op.kind)
                for operand in op.operands:
                    if operand not in numbers:
                        numbers[operand] = len(numbers)
                        self.outer.append(operand)
                        parts.append(operand.type)
                    parts.append(numbers[operand])
                parts.append(op.attrs)
                parts.append(op.payload)
                for result in op.results:
                    parts.append(result.type)
                for successor in op.successors:
                    parts.append(region.blocks.index(successor))
                for nested in op.regions:
                    self.describe(nested)
        parts.append(None)


def structure_key(region: Region) -> tuple[StructureKey, list[Value]]:
    """A key that equivalent regions share, and the outer values that it uses, in order of use."""
    describer = _Describer()
    describer.describe(region)
    return tuple(describer.parts), describer.outer


def outer_values(region: Region) -> list[Value]:
    return structure_key(region)[1]
