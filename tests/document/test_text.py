import random
import re
from io import BytesIO

import pytest

from dispatchlens.base.lines import changed_span, index_lines
from dispatchlens.base.weights import restore_weights
from dispatchlens.document import skipping
from dispatchlens.document.text import Text
from dispatchlens.ir.resources import elements_data
from dispatchlens.session.snapshot import Snapshot
from tests.server.editor import position_of

HEX = '"0x' + bytes(range(256)).hex() * 4 + '"'
LIST = f"dense<{list(range(1600))}>"
PIECES = [
    "a",
    "é",
    "😀",
    "\n",
    "\r",
    "\r\n",
    "\x0c",
    " ",
    ">",
    HEX,
    LIST,
    HEX[:700],
    "0F" * 400,
    LIST[:-1],
    "<",
    "%",
]


def place(text, index, encoding):
    position = position_of(text, index, encoding)
    return position.line, position.character


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_random_edits_give_the_text_that_an_editor_has(encoding):
    rng = random.Random(encoding)
    for _ in range(40):
        real, text = "", Text.of(b"")
        for _ in range(12):
            places = [at for at in range(len(real) + 1) if real[at - 1 : at + 1] != "\r\n"]
            start, end = sorted(rng.choices(places, k=2)) if rng.random() < 0.4 else [rng.choice(places)] * 2
            new = "".join(rng.choices(PIECES, k=rng.randrange(4)))
            text = text.edited(
                place(real, start, encoding), place(real, end, encoding), new.encode(), encoding
            )
            real = real[:start] + new + real[end:]
            assert restore_weights(text.data.decode()) == real
            assert text.position(len(text.data), encoding) == place(real, len(real), encoding)
            assert starts(text.lines) == starts_by_pattern(text.data)


def starts(lines):
    return [lines.start_of(line) for line in range(lines.count)]


def starts_by_pattern(data):
    return [0] + [found.end() for found in re.finditer(rb"\r\n|\r|\n", data)]


def test_lines_follow_edits_of_a_text_with_many_pages():
    rng, pieces = random.Random(0), [b"\n", b"\r", b"\r\n", b"a", b"bc"]
    data = b"".join(rng.choices(pieces, k=900))
    lines = index_lines(data)
    for _ in range(400):
        start = rng.randrange(len(data) + 1)
        end = min(start + rng.choice([0, 1, 3, 300]), len(data))
        new = b"".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 250])))
        data = data[:start] + new + data[end:]
        lines, expected = lines.edited(data, start, end, start + len(new)), starts_by_pattern(data)
        assert starts(lines) == expected
        offset = rng.randrange(len(data) + 1)
        assert lines.line_of(offset) == sum(each <= offset for each in expected) - 1


def test_changed_span_is_the_smallest():
    assert changed_span(b"abcXYdef", b"abcZdef") == (3, 5, 4)
    assert changed_span(b"aaa", b"aaaa") == (3, 3, 4)
    assert changed_span(b"", b"") == (0, 0, 0)


def test_a_column_past_the_end_of_a_line_means_its_end():
    text = Text.of(b"ab\r\ncd")
    assert [text.offset(each) for each in [(0, 9), (1, 9), (7, 0)]] == [2, 6, 6]


@pytest.mark.parametrize("gap", range(0, 10_000, 797))
def test_weights_are_found_wherever_the_reading_window_ends(monkeypatch, gap):
    monkeypatch.setattr(skipping, "_WINDOW", 9000)
    real = f"{' ' * gap}{HEX} {LIST} end"
    data, skips = skipping.skip_weights(BytesIO(real.encode()), 1 << 20)
    assert len(skips) == 2
    assert len(data) < gap + 150
    assert restore_weights(data.decode()) == real


def test_constants_give_back_their_real_data():
    (part,) = Snapshot.of(f"""
util.global @hex = dense<{HEX}> : tensor<1024xi8>
util.global @list = {LIST} : tensor<1600xi32>
util.global @resource = dense_resource<blob> : tensor<1020xi8>
util.global @elided = dense_resource<__elided__> : tensor<4xi8>
{{-# dialect_resources: {{ builtin: {{ blob: {HEX} }} }} #-}}
""").parts
    assert len(part.source.data) < 500
    assert part.parsed.errors() == []
    values = [
        elements_data(op.attrs.get("initial_value"), part.parsed.resources)
        for op in part.reading.module.walk()
    ]
    assert values == [bytes(range(256)) * 4, str(list(range(1600))), (bytes(range(256)) * 4)[4:], None]
