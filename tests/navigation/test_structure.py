import random

import pytest

from dispatchlens.ide.navigation.binding import entity_at
from dispatchlens.ide.navigation.completion import MOST_OFFERED, complete
from dispatchlens.ide.navigation.folding import folds
from dispatchlens.ide.navigation.highlighting import CATEGORIES, classify
from dispatchlens.ide.navigation.hover import describe
from dispatchlens.ide.navigation.locations import places_at
from dispatchlens.ide.navigation.outline import outline
from dispatchlens.reader.source import Source
from tests.navigation.support import parse

MODULE = """// Two lines
// of comment.
#map = affine_map<(i) -> (i)>
!row = tensor<4xf32>
module {
  util.global private @weight : tensor<4xf32>
  util.initializer {
    util.return
  }
  flow.executable @ex {
    flow.executable.export @kernel
  }
  func.func @main(%x: i1) -> i1 {
    %early = scf.if %x -> i1 {
      %inner = x.y loc("a.py":1:2)
    } else {
      HERE
    }
    %late:2 = torch.aten.relu
  ^exit:
    THERE
  }
}
"""


def names(items):
    return [(each.name, each.category, *([names(each.children)] if each.children else [])) for each in items]


def test_outline():
    items = outline(Source(MODULE.encode()))
    assert names(items) == [
        ("#map", "attribute"),
        ("!row", "type"),
        ("@weight", "global"),
        ("util.initializer", "initializer"),
        ("@ex", "module", [("@kernel", "export")]),
        ("@main", "function"),
    ]
    assert (items[2].detail, items[-1].detail) == ("tensor<4xf32>", "(%x: i1) -> i1")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_folds_leave_the_closing_line_visible(ending):
    found = folds(Source(MODULE.replace("HERE", "x.y", 1).replace("\n", ending).encode()))
    braces = [(4, 21), (6, 7), (9, 10), (12, 20), (13, 14), (15, 16)]
    assert found == [(0, 1, "comment"), (2, 3, "aliases"), *[(*each, "") for each in braces]]


def offered(place, typed):
    text = MODULE.replace(f" {place}", f" {typed}$0").replace("THERE", "").replace("HERE", "")
    return [each.text for each in complete(*parse(text)[:2]).candidates]


@pytest.mark.parametrize(
    ("place", "typed", "expected"),
    [
        ("HERE", "%new = arith.andi %", ["%x"]),
        ("THERE", "%new = arith.andi %", ["%late#0", "%late#1", "%early", "%x"]),
        ("THERE", "return %ea", ["%early"]),
        ("THERE", "cf.br ^", ["^exit"]),
        ("THERE", "call @", ["@weight", "@ex", "@main"]),
        ("THERE", "flow.dispatch @ex::@", ["@kernel"]),
        ("THERE", "x.y {a = #", ["#map"]),
        ("THERE", "x.y : !r", ["!row"]),
        ("THERE", "// %", []),
        ("THERE", "x.y %x : ten", []),
    ],
)
def test_completion(place, typed, expected):
    assert offered(place, typed) == expected


@pytest.mark.parametrize("typed", ["", "%new = ", "%a, %b:2 = linalg.ma"])
def test_op_names_include_those_of_unknown_dialects_in_the_file(typed):
    assert {"linalg.matmul", "torch.aten.relu"} <= set(offered("THERE", typed))


def test_a_long_list_is_cut_to_the_nearest_and_says_so():
    source, cursor, _ = parse("".join(f"%v{number} = x.y\n" for number in range(500)) + "x.y %$0")
    found = complete(source, cursor)
    assert (found.candidates[0].text, len(found.candidates), found.is_partial) == (
        "%v499",
        MOST_OFFERED,
        True,
    )


def test_classification():
    line = '%r:2 = x.y ins(%a#1 : tensor<4xf32>) {size = 2.5, a.b = "//"} @f, ^b, #m : !t, i8 // %c'
    assert [f"{CATEGORIES[category]} {line[start:end]}" for start, end, category in classify(line)] == [
        "value %r", "number 2", "op x.y", "keyword ins", "value %a#1", "type tensor<4xf32>", "property size",
        "number 2.5", "property a.b", 'string "//"', "symbol @f", "block ^b", "attribute #m", "type !t", "type i8",
        "comment // %c",
    ]  # fmt: skip


@pytest.mark.parametrize("seed", range(5))
def test_any_text_gives_answers_inside_it(seed):
    chance, data = random.Random(seed), MODULE.encode()
    for _ in range(20):
        at = chance.randrange(len(data))
        data = data[:at] + bytes(chance.choices(b'%@^#!{}()":=, \n', k=2)) + data[at + chance.randrange(6) :]
        source = Source(data)
        assert all(item.span.start <= item.name_span.start < item.span.end for item in outline(source))
        assert all(fold.first < fold.last < source.lines.count for fold in folds(source))
        for offset in [*chance.sample(range(len(data)), 25), len(data)]:
            entity, hover = entity_at(source, offset), describe(source, offset)
            assert entity is None or entity.at in entity.mentions
            assert hover is None or hover.span.start <= offset <= hover.span.end
            assert complete(source, offset).start <= offset
            assert all(place.line >= 0 for place in places_at(source, offset))
