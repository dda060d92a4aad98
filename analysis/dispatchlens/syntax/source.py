"""A file's text and its parse tree, kept in step through edits."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Final

from tree_sitter import Language, Node, Parser, Tree

import dispatchlens_grammar
from dispatchlens.diagnostic import Diagnostic
from dispatchlens.syntax.attribute_parser import Aliases, AttributeParser
from dispatchlens.syntax.cursor import ParseError
from dispatchlens.syntax.reader import Reader, Reading

LANGUAGE: Final = Language(dispatchlens_grammar.language())

_ALIAS_NAME: Final = re.compile(r"[#!][\w$\-]+", re.ASCII)
_LOCATION_ALIAS: Final = re.compile(r"#loc\d* = loc\(")
_NO_POINT: Final = (0, 0)  # We never read rows and columns from the tree.


class Lines:
    """Where each line starts. LF, CRLF and CR end a line, as in LSP."""

    def __init__(self, data: bytes) -> None:
        self.starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
        if data and not data.endswith((b"\n", b"\r")):
            self.starts.pop()

    def line_of(self, offset: int) -> int:
        """Counted from 0."""
        return bisect_right(self.starts, offset) - 1


class Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._parser = Parser(LANGUAGE)
        self._reader = Reader()
        self._tree: Tree | None = None
        self._tree_is_current = False
        self._lines: Lines | None = None

    def replace(self, start: int, end: int, new: bytes) -> None:
        self.data = self.data[:start] + new + self.data[end:]
        self._lines, self._tree_is_current = None, False
        if self._tree is not None:
            self._tree = self._tree.copy()
            self._tree.edit(start, end, start + len(new), _NO_POINT, _NO_POINT, _NO_POINT)

    @property
    def lines(self) -> Lines:
        if self._lines is None:
            self._lines = Lines(self.data)
        return self._lines

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            self._tree = self._parser.parse(self.data)
        elif not self._tree_is_current:
            self._tree = self._parser.parse(self.data, self._tree)
        self._tree_is_current = True
        return self._tree

    def read(self) -> Reading:
        text = self.data.decode("latin-1")
        aliases: Aliases = {}
        diagnostics: list[Diagnostic] = []
        statements = []
        for node in self.tree.root_node.children:
            if node.type != "alias_definition":
                statements.append(node)
            elif not _LOCATION_ALIAS.match(text, node.start_byte):
                _define_alias(text, node, aliases, diagnostics)
        reading = self._reader.read(text, statements, aliases)
        reading.diagnostics = sorted(diagnostics + reading.diagnostics)
        return reading


def _define_alias(text: str, node: Node, aliases: Aliases, diagnostics: list[Diagnostic]) -> None:
    parser = AttributeParser(text[node.start_byte : node.end_byte], aliases, node.start_byte)
    try:
        while not parser.at_end:
            start = parser.offset
            name = parser.require(_ALIAS_NAME, "an alias such as `#name`")
            if name in aliases:
                raise parser.error_since(start, f"the alias `{name}` is already defined")
            parser.expect("=")
            aliases[name] = parser.type() if name.startswith("!") else parser.attribute()
    except ParseError as error:
        diagnostics.append(Diagnostic(error.start, error.end, "syntax", error.message))
