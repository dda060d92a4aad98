"""A module's ops, sorted in one quick walk, so that a lint looks only at those that concern it."""

from dispatchlens.ir.core import NO_PAYLOAD, Op, Payload
from dispatchlens.ir.kind import OpKind


class OpGroups:
    """Each list is in the order of the text."""

    def __init__(self, ops: list[Op]) -> None:
        self.kinds: set[OpKind] = set()
        self.unused: list[Op] = []  # Those with results, of which none is used.
        self.with_regions: list[Op] = []
        self.by_payload: dict[Payload, list[Op]] = {}
        for op in ops:
            self.kinds.add(op.kind)
            if op.results and not op.results[0].use_count and op.is_unused:
                self.unused.append(op)
            if op.regions:
                self.with_regions.append(op)
            if op.payload is not NO_PAYLOAD:
                alike = self.by_payload.get(op.payload)
                if alike is None:
                    self.by_payload[op.payload] = [op]
                else:
                    alike.append(op)
