"""Places in the text, and what happened at each while the passes ran. Incremental planning compares them."""

from __future__ import annotations

from dispatchlens.ir.types import UNKNOWN, Type


class Retyping:
    """From a step on, one slot read another type from a second. It tells when each made ops in that step."""

    __slots__ = ("step", "type", "source_first", "source_last", "user_first", "user_last")

    def __init__(self, step: int, type: Type, source: Slot, user: Slot) -> None:
        self.step = step
        self.type = type
        self.source_first, self.source_last = source.first_made, source.last_made
        self.user_first, self.user_last = user.first_made, user.last_made


class Link:
    """What the ops of one slot have seen of another's."""

    __slots__ = ("seen", "type", "retypings")

    def __init__(self) -> None:
        self.seen: tuple[int, ...] = ()  # Digests.
        self.type = UNKNOWN  # Of the value that was read last.
        self.retypings: tuple[Retyping, ...] = ()

    def see(self, digest: int) -> None:
        if digest not in self.seen:
            self.seen += (digest,)


class Slot:
    """The place of one statement. It holds the ops that stand there, whatever they were made from.

    An op that is inserted or moved takes the slot of the op beside it, so a block lists its slots in order.
    """

    __slots__ = (
        "key", "number", "state", "noted_state", "history", "inputs", "users", "kin", "is_scanned",
        "first_made", "last_made",
    )  # fmt: skip

    def __init__(self, key: object) -> None:
        self.key = key  # What stands for this slot in every run: an op or an argument of the text.
        self.number = hash(key)
        self.state = 0  # A digest of the ops that are here now.
        self.noted_state = 0
        self.history = 0  # A digest of each state that the slot had after a step, with the step.
        self.inputs: dict[Slot, Link] = {}  # The slots that ops here ever used or came from.
        self.users: list[Slot] = []
        self.kin: list[Slot] = []  # Those whose statements end up in one dispatch with this one's.
        self.is_scanned = False  # Whether a pass looked at it for its position, and not through a use.
        self.first_made = 0  # The numbers of the ops that this step has made here, or 0.
        self.last_made = 0

    def link(self, source: Slot) -> Link:
        link = self.inputs.get(source)
        if link is None:
            link = self.inputs[source] = Link()
            source.users.append(self)
        return link

    def dismantle(self) -> None:
        """Slots are one large cycle, which the ops of any plan that is still about keep alive."""
        self.inputs.clear()
        self.users.clear()
        self.kin.clear()


class Mark:
    """What is noted on an op while a run is recorded."""

    __slots__ = ("slot", "digest", "is_ambient", "is_touched")

    def __init__(self, slot: Slot) -> None:
        self.slot = slot
        self.digest = 0  # Its share of the slot's state.
        self.is_ambient = False  # Like a constant or a fill: it is the same wherever it stands.
        self.is_touched = False
