"""A file's IR as its statements leave it, before the rules that look at the whole. Edits patch it."""

from __future__ import annotations

import re
from typing import Final

from tree_sitter import Node

from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.base.weights import resources_in
from dispatchlens.dialects.builtin import MODULE
from dispatchlens.ir.attributes import NO_ATTRS
from dispatchlens.ir.core import NO_PAYLOAD, Op
from dispatchlens.reader.outdated.reading import check_outdated, mentions_outdated
from dispatchlens.reader.reader import Reader
from dispatchlens.reader.reading import Changes, Reading, Revision
from dispatchlens.reader.scope import Scope
from dispatchlens.reader.skimming import Skimmed
from dispatchlens.reader.statement_cache import StatementCache
from dispatchlens.reader.suggestions import with_intended_alias
from dispatchlens.syntax.attribute_parser import BROKEN_ALIAS, Aliases, AttributeParser
from dispatchlens.syntax.cursor import ParseError
from dispatchlens.verifier.findings import Findings
from dispatchlens.verifier.walk import verify_inside

_ALIAS_NAME: Final = re.compile(r"[#!][\w$\-]+", re.ASCII)
_LOCATION_ALIAS: Final = re.compile(r"#loc\d* = loc\(")


class Draft:
    def __init__(self, data: bytes, root: Node, cache: StatementCache, skimmed: dict[int, Skimmed]) -> None:
        """Read all of `data`. Its tree `root` lacks the `skimmed` bodies. `cache` is used if it applies."""
        self.data = data
        self.text = text = data.decode("latin-1")
        scope = Scope(MODULE, text, {})
        statements = []
        for node in root.children:
            if node.type != "alias_definition":
                statements.append(node)
            elif not _LOCATION_ALIAS.match(text, node.start_byte):
                _define_alias(text, node, scope.aliases, scope.diagnostics)
        metadata = [
            data[node.start_byte : node.end_byte] for node in statements if node.type == "file_metadata"
        ]
        self.resources = resources_in(b"\n".join(metadata))  # No edit of them is patched.
        self.cache = cache if cache.suits(scope.aliases, len(data)) else StatementCache(scope.aliases)
        reader = Reader(scope, self.cache)
        reader.skim(data, skimmed)
        reader.read_statements(statements)
        scope.leave()
        self.is_sound = not (reader.skimmed or scope.diagnostics or scope.faulty)
        block = scope.frame.current_block()
        module = block.terminator
        self.has_own_module = module.kind is MODULE and module is block.first
        if self.has_own_module:
            block.remove(module)
        else:
            module = Op(MODULE, [], (), NO_ATTRS, NO_PAYLOAD)
            module.set_regions([scope.frame.region])
            module.end = len(text)
        self.module = module
        self.diagnostics = scope.diagnostics
        self.faulty = {op for op in scope.faulty if module.contains(op)}
        self.joined = scope.joined
        self.namespaces = scope.namespaces
        self.may_be_outdated = mentions_outdated(text)
        self.is_walk_clean = False  # Whether the verifier's walk is known to find nothing.
        self.revision = Revision(Changes([], [], []))

    def finished(self, data: bytes) -> Reading:
        """`data` is the file as it was written."""
        findings = Findings(self.text, self.diagnostics.copy(), self.faulty.copy())
        if self.may_be_outdated:
            findings.diagnostics += check_outdated(self.text, self.module)
        if not self.is_walk_clean:
            before = len(findings.diagnostics), len(findings.faulty)
            verify_inside(findings, self.module, None)
            self.is_walk_clean = before == (len(findings.diagnostics), len(findings.faulty))
        return Reading(
            data, self.module, self.resources, sorted(findings.diagnostics), findings.faulty, self.revision
        )


def _define_alias(text: str, node: Node, aliases: Aliases, diagnostics: list[Diagnostic]) -> None:
    parser = AttributeParser(text[node.start_byte : node.end_byte], aliases, node.start_byte)
    name = ""
    try:
        while not parser.at_end:
            start = parser.offset
            name = parser.require(_ALIAS_NAME, "an alias such as `#name`")
            if name in aliases:
                raise parser.error_since(start, f"the alias `{name}` is already defined")
            parser.expect("=")
            aliases[name] = parser.type() if name.startswith("!") else parser.attribute()
    except ParseError as error:
        aliases.setdefault(name, BROKEN_ALIAS)  # So that its uses add no errors of their own.
        if error.message:
            found = Diagnostic(error.start, error.end, "syntax", error.message)
            diagnostics.append(
                with_intended_alias(found, parser.text, parser.base, aliases, lambda text: True)
            )
