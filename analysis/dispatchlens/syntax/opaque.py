"""Reading the custom form of an op that we do not model: its values, its regions and its text."""

import re
from typing import Final

from dispatchlens.ir.printer import VERBATIM
from dispatchlens.ir.types import UNKNOWN
from dispatchlens.syntax.cursor import STRING, readable
from dispatchlens.syntax.op_parser import VALUE_NAME, Argument, Name, OpParser

_PIECE: Final = re.compile(rf"{VALUE_NAME.pattern}|{STRING.pattern}|//[^\r\n]*|\bloc\([^{{}}]*\)$", re.ASCII)
_LEADING_SYMBOL: Final = re.compile(r"(?:(?:public|private|nested)\s+)?(?=@)")


def _pieces(parser: OpParser, start: int, end: int) -> list[str | Name]:
    """Split a stretch of the text at value names, leaving out comments and the location."""
    pieces: list[str | Name] = []
    for found in _PIECE.finditer(parser.text, start, end):
        text = found[0]
        if not text.startswith('"'):
            pieces.append(readable(parser.text[start : found.start()]))
            start = found.end()
        if text.startswith("%"):
            pieces.append(
                Name(text.removesuffix("#0"), parser.base + found.start(), parser.base + found.end())
            )
    return [*pieces, readable(parser.text[start:end])]


def parse_opaque(parser: OpParser, result_count: int) -> None:
    regions = [
        node for node in parser.node.children if node.type == "region" and node.start_byte >= parser.offset
    ]
    starts = [parser.consumed] + [node.end_byte - parser.base for node in regions]
    ends = [node.start_byte - parser.base for node in regions] + [len(parser.text)]
    stretches = [_pieces(parser, start, end) for start, end in zip(starts, ends, strict=True)]
    if regions and (found := _LEADING_SYMBOL.match(parser.text, parser.position)):
        parser.move_to(found.end())
        parser.attrs["sym_name"] = parser.symbol()

    # A name that is not in scope ahead of a region can only be one of its arguments.
    known = parser.reader.scope.values
    arguments: list[dict[str, Argument]] = [{} for _ in stretches]
    operands: dict[str, int] = {}
    for position, stretch in enumerate(stretches):
        for piece in stretch:
            if isinstance(piece, str) or piece.text in operands:
                continue
            if piece.text in known or position == len(regions):
                operands[piece.text] = len(parser.operands)
                parser.add_operand(piece, None)
            else:
                arguments[position].setdefault(piece.text, (piece, UNKNOWN))
    for position, node in enumerate(regions):
        parser.move_to(node.start_byte - parser.base)
        visible = arguments[position] or (
            arguments[0] if parser.text[ends[position] + 1 :].lstrip()[:1] != "^" else {}
        )
        parser.region(list(visible.values()) or None)

    numbers = {name: len(operands) + position for position, name in enumerate(arguments[0])} | operands
    verbatim: list[str | int | None] = []
    for stretch in stretches:
        verbatim += [
            piece if isinstance(piece, str) else numbers.get(piece.text, piece.text) for piece in stretch
        ]
        verbatim.append(None)
    parser.attrs[VERBATIM] = tuple(verbatim[:-1])
    parser.results = [UNKNOWN] * result_count
    parser.move_to(len(parser.text))
