"""Writing missing braces over white space, so that no offset changes, and reporting each one."""

from __future__ import annotations

import re
from itertools import groupby, islice
from typing import Final

from dispatchlens.base.diagnostic import Diagnostic, Edit, Fix, Note
from dispatchlens.reader.braces.ends import missing_ends
from dispatchlens.reader.braces.lines import Line, header_of, line_at, lines_after, lines_before
from dispatchlens.reader.braces.pairs import NEW_STATEMENT, Pairing
from dispatchlens.syntax.cursor import STRING

_MOST_ROUNDS: Final = 6
_LONGEST_DICTIONARY: Final = 1 << 14
_MOST_DICTIONARIES: Final = 16  # In one round.
_MOST_ENTRIES: Final = 64
_DICTIONARY_START: Final = re.compile(r"\battributes |(?<![,{]) (?=[A-Za-z_][\w$.]* = )", re.ASCII)
# Brackets, and a space between two pieces of text that no operator joins.
_IN_DICTIONARY: Final = re.compile(
    rf'{STRING.pattern}|->|,(?=\s*%)|[(\[<{{}}>\])]|(?<=[\w"\])>}}])\s+(?=[A-Za-z{{(%^]|[-=]>)', re.ASCII
)
_SECOND_REGION: Final = re.compile(r"\}\s*(?:else|do|count\b.*)$")


def mended(data: bytes) -> tuple[bytes, list[Diagnostic]]:
    """The same text if its braces balance, outside its strings and comments."""
    mender = _Mender(data.decode("latin-1"))
    for _ in range(_MOST_ROUNDS):
        pairing = Pairing(mender.text)
        for opening in pairing.unclosed_dictionaries[:_MOST_DICTIONARIES]:
            mender.close_dictionary(opening)
        if pairing.surplus > 0:
            ends = missing_ends(pairing)
            for before, group in groupby(ends, lambda end: end.before):
                mender.close_regions([end.opening for end in group], before)
        elif pairing.surplus < 0:
            askew = pairing.innermost_askew(pairing.root, pairing.unopened[0])
            mender.open(pairing.unopened[0] if askew is pairing.root else askew.closing)
        if not mender.write() or mender.text.count("{") == mender.text.count("}"):
            break
    return mender.text.encode("latin-1") if mender.errors else data, list(dict.fromkeys(mender.errors))


class _Mender:
    def __init__(self, text: str) -> None:
        self.text = text
        self.errors: list[Diagnostic] = []
        self._overwritten: dict[int, str] = {}

    def write(self) -> bool:
        pieces, position = [], 0
        for offset, new in sorted(self._overwritten.items()):
            if offset >= position:
                pieces += [self.text[position:offset], new]
                position = offset + len(new)
        self.text, self._overwritten = "".join([*pieces, self.text[position:]]), {}
        return bool(pieces)

    def _report(self, at: int, brace: str, where: str, partner: int, edit: Edit) -> None:
        note = Note(partner, partner + 1, "it closes this" if brace == "}" else "this closes it")
        fix = Fix(f"Insert `{brace}`", (edit,))
        message = f"a `{brace}` is missing {where}"
        start = (
            at
            if where != "after this"
            else max(self.text.rfind(" ", 0, at) + 1, line_at(self.text, at).first)
        )
        self.errors.append(Diagnostic(start, at + 1, "syntax", message, notes=(note,), fixes=(fix,)))

    def close_dictionary(self, opening: int) -> None:
        """If its end is not plain to see, the op's own syntax will complain."""
        following = NEW_STATEMENT.search(self.text, opening, opening + _LONGEST_DICTIONARY)
        limit = following.end() if following else opening + _LONGEST_DICTIONARY
        at = self._dictionary_end(opening + 1, limit)
        if at >= min(limit, len(self.text)):
            return
        if self.text[at].isspace():
            self._fill(at, len(self.text) - len(self.text[at:].lstrip()), "}", False)
        elif at > opening + 1:  # There is no room for the brace, so the entries make way.
            self._overwritten[opening + 1] = "}".rjust(at - opening - 1)
        self._report(at - 1, "}", "after this", opening, Edit(at, at, "}"))

    def _dictionary_end(self, start: int, limit: int) -> int:
        """Where the entries from `start` stop."""
        depth = 0
        for found in _IN_DICTIONARY.finditer(self.text, start, limit):
            depth += (found[0] in "([<{") - (found[0] in ")]>}")
            if depth < 0 or (not depth and (found[0].isspace() or found[0] == ",")):
                return found.start()
        return limit

    def close_regions(self, openings: list[int], before: int) -> None:
        """The innermost comes first. They all end before the code at `before`."""
        text, line = self.text, line_at(self.text, before)
        is_own_line = line.first == before
        end = next(lines_before(text, line)).last if is_own_line else min(line.last, before)
        continues = is_own_line and line.continues_op
        if not self._fill(end, before, "}" * len(openings), continues):
            return  # The reader reports a region that is still open at the end.
        for opening in openings:
            indent = header_of(text, opening).indent
            if continues:
                self._report(before, "}", "before this", opening, Edit(line.start, before, indent + "} "))
            elif is_own_line:
                self._report(end - 1, "}", "after this", opening, Edit(line.start, before, indent + "}\n"))
            else:
                self._report(end - 1, "}", "after this", opening, Edit(end, end, " }"))

    def _fill(self, start: int, end: int, braces: str, is_late: bool) -> bool:
        """Put braces into the gap between two tokens. If it has room, the second one still starts a line."""
        text = self.text
        while end - start < len(braces) and start > 0 and text[start - 1] in "} \t\r\n":
            start -= 1
            braces += "}" * (text[start] == "}")
        room = end - start - len(braces)
        if room >= 0:
            indent = min(end - line_at(text, end).start, max(room - 1, 0))
            rest = "\n".rjust(room - indent)[: room - indent] + " " * indent
            self._overwritten[start] = rest + braces if is_late else braces + rest
        return room >= 0

    def open(self, closing: int) -> None:
        """Find the `{` that the `}` at `closing` lacks, or else drop that."""
        line = line_at(self.text, closing)
        entries = islice(_DICTIONARY_START.finditer(self.text, line.first, closing), _MOST_ENTRIES)
        at = next((each.end() for each in entries if self._dictionary_end(each.end(), closing) == closing), 0)
        if at:
            self._overwritten[at - 1] = "{"
            self._report(at, "{", "before this", closing, Edit(at, at, "{"))
        elif line.first == closing and (body := self._body_before(line)) is not None:
            end = next(lines_before(self.text, body)).last
            self._fill(end, body.first, "{", False)
            self._report(end - 1, "{", "after this", closing, Edit(end, end, " {"))
        else:
            self._overwritten[closing] = " "
            # Within a line it more likely lacks its `{`.
            fixes = (Fix("Remove this `}`", (Edit(closing, closing + 1, ""),)),) * (line.code == "}")
            self.errors.append(
                Diagnostic(closing, closing + 1, "syntax", "this `}` closes nothing", fixes=fixes)
            )

    def _body_before(self, closing: Line) -> Line | None:
        """The first line of the statements that are indented under the op that `closing` lines up with."""
        for header in lines_before(self.text, closing):
            if len(header.indent) <= len(closing.indent) and not header.is_label:
                if header.op_name is None and not _SECOND_REGION.match(header.code):
                    if header.code.startswith("}") and "outs(" not in header.code:
                        return None
                    continue
                starts = (
                    each
                    for each in lines_after(self.text, header)
                    if each.is_label or each.op_name is not None
                )
                bodies = (next(starts, closing), next(lines_after(self.text, header)))
                return next((each for each in bodies if each.start < closing.start), None)
        return None
