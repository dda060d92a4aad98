"""Showing that an edit's effects end inside the window that was planned again.

A pass decides by an op's neighbours, so an effect spreads only from a slot whose history has changed to
one that it is linked with. Cutting the window out changes histories too, from the outside in. If each
slot around the changed ones has the very history that it had in the whole run, then neither the edit has
got past those slots, nor the cut.
"""

from __future__ import annotations

from typing import Final

from dispatchlens.ir.core import Op
from dispatchlens.ir.slots import Slot
from dispatchlens.planner.incremental.baseline import Edit, UnprovableError

Slots = dict[object, Slot]

# More than the projections and residual paths of one layer have. Any numbers are safe.
_MOST_NEARBY_DISPATCHES: Final = 10
_MOST_NEARBY_USERS: Final = 32


class TooNarrowError(UnprovableError):
    """A window that has more around the `doubtful` slots may do."""

    def __init__(self, reason: str, doubtful: set[object]) -> None:
        super().__init__(reason)
        self.doubtful = doubtful


def is_hub(slot: Slot) -> bool:
    """Whether it holds a long-lived value, such as a mask or a table of rotations that each layer reads."""
    count = len(slot.users)
    if count <= _MOST_NEARBY_DISPATCHES or count > _MOST_NEARBY_USERS:
        return count > _MOST_NEARBY_USERS
    return len({user.kin[0] for user in slot.users if user.kin}) > _MOST_NEARBY_DISPATCHES


def start_of(slot: Slot) -> int:
    return slot.key.start if isinstance(slot.key, Op) else 0


def outermost_users(hub: Slot) -> list[Slot]:
    """Passes go through a function from one end or the other, so these are the first to act on a hub."""
    return [min(hub.users, key=start_of), max(hub.users, key=start_of)]


def _seen(slots: Slots, hub: object, keys: set[object], is_among: bool) -> set[int]:
    """The ways in which the slots that are, or are not, among `keys` have used the hub."""
    source = slots.get(hub)
    if source is None:
        return set()
    return {
        each for user in source.users if (user.key in keys) == is_among for each in user.inputs[source].seen
    }


class _Spread:
    def __init__(self, old: Slots, new: Slots) -> None:
        self.old = old
        self.new = new
        self.changed: set[object] = set()
        self.hubs: dict[object, None] = {}  # Those that changed slots use.
        self.is_at_edge = False
        self._pending: list[object] = []
        self._met: set[tuple[object, bool]] = set()

    def include(self, key: object) -> None:
        self.changed.add(key)
        self._pending.append(key)

    def _is_as_before(self, key: object) -> bool:
        before, after = self.old.get(key), self.new.get(key)
        if before is None or after is None:
            self.is_at_edge = True
            return False
        # A pass that now decides by position may have come to the old outcome only for lack of the rest.
        is_same = before.history == after.history and (before.is_scanned or not after.is_scanned)
        if not is_same:
            self.include(key)
        return is_same

    def _slots(self, key: object) -> list[Slot]:
        return [slots[key] for slots in (self.old, self.new) if key in slots]

    def compare_homes(self, key: object) -> None:
        """A dispatch lists its statements, even those that have left no other trace in it."""
        for home in [home for slot in self._slots(key) for home in slot.kin]:
            if home.key not in self.changed:
                self._is_as_before(home.key)

    def compare(self, start: object, is_downstream: bool) -> None:
        """Rules look through reshapes and the like, so a slot that is in no dispatch stops nothing."""
        pending = [start]
        while pending:
            key = pending.pop()
            if key in self.changed or (key, is_downstream) in self._met:
                continue
            self._met.add((key, is_downstream))
            if not is_downstream and key in self.old and is_hub(self.old[key]):
                self.hubs[key] = None
            elif isinstance(key, tuple):  # It only joins equal ops.
                self._pending.append(key)
            elif self._is_as_before(key) and not self.old[key].kin:
                for slot in self._slots(key):
                    pending += [each.key for each in (slot.users if is_downstream else slot.inputs)]

    def follow(self) -> None:
        while self._pending:
            key = self._pending.pop()
            self.compare_homes(key)
            for slot in self._slots(key):
                if slot.is_scanned:
                    raise UnprovableError("a pass looks at a changed place")
                if is_hub(slot):
                    raise UnprovableError("a value with many users has changed")
                for source in slot.inputs:
                    self.compare(source.key, False)
                for user in slot.users:
                    self.compare(user.key, True)

    def _is_used_alike(self, key: object) -> bool:
        return _seen(self.old, key, self.changed, True) == _seen(self.new, key, self.changed, True)

    def compare_siblings(self) -> None:
        """Rules ask about all users of a value. One that the cut has altered might make up for the edit."""
        for key, is_downstream in list(self._met):
            if not (is_downstream or key in self.changed or key in self.hubs or self._is_used_alike(key)):
                for user in [user for slot in self._slots(key) for user in slot.users]:
                    self.compare(user.key, True)

    def check_hub(self, hub: object, is_searched: bool) -> None:
        """The window has only a few of its users, so the others must have no way to tell."""
        old, new, changed = self.old, self.new, self.changed
        if any(each.key in changed for each in outermost_users(old[hub])):
            raise UnprovableError("the first or the last user of a value with many users has changed")
        before, after = _seen(old, hub, changed, True), _seen(new, hub, changed, True)
        if before == after and not is_searched:
            return
        elsewhere = _seen(old, hub, changed, False)
        witnesses = {hub, *[each.key for each in outermost_users(old[hub])]}
        if hub not in new or old[hub].history != new[hub].history or not before - after <= elsewhere:
            raise TooNarrowError("a value with many users is used differently", witnesses)
        if not (after - before) & elsewhere <= _seen(new, hub, changed, False):
            raise TooNarrowError("a new use may merge with one outside the window", witnesses)


def changed_slots(old: Slots, new: Slots, edit: Edit, is_searched: bool) -> set[object]:
    """The keys of the slots that the edit has changed. Raises UnprovableError if there might be others.

    If a search with a trail has run through the function, it may have gone on through a hub.
    """
    spread = _Spread(old, new)
    for op in edit.added + edit.removed:
        spread.include(op)
    for op in edit.rewired:
        spread.compare(op, True)
        spread.compare_homes(op)
    known = 0
    while known < len(spread.changed):
        spread.follow()
        known = len(spread.changed)
        spread.compare_siblings()
    if spread.is_at_edge:
        raise TooNarrowError("a neighbour of a changed op is outside the window", spread.changed)
    for hub in spread.hubs:
        spread.check_hub(hub, is_searched)
    return spread.changed
