"""A text, with its parse tree, its index of names and its IR. Each builds on the previous version's."""

from __future__ import annotations

from tree_sitter import Tree

from dispatchlens.base.diagnostic import Diagnostic
from dispatchlens.base.lines import Lines, changed_span, index_lines
from dispatchlens.reader.draft import Draft
from dispatchlens.reader.lease import Tenancy
from dispatchlens.reader.names import NameIndex, index_names
from dispatchlens.reader.reading import Reading
from dispatchlens.reader.skimming import long_bodies
from dispatchlens.reader.statement_cache import StatementCache
from dispatchlens.reader.statements import NO_POINT, parse


class _Estate:
    """What a version leaves to later ones. Until it has been read, that is what it was left itself."""

    def __init__(self, earlier: _Estate | None) -> None:
        self.earlier = earlier
        self.tenancy = Tenancy()
        self.cache: StatementCache = StatementCache({}) if earlier is None else earlier.cache
        self.draft: Draft | None = None

    def inherit(self, is_forced: bool) -> Draft | None:
        """The latest earlier draft, if nobody reads it any more."""
        estate = self.earlier
        while estate is not None and estate.draft is None:
            estate = estate.earlier
        if estate is None or not (is_forced or estate.tenancy.give_up()):
            return None
        draft, estate.draft = estate.draft, None
        return draft


class Source:
    """A text that never changes. Its `previous` version only saves time."""

    def __init__(self, data: bytes, previous: Source | None = None) -> None:
        self.data = data
        self._estate: _Estate = _Estate(None if previous is None else previous._estate)
        self.tenancy: Tenancy = self._estate.tenancy
        self._lines: Lines | None = None
        self._mended: tuple[bytes, list[Diagnostic]] | None = None
        self._tree: Tree | None = None
        self._edited_tree: Tree | None = None  # An earlier version's, which knows of the edits since.
        self._counts: dict[bytes, int] = {}
        self.names: NameIndex
        if previous is None:
            self.names = index_names(data)
            return
        start, old_end, new_end = changed_span(previous.data, data)
        self.names = previous.names.edited(data, start, old_end, new_end)
        for word, count in previous._counts.copy().items():
            reach = len(word) - 1
            low = max(start - reach, 0)
            lost = previous.data.count(word, low, old_end + reach)
            self._counts[word] = count - lost + data.count(word, low, new_end + reach)
        earlier = previous._edited_tree
        if previous._tree is not None:
            self._edited_tree = _edited(previous._tree, previous._with_braces()[0], data)
        elif earlier is not None:
            self._edited_tree = _edited(earlier, previous.data, data)

    def count(self, word: bytes) -> int:
        """How often the text has a word that cannot overlap itself. Later versions search only their edit."""
        if word not in self._counts:
            self._counts[word] = self.data.count(word)
        return self._counts[word]

    def _with_braces(self) -> tuple[bytes, list[Diagnostic]]:
        """The text that is parsed, and an error for each brace in which it differs from `data`."""
        if self.count(b"{") == self.count(b"}"):
            return self.data, []
        if self._mended is None:
            from dispatchlens.reader.braces.mending import mended  # Few files need it.

            self._mended = mended(self.data)
        return self._mended

    @property
    def lines(self) -> Lines:
        if self._lines is None:
            self._lines = index_lines(self.data)
        return self._lines

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            data, edited = self._with_braces()[0], self._edited_tree
            self._tree = parse(data, None if edited is None else _edited(edited, self.data, data))
            self._edited_tree = None
        return self._tree

    def read(self, take_over: bool = False) -> Reading:
        """An earlier version's IR is changed into this one's if its leases are over, or with `take_over`."""
        estate = self._estate
        data, brace_errors = self._with_braces()
        draft = estate.inherit(take_over)
        if draft is None or not self._patch(draft, data):
            draft = self._fresh_draft(data)
        reading = draft.finished(self.data)
        if brace_errors:
            reading.diagnostics = self._with_errors_of_braces(reading.diagnostics, brace_errors)
        estate.draft, estate.cache, estate.earlier = draft, draft.cache, None
        return reading

    def _patch(self, draft: Draft, data: bytes) -> bool:
        from dispatchlens.reader.patching import patch  # Only the editor needs it.

        return patch(draft, data, self.names)

    def _fresh_draft(self, data: bytes) -> Draft:
        cache = self._estate.cache
        is_parsed = self._tree is not None or self._edited_tree is not None
        if not is_parsed and (bodies := long_bodies(data)):
            tree = parse(data, None, [(each.start, each.end) for each in bodies.values()])
            draft = Draft(data, tree.root_node, cache, bodies)
            if draft.is_sound:
                return draft
            cache = draft.cache
        return Draft(data, self.tree.root_node, cache, {})

    def _with_errors_of_braces(
        self, found: list[Diagnostic], brace_errors: list[Diagnostic]
    ) -> list[Diagnostic]:
        """An error in the op on such a line has the same cause, and may quote a brace that is not there."""
        line_of = self.lines.line_of
        taken = {line_of(each.start) for each in brace_errors}
        others = [
            each
            for each in found
            if each.code not in ("syntax", "invalid-op") or line_of(each.start) not in taken
        ]
        return sorted(others + brace_errors)


def _edited(tree: Tree, old: bytes, new: bytes) -> Tree:
    if old is new:
        return tree
    start, old_end, new_end = changed_span(old, new)
    edited = tree.copy()
    edited.edit(start, old_end, new_end, NO_POINT, NO_POINT, NO_POINT)
    return edited
