"""A revised plan is the plan of a fresh reading, and an edit that might reach far is planned whole."""

import random
import re
from pathlib import Path

import pytest

from dispatchlens.base.cancellation import never_cancel
from dispatchlens.flags.options import parse_flags
from dispatchlens.planner.incremental.baseline import UnprovableError
from dispatchlens.planner.incremental.excerpts import excerpts
from dispatchlens.planner.incremental.proving import changed_slots
from dispatchlens.planner.incremental.recording import Recording
from dispatchlens.planner.incremental.window import Window
from dispatchlens.planner.pipeline import run_pipeline
from dispatchlens.reader.source import Source
from tests.fuzz.fuzz_planning import FLAG_SETS
from tests.plan.editing import Session, follow_edits, shown
from tests.plan.layers import layered_model

VIT = (Path(__file__).parents[2] / "examples" / "vit.mlir").read_bytes()
LAYERS = layered_model(30)
DEFAULT = parse_flags([])


def edit(old, new, text=LAYERS):
    assert text.count(old) == 1
    session = Session(text.encode(), DEFAULT)
    session.change_to(text.replace(old, new).encode())
    return session


def fresh(session):
    return shown(run_pipeline(Source(session.reading.data).read(), DEFAULT))


def barred(name, type, line):
    """The start of a line with a barrier before it, which it reads in place of `name`."""
    return f"%cut = util.optimization_barrier {name} : {type}\n  {line.replace(name, '%cut')}"


@pytest.mark.parametrize(
    ("old", "new", "more_launches"),
    [
        ("%act15 = math.tanh %masked15", barred("%masked15", "!wide15", "%act15 = math.tanh %masked15"), 1),
        ("%act15 = math.tanh", "%act15 = math.erf", 0),
        # Work on a weight leaves its initializer, and every later one has another number.
        ("%scaled15 = math.absf %up15", barred("%up15", "!in15", "%scaled15 = math.absf %up15"), 0),
    ],
)
def test_an_edit_in_one_layer_plans_a_few(old, new, more_launches):
    session = edit(old, new)
    before, revised = session.baseline.plan(), session.revise()
    assert shown(revised) == fresh(session)
    assert len(revised.dispatches) == len(before.dispatches) + more_launches
    window = Window(session.baseline, session.baseline.edit_to(session.reading)).next_try()
    assert len(window) < len(session.baseline.producers) / 3


def test_a_half_typed_op_is_revised_and_says_so():
    session = edit("%act15 = ", "%next = math.ta\n  %act15 = ")
    assert session.revise().approximate == ["the file has errors"]
    assert shown(session.revise()) == fresh(session)


ONLY_ASSERTED = """%spare = math.exp %up3 : !in3
  %out3 = tensor.empty() : tensor<8x16x48xf32>
  %checked = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"], indexing_maps = [
      affine_map<(a, b, c) -> (b, c)>, affine_map<(a, b, c) -> (a, b)>, affine_map<(a, b, c) -> (a, b, c)>]}
      ins(%spare, %x0 : !in3, !x) outs(%out3 : tensor<8x16x48xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %less = arith.cmpf olt, %a, %b : f32
    cf.assert %less, "too large"
    linalg.yield %a : f32
  } -> tensor<8x16x48xf32>
  """


def test_an_initializer_that_is_dropped_keeps_its_number():
    """IREE numbers what computes `%spare` before it finds that nothing reads the global."""
    text = re.sub(r"math.absf (%up\d+) : (!in\d+)", r"tensor.cast \1 : \2 to \2", LAYERS)
    text = text.replace("%e3 = ", ONLY_ASSERTED + "%e3 = ")
    session = edit("tensor.cast %up20 : !in20 to !in20", "math.absf %up20 : !in20", text)
    names = [each.name for each in session.revise().dispatches if each.is_initializer]
    assert names == ["_initializer_1_dispatch_0_elementwise_2944_f32"]


def test_a_window_in_a_batch_of_one_is_wide_enough_at_once():
    """Each op loses its unit dimension there, so the reshapes at the window's edge must cancel."""
    text = VIT.decode()
    line = re.findall(r"%\d+ = linalg.generic .*reduction.* ins\(%\d+ : tensor<1x197x192xf32>", text)[7]
    name = re.search(r"ins\((%\d+)", line)[1]
    session = edit(line, barred(name, "tensor<1x197x192xf32>", line), text)
    baseline = session.baseline
    change = baseline.edit_to(session.reading)
    window = Window(baseline, change).next_try()
    part = Recording(
        session.reading, DEFAULT, never_cancel, excerpts(baseline, change, window), baseline.recording
    )
    assert set(change.added) <= changed_slots(baseline.recording.slots, part.slots, change, False)
    assert len(window) < len(baseline.producers) / 4


def test_a_comment_keeps_the_whole_plan():
    session = edit("%act15 = ", "// A note.\n  %act15 = ")
    assert session.baseline.holds_for(session.reading)
    assert session.revise().module is session.baseline.plan().module
    assert shown(session.revise()) == fresh(session)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%mask = math.exp", "%mask = math.tanh"),  # Each layer reads it.
        ("arith.constant 0.0", "arith.constant 1.0"),
        ("%x16 = arith.addf %x15", "%x16 = arith.addf %x2"),
        ("func.func @main", "func.func @other"),
    ],
)
def test_an_edit_that_may_reach_far_is_not_revised(old, new):
    with pytest.raises(UnprovableError):
        edit(old, new).revise()


def test_an_effect_that_runs_past_the_window_is_noticed():
    """Without its barrier, the whole chain depends only on a weight, and moves into an initializer."""
    steps = [
        f"%x{n + 1} = linalg.softmax dimension(0) ins(%x{n} : !t) outs(%e : !t) -> !t" for n in range(99)
    ]
    text = "\n  ".join([
        "!t = tensor<8x8xf32>",
        'util.global private @w = #flow.parameter.named<"model"::"w"> : !t',
        "func.func @main(%in: !t) -> !t {",
        "%e = tensor.empty() : !t",
        "%w = util.global.load @w : !t",
        "%x0 = util.optimization_barrier %w : !t",
        *steps,
        "%out = arith.addf %x99, %in : !t",
        "return %out : !t\n}",
    ])  # fmt: skip
    session = edit("util.optimization_barrier %w", "math.exp %w", text)
    assert not any(each.is_initializer for each in session.baseline.plan().dispatches)
    with pytest.raises(UnprovableError):
        session.revise()
    assert sum([each.is_initializer for each in session.plan_whole().dispatches]) >= 99


def test_a_reshape_that_the_edit_stops_is_not_sent_back_into_the_window():
    """It sank through every sum of the residual path. After the barrier, none of them sees it any more."""
    steps = [
        f"%y{n} = linalg.matmul ins(%x{n}, %w : !x, !w) outs(%z : !x) -> !x\n"
        f"  %x{n + 1} = arith.addf %x{n}, %y{n} : !x"
        for n in range(40)
    ]
    text = "\n  ".join([
        "!x = tensor<8x16xf32>\n!w = tensor<16x16xf32>\n!wide = tensor<2x4x16xf32>",
        "func.func @main(%in: !wide, %w: !w, %z: !x) -> !x {",
        "%first = math.exp %in : !wide",
        "%x0 = tensor.collapse_shape %first [[0, 1], [2]] : !wide into !x",
        *steps,
        "return %x40 : !x\n}",
    ])  # fmt: skip
    line = "%x6 = arith.addf %x5"
    with pytest.raises(UnprovableError):
        edit(line, barred("%x5", "!x", line), text).revise()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("%act15 = math.tanh", "%act15 = math.erf"),
        ("%act15 = math.tanh %masked15", barred("%masked15", "!wide15", "%act15 = math.tanh %masked15")),
    ],
)
def test_a_window_hoists_chains_on_weights_as_the_whole_function_does(old, new):
    """Which steps of such a chain are stored depends on a search that starts at the function's last op."""
    session = edit(old, new, layered_model(30, is_normalised=True))
    assert session.baseline.recording.trails
    assert shown(session.revise()) == fresh(session)


@pytest.mark.parametrize(
    ("data", "flags"),
    [(VIT, "default"), *[(LAYERS.encode(), each) for each in ("default", "O3", "horizontal", "tiling")]],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_random_edits_are_revised_as_they_are_planned_whole(data, flags):
    differences = []
    options, rng = parse_flags(FLAG_SETS[flags]), random.Random(flags)
    outcomes = follow_edits(data, options, rng, 14, lambda *edits: differences.append(edits[-1]))
    assert differences == []
    assert outcomes["revised"] >= 3
