"""Seeded edits of the kinds that people make, many of which break the text."""

import re

from tests.server.programs import FRAGMENT, FUSE_PADDING, LAYERS, PADDED, section, with_weights

STARTS = [
    LAYERS,
    PADDED.replace("\n", "\r\n"),
    f"{LAYERS}\n// -----\n\n{PADDED}",
    with_weights("0000803F00000040" * 256),
    section("A: a", LAYERS) + section("B: b", PADDED),
]
_TYPED = [
    *'{}()<>[]%",:=\n é😀',
    "\r\n",
    "// ",
    "\n// -----\n",
    "f16",
    "?",
    "%a",
    "^bb1:",
    "!t = tensor<4x4xf32>\n",
    f"// iree-compile: {FUSE_PADDING}\n",
    "// expected-error @+1 {{}}\n",
    FRAGMENT,
]


def random_edit(rng, text, original):
    """The start and the end of a slice of `text`, and what replaces it."""
    lines = [found.span() for found in re.finditer(r"[^\n]*\n", text)] or [(0, 0)]
    words = [found.span() for found in re.finditer(r"[%\w.]{1,40}", text)] or [(0, 0)]
    at, (line_start, line_end) = rng.randint(0, len(text)), rng.choice(lines)
    start, end, new = rng.choice([
        (at, at, rng.choice(_TYPED)),
        (at, min(at + rng.randint(1, 12), len(text)), ""),
        (line_start, line_end, ""),
        (line_start, line_start, text[slice(*rng.choice(lines))]),
        (line_start, line_start, rng.choice(_TYPED)),
        (*rng.choice(words), text[slice(*rng.choice(words))]),
        _repair(text, original),
        _repair(text, original),
    ])  # fmt: skip
    # The protocol has no position between a CR and its LF.
    start, end = (each - (text[each - 1 : each + 1] == "\r\n") for each in (start, end))
    return start, end, new


def _repair(text, original):
    start = next((at for at, pair in enumerate(zip(text, original, strict=False)) if pair[0] != pair[1]), 0)
    start -= text[start - 1 : start] == "\r"
    return start, len(text), original[start:]
