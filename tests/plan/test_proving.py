"""Which slots an edit has changed, on histories that are written by hand."""

import pytest

from dispatchlens.ir.attributes import NO_ATTRS
from dispatchlens.ir.core import NO_PAYLOAD, Op
from dispatchlens.ir.kind import opaque_kind
from dispatchlens.ir.slots import Slot
from dispatchlens.planner.incremental.baseline import Edit, UnprovableError
from dispatchlens.planner.incremental.proving import TooNarrowError, changed_slots

PRODUCER, EDITED, SIBLING, BEYOND = (Op(opaque_kind("a.b"), [], (), NO_ATTRS, NO_PAYLOAD) for _ in range(4))


def run(histories, edited_use):
    """Each op is a dispatch. Two read the producer, and one more reads the second of those."""
    slots = {op: Slot(op) for op in histories}
    for op, slot in slots.items():
        slot.history = histories[op]
        slot.kin.append(slot)
    slots[EDITED].link(slots[PRODUCER]).see(edited_use)
    slots[SIBLING].link(slots[PRODUCER]).see(0)
    if BEYOND in slots:
        slots[BEYOND].link(slots[SIBLING]).see(0)
    return slots


def changed(histories, edited_use):
    edit = Edit()
    edit.rewired[EDITED] = None
    return changed_slots(
        run({PRODUCER: 0, EDITED: 0, SIBLING: 0, BEYOND: 0}, 0), run(histories, edited_use), edit, False
    )


def test_an_effect_ends_at_a_neighbour_with_its_old_history():
    assert changed({PRODUCER: 0, EDITED: 1, SIBLING: 0}, 1) == {EDITED}


def test_a_neighbour_that_a_pass_now_judges_by_its_place_proves_nothing():
    """A third step on a weight makes the order of a search through the whole function matter."""
    histories = {PRODUCER: 0, EDITED: 0, SIBLING: 0}
    old, new, edit = run(histories, 0), run(histories | {EDITED: 1}, 0), Edit()
    new[PRODUCER].is_scanned, edit.rewired[EDITED] = True, None
    with pytest.raises(UnprovableError, match="a pass looks at"):
        changed_slots(old, new, edit, False)


def test_the_other_users_do_not_matter_while_a_value_is_used_as_before():
    assert changed({PRODUCER: 0, EDITED: 1, SIBLING: 1}, 0) == {EDITED}


def test_they_do_once_it_is_used_in_another_way():
    """Equal encodings of all users go into the producer. One that the cut has altered would keep them out."""
    with pytest.raises(TooNarrowError) as raised:
        changed({PRODUCER: 0, EDITED: 1, SIBLING: 1}, 1)
    assert raised.value.doubtful == {EDITED, SIBLING}
