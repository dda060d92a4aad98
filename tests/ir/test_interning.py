"""Interned values go once nothing else refers to them."""

import subprocess
import sys

# In a process of its own, as no other thread may be using the IR.
SCRIPT = """
from dispatchlens.ir.attributes import attributes
from dispatchlens.ir.interning import interned_count, release_unused
release_unused()
before = interned_count()
kept = [attributes({"a": number}) for number in range(100)][7]
release_unused()
print(interned_count() - before, attributes({"a": 7}) is kept)
"""


def test_only_the_values_that_are_in_use_stay():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split() == ["1", "True"]
