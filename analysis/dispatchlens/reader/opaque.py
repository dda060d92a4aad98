"""Reading the custom form of an op that we do not model: its values, its regions and its text."""

import re
from typing import Final

from tree_sitter import Node

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.ir.printer import VERBATIM
from dispatchlens.ir.types import UNKNOWN
from dispatchlens.syntax.cursor import STRING, readable
from dispatchlens.syntax.op_parser import VALUE_NAME, Argument, Name, OpParser

_PIECE: Final = rare_pattern(
    rf"{VALUE_NAME.pattern}|{STRING.pattern}|//[^\r\n]*|\bloc\([^{{}}]{{0,4096}}\)$", re.ASCII
)
_LEADING_SYMBOL: Final = rare_pattern(r"(?:[a-z]+\s+){0,3}(?=@[\w$.\-]|@\")")

_TIED: Final = re.compile(r"\s+as\s")  # IREE does not look up the name in `-> %name as type`.

HALF_TYPED: Final = rare_pattern(r'[%"]|(?!(?:ins|outs|into|to|else|do|loc|attributes)\b ?[({!t])[A-Za-z_]')
"""How a line starts that is more likely a new statement than the rest of the one before."""
_LINE_AFTER_TYPE: Final = rare_pattern(
    rf"(?:\w|[^-=]>)[ \t]*(?://[^\r\n]*)?[\r\n]\s*?(?<=[\r\n])([ \t]*+)(?={HALF_TYPED.pattern})", re.ASCII
)
_ACCESS_MODES: Final = ("ro ", "wo ", "rw ")  # The resources of a `stream.cmd.dispatch` start so.

Stretch = list[str | Name]


def _pieces(parser: OpParser, start: int, end: int) -> Stretch:
    """Split a stretch of the text at value names, leaving out comments and the location."""
    pieces: Stretch = []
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


def _holds_ops(parser: OpParser, region: Node) -> bool:
    """Some ops put braces around a list of their own, which the grammar takes for a region."""
    kinds = {child.type for child in region.named_children} - {"comment"}
    if kinds and parser.text.startswith(_ACCESS_MODES, region.named_children[0].start_byte - parser.base):
        return False
    return not kinds or not kinds <= {"malformed", "alias_definition"}


def _own_end(parser: OpParser) -> int:
    """An op ends with its types. A later line that is not indented under it is the next op, half typed."""
    text, start = parser.text, max(parser.text.rfind("}"), parser.consumed)
    colon = text.find(" : ", start) if "\n" in text or "\r" in text else -1
    found = _LINE_AFTER_TYPE.search(text, colon) if colon >= 0 else None
    if found is None:
        return len(text)
    from dispatchlens.reader.braces.lines import line_at  # Few files come this far.

    parser.is_reusable = False
    indent = line_at(parser.scope.text, parser.base).indent
    return (
        found.start() + 1 + (text[found.start() + 1] == ">") if indent and found[1] == indent else len(text)
    )


def parse_opaque(parser: OpParser, result_count: int) -> None:
    closing = parser.text.find("}", parser.consumed) if parser.in_braces else -1
    end = _own_end(parser) if closing < 0 else closing
    braced = [
        node
        for node in (parser.node.children if "{" in parser.text else [])
        if node.type == "region" and parser.offset <= node.start_byte < parser.base + end
    ]
    regions = [node for node in braced if _holds_ops(parser, node)]
    starts = [parser.consumed] + [node.end_byte - parser.base for node in regions]
    stops = [node.start_byte - parser.base for node in regions] + [end]
    stretches = [_pieces(parser, start, stop) for start, stop in zip(starts, stops, strict=True)]
    symbol = _LEADING_SYMBOL.match(parser.text, parser.position)
    if symbol and regions:
        parser.move_to(symbol.end())
        parser.attrs["sym_name"] = parser.symbol()
    may_declare = symbol is not None or len(braced) > len(regions)
    operands, arguments = _sort_names(parser, stretches, may_declare)
    for position, node in enumerate(regions):
        parser.move_to(node.start_byte - parser.base + 1)
        visible = arguments[position] or ({} if parser.at("^") else arguments[0])
        parser.move_to(node.start_byte - parser.base)
        parser.region(list(visible.values()) or None)
    numbers = {name: len(operands) + position for position, name in enumerate(arguments[0])} | operands
    verbatim: list[str | int | None] = []
    for stretch in stretches:
        verbatim += [each if isinstance(each, str) else numbers.get(each.text, each.text) for each in stretch]
        verbatim.append(None)
    parser.attrs[VERBATIM] = tuple(verbatim[:-1])
    parser.results = [UNKNOWN] * result_count
    parser.move_to(end)


def _sort_names(
    parser: OpParser, stretches: list[Stretch], may_declare: bool
) -> tuple[dict[str, int], list[dict[str, Argument]]]:
    """Add the operands. Return their positions, and the arguments of the region after each stretch."""
    operands: dict[str, int] = {}
    arguments: list[dict[str, Argument]] = [{} for _ in stretches]
    for position, stretch in enumerate(stretches):
        for name in stretch:
            if isinstance(name, str) or name.text in operands:
                continue
            is_known = parser.scope.find(name.text) is not None
            if not is_known and position < len(stretches) - 1:
                # A name that is not in scope ahead of a region can only be one of its arguments.
                arguments[position].setdefault(name.text, (name, UNKNOWN))
            elif is_known or not (may_declare or _TIED.match(parser.text, name.end - parser.base)):
                operands[name.text] = len(parser.operands)
                parser.add_operand(name, None)
            else:
                parser.is_reusable = False
    return operands, arguments
