"""Turning the parse tree into IR.

The tree says where statements and regions are. Each op's own syntax then reads its text, unless the
statement cache has seen its like. An op that cannot be read becomes an opaque one, so that the rest
of the file still has its values.
"""

from __future__ import annotations

import re
from typing import Final

from tree_sitter import Node

from dispatchlens.base.diagnostic import OUTDATED, Diagnostic, Fault, InvalidOpError
from dispatchlens.base.patterns import rare_pattern
from dispatchlens.base.spelling import with_suggestions
from dispatchlens.dialects.builtin import MODULE
from dispatchlens.dialects.generic_form import check_dictionary, check_parts
from dispatchlens.dialects.registry import find_kind
from dispatchlens.dialects.rules import local_faults
from dispatchlens.ir.attributes import attributes
from dispatchlens.ir.core import NO_PAYLOAD, Op, Region, Value, free_value
from dispatchlens.ir.kind import FUNCTION, OPAQUE, SCALAR_BODY, SYMBOL_TABLE, TERMINATOR, OpKind, opaque_kind
from dispatchlens.ir.payload import freeze, payload
from dispatchlens.ir.types import UNKNOWN
from dispatchlens.reader.opaque import HALF_TYPED, parse_opaque
from dispatchlens.reader.outdated.reading import outdated_kind
from dispatchlens.reader.scope import Scope
from dispatchlens.reader.skimming import Skimmed
from dispatchlens.reader.statement_cache import LONGEST_CACHED, StatementCache, result_name
from dispatchlens.reader.statements import let_others_run, parse, parse_statements
from dispatchlens.reader.suggestions import MOST_OFFERED, MOST_TRIED, with_intended_alias
from dispatchlens.syntax.cursor import NESTING_LIMIT, ParseError
from dispatchlens.syntax.op_parser import BLOCK_NAME, VALUE_NAME, Argument, Name, OpParser
from dispatchlens.syntax.op_syntax import syntax_of
from dispatchlens.verifier.findings import Findings
from dispatchlens.verifier.names import IREE_DIALECTS, intended_ops, is_misspelled, unknown_op_message
from dispatchlens.verifier.walk import verify_inside

UNREADABLE: Final = opaque_kind("<unreadable>")

_STATEMENTS_A_TURN: Final = 64
_MOST_RESULTS: Final = 1 << 14
_UNDOTTED: Final = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "return": "func.return",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
}
_OP_START: Final = rare_pattern(r'%[\w$.\-:, %]+=|"?[A-Za-z_]\w*\.\w|return\b|\^')
_RESULTS_BEFORE_TERMINATOR: Final = re.compile(r"%[^=\r\n]*=(?=[ \t]*[\r\n]\s*(?:\w+\.)?(?:return|yield)\b)")
_DEFINED_SYMBOL: Final = rare_pattern(r"\s*[\w.]*(?:func|global|executable)\b[\w\s]*@([\w$.\-]+)")


class Reader:
    """Reads statements into a scope."""

    def __init__(self, scope: Scope, cache: StatementCache, is_trial: bool = False) -> None:
        self.scope = scope
        self._text = scope.text
        self._cache = cache
        self._lacks_brace = False
        self._data = b""
        self.skimmed: dict[int, Skimmed] = {}  # The bodies that the tree leaves out, until they are read.
        self._is_trial = is_trial  # Of a fix. It offers no fixes of its own.

    def _report(self, start: int, end: int, code: str, message: str) -> None:
        if message:
            self.scope.diagnostics.append(Diagnostic(start, end, code, message))

    def skim(self, data: bytes, bodies: dict[int, Skimmed]) -> None:
        self._data, self.skimmed = data, bodies

    def read_statements(self, nodes: list[Node]) -> None:
        for number, node in enumerate(nodes):
            if number % _STATEMENTS_A_TURN == _STATEMENTS_A_TURN - 1:
                let_others_run()
            start: int = node.start_byte
            end: int = node.end_byte
            text = self._text[start:end]
            if not (self._read_cached(text, start) or text.startswith(("//", "{-#"))):
                self._read_run(node, text, start, 0, False)

    def _read_cached(self, text: str, start: int) -> bool:
        statement = self._cache.find(text) if len(text) <= LONGEST_CACHED else None
        op = None if statement is None else statement.instantiate(self.scope)
        if op is not None:
            op.start, op.end = start, start + len(text)
            self.scope.frame.current_block().insert(op)
        return op is not None

    def _read_skimmed(self, body: Skimmed) -> bool:
        start = body.start
        for number, piece in enumerate(body.pieces(self._text)):
            if number % _STATEMENTS_A_TURN == 0:
                let_others_run()
            if not self._read_cached(piece.rstrip(" \r\n"), start):
                nodes = parse_statements(self._data, start, start + len(piece), False, False)
                if nodes is None or self.scope.diagnostics:
                    return False
                self.read_statements(nodes)
            start += len(piece) + 1 + len(body.indent)
        return True

    def _read_region(self, parser: OpParser, arguments: list[Argument] | None) -> Region:
        start = parser.offset
        if self.scope.frame.depth >= NESTING_LIMIT:
            raise ParseError(start, start + 1, f"regions are nested more than {NESTING_LIMIT} deep")
        node = parser.node.descendant_for_byte_range(start, start + 1)
        node = node.parent if node else None
        frame = self.scope.enter(parser.kind or UNREADABLE, start)
        try:
            for name, type in arguments or []:
                self.scope.define(name, frame.current_block().add_argument(type))
            if node is None or node.type != "region":
                # Such as `{ scf.yield }`, which the grammar cannot tell from a dictionary.
                parser.move_to(
                    self._read_run(parser.node, parser.text, parser.base, parser.position + 1, True)
                )
                parser.expect("}")
                return frame.region
            children, has_sound_header = node.children, not self.scope.troubled
            is_closed = children[-1].type == "}"
            if start in self.skimmed and self._read_skimmed(self.skimmed[start]):
                del self.skimmed[start]
            self.read_statements(children[1:-1] if is_closed else children[1:])
            parser.move_to(node.end_byte - parser.base)
            if not is_closed and not self._lacks_brace:
                self._lacks_brace = True  # The regions around this one lack the same brace.
                self._report(start, start + 1, "syntax", "this `{` is never closed")
            elif is_closed and has_sound_header:
                self.scope.keep_namespace(node.end_byte - 1)
            return frame.region
        except ParseError:
            parser.regions.append(frame.region)  # So that its uses are dropped.
            raise
        finally:
            self.scope.leave()

    def _read_run(self, node: Node, text: str, base: int, position: int, in_braces: bool) -> int:
        """Read the labels and ops that share a statement: nearly always one. Return where they end."""
        parser, may_be_anything = OpParser(self.scope, self._read_region, node, text, base, position), True
        while not (parser.at_end or (in_braces and parser.at("}"))):
            start, parser.in_braces = parser.position, in_braces
            if nameless := _RESULTS_BEFORE_TERMINATOR.match(text, start):
                self._read_run(node, text[: nameless.end()], base, start, in_braces)
                parser.move_to(nameless.end())
                may_be_anything = True
                continue
            try:
                if not (may_be_anything or in_braces or _OP_START.match(text, start)):
                    self._distrust_last_op(base)
                    raise parser.expected("the end of the op")
                if parser.at("^"):
                    self._read_label(parser)
                else:
                    self._read_op(parser)
            except ParseError as error:
                if in_braces:
                    raise
                if error.message:
                    found, own = Diagnostic(error.start, error.end, "syntax", error.message), text[start:]
                    self.scope.diagnostics.append(
                        with_intended_alias(found, own, base + start, self.scope.aliases, self._reads_cleanly)
                    )
                self._add_unreadable(parser, start)
                return len(text)
            may_be_anything = _starts_line(parser)
            parser = OpParser(self.scope, self._read_region, node, text, base, parser.position)
        return parser.position

    def _distrust_last_op(self, statement_start: int) -> None:
        """Stray text after an op may be a part of it, such as a type that has lost its colon."""
        last = self.scope.frame.current_block().last
        if last is not None and last.start >= statement_start and not last.kind.has(FUNCTION | SYMBOL_TABLE):
            self.scope.faulty.add(last)

    def _read_label(self, parser: OpParser) -> None:
        block = self.scope.begin_block(parser.block_name())

        def argument() -> None:
            name, type = parser.argument()
            self.scope.define(name, block.add_argument(type))

        if parser.at("("):
            parser.delimited("()", argument)
        parser.expect(":")

    def _read_results(self, parser: OpParser) -> list[tuple[Name, int]]:
        if not parser.at("%"):
            return []
        start = parser.offset
        groups = parser.separated(lambda: (parser.name(), parser.integer() if parser.accept(":") else 1))
        if any(count < 1 for _, count in groups) or sum([count for _, count in groups]) > _MOST_RESULTS:
            raise parser.error_since(start, f"an op may name from 1 to {_MOST_RESULTS} results")
        parser.expect("=")
        return groups

    def _read_op(self, parser: OpParser) -> None:
        scope, start = self.scope, parser.offset
        errors_before, faulty_before = len(scope.diagnostics), len(scope.faulty)
        groups = self._read_results(parser)
        named_count = sum([count for _, count in groups])
        name_start, is_generic = parser.offset, parser.at('"')
        written = parser.string() if is_generic else parser.word("an op")
        name = Name(written, name_start, parser.base + parser.consumed)
        kind = parser.kind = outdated_kind(parser, name) or find_kind(_UNDOTTED.get(written, written))
        is_unknown = (
            kind.syntax is None
            and len(scope.diagnostics) == errors_before
            and self._is_unknown(kind, is_generic)
        )
        if is_unknown:
            self._report_unknown(parser, written, name.start + is_generic, name.end - is_generic, start)
        if kind.has(FUNCTION) and not scope.frame.owner.has(SYMBOL_TABLE | OPAQUE) and start == parser.base:
            self._report(name.start, name.end, "syntax", "a `}` is missing before this function")
        syntax = syntax_of(kind)
        if is_generic and syntax is not None:
            syntax.parse_generic(parser)
        elif is_generic:
            parser.generic_form()
        elif syntax is None:
            parse_opaque(parser, named_count)
        else:
            syntax.parse(parser)
        parser.skip_location()
        if groups and named_count != len(parser.results):
            message = f"`{written}` has {len(parser.results)} result(s), but {named_count} are named"
            raise ParseError(start, groups[-1][0].end, message)

        op = Op(kind, parser.operands, parser.results, attributes(parser.attrs), NO_PAYLOAD)
        op.start, op.end = start, parser.base + parser.consumed
        op.successors = tuple(parser.successors)
        op.set_regions(parser.regions)
        is_broken = is_unknown or bool(parser.mistyped)
        if kind.has(SCALAR_BODY) and op.regions:
            verify_inside(Findings(self._text, scope.diagnostics, scope.faulty), op, None)
            has_errors = any(each.code != OUTDATED for each in scope.diagnostics[errors_before:])
            is_broken = is_broken or has_errors or len(scope.faulty) > faulty_before
        self._finish(op, parser, name, is_generic, is_broken)
        self._append(op, parser)
        self._define_results(groups, op.results)
        is_whole = start == parser.base and parser.at_end and len(parser.text) <= LONGEST_CACHED
        is_plain = parser.is_reusable and "." in kind.name and not (op.regions or op.successors)
        is_plain = is_plain and not (scope.frame.may_shadow and parser.regions)
        if is_whole and is_plain and len(scope.diagnostics) == errors_before and op not in scope.faulty:
            self._cache.remember(parser.text, op, [count for _, count in groups], scope.values)

    def _append(self, op: Op, parser: OpParser) -> None:
        self.scope.frame.current_block().insert(op)
        if op.start != parser.base:
            self.scope.joined.add(op)

    def _is_unknown(self, kind: OpKind, is_generic: bool) -> bool:
        if "." not in kind.name or kind.dialect not in IREE_DIALECTS:
            # The compiler lets any such name through in the generic form. And an op that we do not know
            # may let its regions leave out the name of its dialect.
            return not (is_generic or self.scope.frame.may_shadow)
        return is_misspelled(kind.name)

    def _report_unknown(self, parser: OpParser, written: str, start: int, end: int, op_start: int) -> None:
        before, after = (
            parser.text[op_start - parser.base : start - parser.base],
            parser.text[end - parser.base :],
        )
        names = [] if self._is_trial else intended_ops(written)[:MOST_TRIED]
        names = [name for name in names if self._reads_cleanly(before + name + after)]
        error = Diagnostic(start, end, "unknown-op", unknown_op_message(written))
        self.scope.diagnostics.append(with_suggestions(error, names[:MOST_OFFERED], [(start, end)]))

    def _reads_cleanly(self, text: str) -> bool:
        """Whether an op would have no error of its own, if it stood where the reader is now."""
        if self._is_trial:
            return False
        scope = Scope(MODULE, text, self.scope.aliases)
        for spelling in VALUE_NAME.findall(text):
            name = spelling.removesuffix("#0")
            if name in self.scope.values:
                scope.values[name] = free_value(self.scope.values[name].type)
        Reader(scope, self._cache, True).read_statements(
            parse(text.encode("latin-1"), None).root_node.children
        )
        op = scope.frame.current_block().first
        return op is not None and op not in scope.faulty

    def _define_results(self, groups: list[tuple[Name, int]], results: list[Value]) -> None:
        remaining = iter(results)
        for name, count in groups:
            for position in range(count):
                self.scope.define(
                    Name(result_name(name.text, position), name.start, name.end), next(remaining)
                )

    def _finish(self, op: Op, parser: OpParser, name: Name, is_generic: bool, is_broken: bool) -> None:
        """Put a freshly read op into its in-memory shape, and verify it."""
        kind: OpKind = op.kind
        faults: list[Fault] = []
        try:
            if is_generic:
                check_parts(op)
            elif parser.has_dictionary:
                check_dictionary(op)
            if kind.has(SCALAR_BODY) and op.regions:
                _freeze_region(op)
            if kind.finish is not None:
                operand_count = len(op.operands)
                kind.finish(op)
                parser.is_reusable &= (
                    len(op.operands) == operand_count
                )  # Else it forgot values that it names.
            faults = [] if is_broken else local_faults(op)
        except InvalidOpError as error:
            faults = [] if is_broken else [error.fault]
            op.kind, is_broken = UNREADABLE, True
        if faults or is_broken:
            self.scope.faulty.add(op)
        for fault in faults:
            start, end = _locate(fault, parser, name)
            self._report(start, end, "invalid-op", fault.message)

    def _add_unreadable(self, parser: OpParser, start: int) -> None:
        """Stand in for a statement with a syntax error, keeping the names that it seems to define."""
        scope, text = self.scope, parser.text[start:]
        for region in parser.regions:
            for inner in region.walk():
                inner.set_operands([])
        found = [Name(each[0], parser.base + start + each.start(), parser.base + start + each.end())
                 for each in VALUE_NAME.finditer(text, 0, LONGEST_CACHED)]  # fmt: skip
        parser.move_to(start)
        try:
            groups = self._read_results(parser)
        except ParseError:
            defining = found if text.startswith("^") else found[:1] if text.startswith("%") else []
            groups = [(name, 1) for name in defining]
        if text.startswith("^"):
            groups = [(name, 1) for name in found]
        groups = [(name, count) for name, count in groups if name.text not in scope.values]
        operands = [scope.values[name.text] for name in found if name.text in scope.values]
        symbol = _DEFINED_SYMBOL.match(text)
        attrs = attributes({"sym_name": symbol[1] if symbol else None})
        op = Op(UNREADABLE, operands, [UNKNOWN] * sum([count for _, count in groups]), attrs, NO_PAYLOAD)
        op.start, op.end = parser.base + start, parser.base + len(parser.text)
        self._append(op, parser)
        scope.faulty.add(op)
        self._define_results(groups, op.results)


def _starts_line(parser: OpParser) -> bool:
    """Whether the next token starts a line, and could start a statement that is not yet whole."""
    gap = parser.text[parser.consumed : parser.position]
    return ("\n" in gap or "\r" in gap) and HALF_TYPED.match(parser.text, parser.position) is not None


def _freeze_region(op: Op) -> None:
    blocks = op.regions[0].blocks
    if not blocks:
        op.regions = ()
        return
    if len(op.regions) != 1 or len(blocks) != 1:
        raise InvalidOpError(Fault("the body must be one region with one block"))
    if not blocks[0].terminator.kind.has(TERMINATOR | OPAQUE) or blocks[0].last is None:
        raise InvalidOpError(Fault(f"the body must end in `{op.kind.dialect}.yield`"))
    body, captures = freeze(op.regions[0])
    op.regions = ()
    op.payload = payload(body)
    op.set_operands(op.operands + captures)


def _locate(fault: Fault, parser: OpParser, name: Name) -> tuple[int, int]:
    if 0 <= fault.operand < len(parser.operand_names):
        operand = parser.operand_names[fault.operand]
        return operand.start, operand.end
    search = parser.text.rfind if fault.from_end else parser.text.find
    found = search(fault.token, name.end - parser.base, parser.consumed) if fault.token else -1
    if found < 0:
        return name.start, name.end
    label = BLOCK_NAME.match(parser.text, found)
    return parser.base + found, parser.base + (label.end() if label else found + len(fault.token))
