"""Awkward shapes, in what can be counted. `tests.benchmarks.growth` times them."""

import gc
import tracemalloc

import pytest

from dispatchlens.ide.explaining.graph import as_dot
from dispatchlens.ir.core import Value
from dispatchlens.session.snapshot import Snapshot
from tests.benchmarks.shapes import outer_concat, residual_chain
from tests.plan.layers import layered_model


def test_a_long_residual_chain_is_fused_in_little_memory():
    part = Snapshot.of(residual_chain(800)).parts[0]
    tracemalloc.start()
    try:
        (dispatch,) = part.plan().dispatches
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(dispatch.ops) == 1600
    assert peak < 100 << 20


def test_the_passes_leave_no_erased_op_to_the_garbage_collector():
    """It stops every thread of the server."""
    part = Snapshot.of(layered_model(30)).parts[0]
    part.predict(["--iree-opt-level=O1"])  # Kernels are made once.
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert len(part.predict().dispatches) > 60
        gc.collect()
        assert [each for each in gc.garbage if isinstance(each, Value) and each.type.is_tensor] == []
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_a_graph_can_be_cancelled():
    def cancel():
        raise InterruptedError

    part = Snapshot.of(outer_concat(20)).parts[0]
    with pytest.raises(InterruptedError):
        as_dot("wide", [(part, part.plan())], None, cancel)
    # Each product is read by the concat, and all but the last by the next product.
    assert as_dot("wide", [(part, part.plan())], None).count(" -> d") == 20 + 19
