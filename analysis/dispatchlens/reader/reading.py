"""A version of a file as IR, and how that IR came from an earlier version's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.ir.core import Op


class Changes(NamedTuple):
    """Ops that lie, or lay, directly in the body of a function or a module. All others are as they were."""

    removed: list[Op]  # They keep their operands, but are in no block and among no value's users.
    added: list[Op]
    rewired: list[Op]  # They, or ops inside them, now use a new op's result of the same name and type.


class Revision:
    """A link in the history of one IR. It points forward, so the past is freed with its last reader."""

    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.next: Revision | None = None


class Reading:
    def __init__(
        self,
        data: bytes,
        module: Op,
        resources: Mapping[str, str],
        diagnostics: list[Diagnostic],
        faulty: set[Op],
        revision: Revision,
    ) -> None:
        self.data = data
        self.module = module
        self.resources = resources  # The blobs of `{-# dialect_resources ... #-}`, for `elements_data`.
        self.diagnostics = diagnostics
        # Ops with an error of their own, other than an undefined value. Passes must not trust their shape.
        self.faulty = faulty
        self.revision = revision

    def changes_since(self, older: Reading) -> Changes | None:
        """None unless this reading took over the IR of `older`, directly or through other versions."""
        removed: list[Op] = []
        added: dict[Op, None] = {}
        rewired: dict[Op, None] = {}
        revision = older.revision
        while revision is not self.revision:
            if revision.next is None:
                return None
            revision = revision.next
            removed += [op for op in revision.changes.removed if not _lies_in(op, added)]
            added.update(dict.fromkeys(revision.changes.added))
            rewired.update(dict.fromkeys(revision.changes.rewired))
        return Changes(
            removed,
            [op for op in added if self.module.contains(op)],
            [op for op in rewired if self.module.contains(op) and not _lies_in(op, added)],
        )


def _lies_in(op: Op, others: dict[Op, None]) -> bool:
    parent = op.parent
    return op in others or (parent is not None and _lies_in(parent, others))
