"""An edit keeps the ops that it did not touch, and the result is that of a fresh reading."""

import random
import re
from pathlib import Path

import pytest

from dispatchlens.document.text import Text
from dispatchlens.reader.skimming import long_bodies
from dispatchlens.reader.source import Source
from dispatchlens.session.snapshot import Snapshot
from tests.syntax.mutation import edited, outcome

EXAMPLES = Path(__file__).parents[2] / "examples"

PROGRAM = b"""// A comment.
#map = affine_map<(d0) -> (d0)>
module {
  util.global private @weight : tensor<4xf32>
  func.func @main(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %scale = arith.constant 2.0 : f32
    %weight = util.global.load @weight : tensor<4xf32>
    %empty = tensor.empty() : tensor<4xf32>
    %sum = arith.addf %x, %weight : tensor<4xf32>
    %scaled = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
        ins(%sum : tensor<4xf32>) outs(%empty : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %product = arith.mulf %in, %scale : f32
      linalg.yield %product : f32
    } -> tensor<4xf32>
    // Another comment.
    %loop:2 = scf.for %i = %zero to %n step %one iter_args(%a = %scaled, %b = %x)
        -> (tensor<4xf32>, tensor<4xf32>) {
      %product = arith.mulf %a, %sum : tensor<4xf32>
      scf.yield %product, %a : tensor<4xf32>, tensor<4xf32>
    }
    %opaque = stablehlo.abs %loop#1 : tensor<4xf32>
    %called = func.call @helper(%opaque) : (tensor<4xf32>) -> tensor<4xf32>
    %left = math.exp %called : tensor<4xf32> %right = math.exp %loop#0 : tensor<4xf32>
    %last = arith.addf %left, %right : tensor<4xf32>
    return %last : tensor<4xf32>
  }
  func.func private @helper(%x: tensor<4xf32>) -> tensor<4xf32> {
    %sum = math.tanh %x : tensor<4xf32>
    return %sum : tensor<4xf32>
  }
}
"""


def check_edits(original, rng, count):
    """Returns how many of the edits were patched in."""
    source, patched = Source(original), 0
    reading = source.read()
    for _ in range(count):
        earlier, before, ops = source.data, reading, set(reading.module.walk())
        source = Source(original if rng.random() < 0.3 else edited(source.data, rng), source)
        reading = source.read(take_over=True)
        fresh = Source(source.data).read()
        assert outcome(reading) == outcome(fresh), (earlier, source.data)
        if (changes := reading.changes_since(before)) is not None:
            patched += 1
            gone, new = ({each for op in tops for each in [op, *op.walk()]} for tops in changes[:2])
            assert set(reading.module.walk()) == ops - gone | new
    return patched


@pytest.mark.parametrize("seed", range(4))
def test_a_patched_reading_equals_a_fresh_one(seed):
    assert check_edits(PROGRAM, random.Random(seed), 150) > 75


def test_it_does_so_in_a_whole_model():
    assert check_edits((EXAMPLES / "vit.mlir").read_bytes(), random.Random(0), 30) > 15


def texts(ops, data):
    return [re.match(rb"\S+", data[op.start :])[0].decode() for op in ops]


def test_only_the_edited_op_is_new():
    source = Source(PROGRAM)
    before = source.read()
    (old,) = [op for op in before.module.walk() if PROGRAM.startswith(b"%sum = arith.addf", op.start)]
    data = PROGRAM.replace(b"    %opaque = stablehlo.abs", b"    %opaque = math.absf")
    source = Source(data, source)
    before = source.read(take_over=True)
    data = data.replace(b"arith.addf %x", b"arith.maximumf %x")
    changes = Source(data, source).read(take_over=True).changes_since(before)
    assert changes.removed == [old]
    assert (texts(changes.added, data), texts(changes.rewired, data)) == (["%sum"], ["%loop:2", "%scaled"])


def test_a_comment_changes_no_op():
    source = Source(PROGRAM)
    before = source.read()
    after = Source(PROGRAM.replace(b"A comment.", b"iree-compile: --iree-opt-level=O3"), source).read(True)
    assert after.changes_since(before) == ([], [], [])


def versions():
    first = Snapshot(Text.of(PROGRAM))
    module, expected = first.parts[0].reading.module, outcome(first.parts[0].reading)
    return first, Snapshot(Text.of(PROGRAM.replace(b"2.0", b"-2.0")), previous=first), module, expected


def test_a_version_that_is_still_held_is_left_alone():
    first, second, module, expected = versions()
    first.lease.hold("a run")
    first.lease.end()
    assert second.parts[0].reading.module is not module
    assert first.parts[0].reading.module is module
    assert outcome(first.parts[0].reading) == expected


def test_a_version_that_was_given_up_is_read_again():
    first, second, module, expected = versions()
    first.lease.end()
    assert second.parts[0].reading.module is module
    assert outcome(first.parts[0].reading) == expected


def test_a_skimmed_reading_equals_a_parsed_one():
    original, rng = (EXAMPLES / "vit.mlir").read_bytes(), random.Random(0)
    assert long_bodies(original)
    for data in [original, original.replace(b"\n", b"\r\n"), *[edited(original, rng) for _ in range(25)]]:
        parsed = Source(data)
        assert parsed.tree  # With a tree at hand, nothing is skimmed.
        assert outcome(Source(data).read()) == outcome(parsed.read())


def test_counts_of_a_word_follow_edits():
    rng, source = random.Random(0), Source(b"")
    for _ in range(300):
        assert source.count(b"abc") == len(re.findall(b"abc", source.data))
        start = rng.randrange(len(source.data) + 1)
        new = b"".join(rng.choices([b"a", b"b", b"c", b"abc"], k=rng.randrange(4)))
        source = Source(source.data[:start] + new + source.data[start + rng.randrange(3) :], source)
