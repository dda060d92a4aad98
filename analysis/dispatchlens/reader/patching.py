"""Changing a draft into that of an edited text, in place.

Only statements of one function or module are read again: those that the edit touched, those with
errors, and those that mention a name whose meaning has changed. All other ops are kept, and moved to
their new offsets. When in doubt we give up, and the file is read afresh.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from heapq import heappop, heappush
from typing import Final

from tree_sitter import Node

from dispatchlens.base.diagnostic import Diagnostic, Edit, Fix, Note
from dispatchlens.base.lines import changed_span
from dispatchlens.dialects.builtin import MODULE
from dispatchlens.ir.core import Block, Op, Value
from dispatchlens.ir.kind import TERMINATOR
from dispatchlens.ir.types import UNKNOWN
from dispatchlens.reader.draft import Draft
from dispatchlens.reader.names import NameIndex
from dispatchlens.reader.outdated.reading import mentions_outdated
from dispatchlens.reader.reader import Reader
from dispatchlens.reader.reading import Changes, Revision
from dispatchlens.reader.scope import Namespace, Scope
from dispatchlens.reader.statement_cache import result_name
from dispatchlens.reader.statements import parse_statements
from dispatchlens.verifier.walk import is_passed_by

_VALUE_NAME: Final = re.compile(r"%[\w$.\-]+", re.ASCII)
# With a `>` or a `#-}`, a line that looks like a comment might end a constant's data or the resources.
_COMMENT_LINES: Final = re.compile(r"(?:[ \t]*+(?://(?:[^\r\n>#]|#(?!-))*+)?(?:[\r\n]|\Z))*+")
_LINE_REST: Final = re.compile(r"[^\r\n]*")
_NEIGHBOURS: Final = (1, 4, 64)  # How many statements to parse on each side, until the outermost is intact.
_MOST_REREAD: Final = 400  # Each is parsed alone, so a fresh reading is quicker than many more.


class _Change:
    """The bytes from `start` to `old_end` became those up to `new_end`."""

    def __init__(self, old: bytes, new: bytes) -> None:
        start, old_end, new_end = changed_span(old, new)
        self.start: int = start
        self.old_end: int = old_end
        self.new_end: int = new_end
        self.shift: int = new_end - old_end

    def moved(self, offset: int) -> int:
        return offset + self.shift if offset >= self.old_end else offset

    def moved_span(self, start: int, end: int) -> tuple[int, int]:
        """A span that ends where text is inserted does not grow."""
        return self.moved(start), end if start < end <= self.start else self.moved(end)


def patch(draft: Draft, data: bytes, names: NameIndex) -> bool:
    """If this fails, the draft is spoilt."""
    change, text = _Change(draft.data, data), data.decode("latin-1")
    if not draft.cache.suits(draft.cache.aliases, len(data)):
        return False
    around = [each for each in draft.namespaces if each.start < change.start and change.old_end <= each.end]
    changes = None
    for namespace in around:  # The innermost comes first.
        work = _Patch(draft, namespace, change, data, text, names)
        if work.find_damage():
            changes = work.apply()
            break
    if not around and _is_in_outer_comments(draft, change, text):
        _move(draft, change)
        changes = Changes([], [], [])
    if changes is None:
        return False
    draft.may_be_outdated |= mentions_outdated(text[max(change.start - 40, 0) : change.new_end + 40])
    draft.data, draft.text = data, text
    draft.revision.next = Revision(changes)
    draft.revision = draft.revision.next
    if not draft.has_own_module:
        draft.module.start, draft.module.end = 0, len(text)
    return True


def _is_in_outer_comments(draft: Draft, change: _Change, text: str) -> bool:
    """Whether only comments and blank lines have changed, outside every op."""
    first = max(text.rfind("\n", 0, change.start), text.rfind("\r", 0, change.start)) + 1
    rest = _LINE_REST.match(text, change.new_end)
    is_whole_lines = all(
        end == first or each[end - 1] == "\n"
        for each, end in ((text, change.new_end), (draft.text, change.old_end))
    )
    last = change.new_end if is_whole_lines or rest is None else rest.end()
    old_last = last - change.shift
    tops = [draft.module] if draft.has_own_module else draft.module.entry.ops()
    return (
        not draft.diagnostics
        and all(op.end < first or op.start >= old_last for op in tops)
        and _COMMENT_LINES.fullmatch(text, first, last) is not None
        and _COMMENT_LINES.fullmatch(draft.text, first, old_last) is not None
        and text.rfind("<", 0, first) <= text.rfind(">", 0, first)
    )


def _move(draft: Draft, change: _Change) -> None:
    _move_op(draft.module, change)
    for namespace in draft.namespaces:
        namespace.start, namespace.end = change.moved(namespace.start), change.moved(namespace.end)
        if namespace.typed_at and namespace.end >= change.start:
            namespace.typed_at = {value: change.moved(at) for value, at in namespace.typed_at.items()}
    draft.diagnostics = [_moved_diagnostic(each, change) for each in draft.diagnostics]


def _move_op(op: Op, change: _Change) -> None:
    if op.end <= change.start:
        return
    op.start, op.end = change.moved(op.start), change.moved(op.end)
    for region in op.regions:
        for block in region.blocks:
            inner = block.first
            while inner is not None:
                _move_op(inner, change)
                inner = inner.next


def _moved_diagnostic(diagnostic: Diagnostic, change: _Change) -> Diagnostic:
    start, end = change.moved_span(diagnostic.start, diagnostic.end)
    notes = [Note(*change.moved_span(each.start, each.end), each.message) for each in diagnostic.notes]
    fixes = [
        Fix(
            fix.title,
            tuple([Edit(*change.moved_span(edit.start, edit.end), edit.text) for edit in fix.edits]),
        )
        for fix in diagnostic.fixes
    ]
    return diagnostic._replace(start=start, end=end, notes=tuple(notes), fixes=tuple(fixes))


def _creation_order(use: tuple[Op, int]) -> tuple[int, int]:
    """An op is made after those inside it."""
    return use[0].end, -use[0].start


class _Patch:
    """Statements are numbered as they were before the edit. One holds several ops if they share a line."""

    def __init__(
        self, draft: Draft, namespace: Namespace, change: _Change, data: bytes, text: str, names: NameIndex
    ) -> None:
        self.draft = draft
        self.namespace = namespace
        self.change = change
        self.data = data
        self.text = text
        self.names = names
        self.block: Block = namespace.region.blocks[0]
        ops = self.block.ops()
        self.leaders: list[Op] = [op for op in ops if op not in draft.joined] if draft.joined else ops
        self.starts: list[int] = [op.start for op in self.leaders]
        self.first = 0  # The damaged statements are those from `first` up to `after`,
        self.after = 0
        self.nodes: list[Node] = []  # and these replace them.
        self.waiting: list[int] = []  # A heap of the other statements to read again.
        self.queued: set[int] = set()
        self.followed: dict[str, int] = {}  # For some names, the offset from which all mentions are queued.
        self.touched: set[Value] = set()
        self.changes = Changes([], [], [])

    def find_damage(self) -> bool:
        """Changes nothing, so on failure the enclosing namespace can be tried."""
        owner, count = self.namespace.region.op, len(self.leaders)
        if owner is None or owner in self.draft.faulty or not self.draft.module.contains(owner):
            return False
        if not count or self.leaders[0] is not self.block.first or owner.kind is not self.namespace.owner:
            return False
        self.first = max(bisect_right(self.starts, self.change.start) - 1, 0)
        self.after = bisect_right(self.starts, self.change.old_end)
        return any(
            self._parse_between(max(self.first - reach, 0), min(self.after + reach, count))
            for reach in _NEIGHBOURS
        )

    def _parse_between(self, first: int, after: int) -> bool:
        """Parse these statements as they now are, and narrow the damage to those that differ."""
        opens, closes = first == 0, after == len(self.leaders)
        start = self.namespace.start if opens else self.starts[first]
        end = self.namespace.end + 1 if closes else self.starts[after]
        nodes = parse_statements(self.data, start, end + self.change.shift, opens, closes)
        if nodes is None or any(node.type == "block_label" for node in nodes):
            return False
        head, tail, most = 0, 0, min(len(nodes), after - first)
        while head < most and self._is_intact(first + head, nodes[head], False):
            head += 1
        while head + tail < most and self._is_intact(after - tail - 1, nodes[-tail - 1], True):
            tail += 1
        if not (head or opens) or not (tail or closes):
            return False
        self.first, self.after, self.nodes = first + head, after - tail, nodes[head : len(nodes) - tail]
        return True

    def _is_intact(self, number: int, node: Node, is_later: bool) -> bool:
        start, end = self.starts[number], self._ops_of(number)[-1].end
        if start < self.change.old_end if is_later else end > self.change.start:
            return False
        shift = self.change.shift if is_later else 0
        return (node.start_byte, node.end_byte) == (start + shift, end + shift)

    def _ops_of(self, number: int) -> list[Op]:
        ops = [self.leaders[number]]
        while (following := ops[-1].next) is not None and following in self.draft.joined:
            ops.append(following)
        return ops

    def apply(self) -> Changes | None:
        draft, namespace = self.draft, self.namespace
        if not self._queue_errors():
            return None
        damaged = [op for number in range(self.first, self.after) for op in self._ops_of(number)]
        start, end = (damaged[0].start, damaged[-1].end) if damaged else (0, 0)
        untyped = self._forget_types(self._bindings(draft.text[start:end]), start)
        retired = self._retire(damaged, draft.text[start:end])
        _move(draft, self.change)
        for number in range(self.after, len(self.starts)):
            self.starts[number] += self.change.shift
        for name in namespace.troubled:
            self._follow(name, namespace.start)
        for name in untyped:
            self._follow(name, start)
        reader = Reader(Scope(MODULE, self.text, draft.cache.aliases), draft.cache)
        reader.scope.resume(namespace)
        if not self._reread_up_to(reader, self.first):
            return None
        following = self.leaders[self.after] if self.after < len(self.leaders) else None
        self._read(reader, self.nodes, following, retired)
        if not self._reread_up_to(reader, len(self.leaders)):
            return None
        return self._finish(reader)

    def _queue_errors(self) -> bool:
        """Errors depend on each other, so all those of the namespace are forgotten and found again."""
        draft, start, end = self.draft, self.namespace.start, self.namespace.end
        places = [each.start for each in draft.diagnostics] + [op.start for op in draft.faulty]
        for place in places:
            if start <= place <= end:
                if place < self.starts[0]:
                    return False
                self._queue(bisect_right(self.starts, place) - 1)
        draft.diagnostics = [each for each in draft.diagnostics if not start <= each.start <= end]
        draft.faulty = {op for op in draft.faulty if not start <= op.start <= end}
        return True

    def _queue(self, number: int) -> None:
        if number >= 0 and number not in self.queued and not self.first <= number < self.after:
            self.queued.add(number)
            heappush(self.waiting, number)

    def _follow(self, name: str, start: int) -> None:
        """Queue the statements from `start` on that mention a name."""
        name = name.partition("#")[0]
        if start < self.followed.get(name, start + 1) and not self._is_too_wide():
            self.followed[name] = start
            for offset, _ in self.names.find(name.encode(), start, self.namespace.end):
                if not (self.nodes and self.nodes[0].start_byte <= offset < self.nodes[-1].end_byte):
                    self._queue(self._statement_at(offset))

    def _is_too_wide(self) -> bool:
        return len(self.queued) > _MOST_REREAD or len(self.followed) > _MOST_REREAD

    def _statement_at(self, offset: int) -> int:
        if self.after < len(self.starts) and offset >= self.starts[self.after]:
            return bisect_right(self.starts, offset, self.after) - 1
        return bisect_right(self.starts, offset, 0, self.first) - 1

    def _reread_up_to(self, reader: Reader, after: int) -> bool:
        while self.waiting and self.waiting[0] < after:
            number = heappop(self.waiting)
            ops = self._ops_of(number)
            start, end, following = ops[0].start, ops[-1].end, ops[-1].next
            nodes = parse_statements(self.data, start, end, False, False)
            if nodes is None or len(nodes) != 1 or self._is_too_wide():
                return False
            self._read(reader, nodes, following, self._retire(ops, self.text[start:end]))
        return True

    def _bindings(self, text: str) -> dict[str, Value]:
        """The namespace's values that `text` may mean."""
        found, values = {}, self.namespace.values
        for name in _VALUE_NAME.findall(text):
            position = 0
            while (spelling := result_name(name, position)) in values:
                found[spelling] = values[spelling]
                position += 1
        return found

    def _forget_types(self, bindings: dict[str, Value], start: int) -> list[str]:
        """Undo what uses from `start` on have said of values that had no type. Return their names."""
        typed_at = self.namespace.typed_at
        names = [name for name, value in bindings.items() if typed_at.get(value, -1) >= start]
        for name in names:
            bindings[name].type = UNKNOWN
            del typed_at[bindings[name]]
        return names

    def _retire(self, ops: list[Op], text: str) -> dict[str, Value]:
        """Take ops out, and return the values that they defined."""
        gone = set(ops)
        defined = {name: value for name, value in self._bindings(text).items() if value.op in gone}
        for name in defined:
            self.namespace.typed_at.pop(self.namespace.values.pop(name), None)
        for top in ops:
            self.block.remove(top)
            for op in [top, *top.walk()]:
                self.draft.joined.discard(op)
                for operand in op.operands:
                    operand.drop_use(op)
        self.changes.removed.extend(ops)
        return defined

    def _read(
        self, reader: Reader, nodes: list[Node], following: Op | None, retired: dict[str, Value]
    ) -> None:
        scope, values = reader.scope, self.namespace.values
        start = nodes[0].start_byte if nodes else self.change.start
        bindings = self._bindings(self.text[start : nodes[-1].end_byte] if nodes else "")
        unsettled = self._forget_types(bindings, start)
        for name, value in bindings.items():
            if value.op.start < start:
                scope.values[name] = value
                self.touched.add(value)
        scratch = scope.frame.block = Block()
        scope.frame.defined = []
        reader.read_statements(nodes)
        for op in scratch.ops():
            scratch.remove(op)
            self.block.insert(op, following)
            self.changes.added.append(op)
        later = self.namespace.end if following is None else following.start
        for name in scope.frame.defined:
            old, values[name] = retired.pop(name, None), scope.values[name]
            if old is not None and old.type is values[name].type:
                self._rewire(old, values[name])
            else:
                self._follow(name, later)
        unsettled += [name for name, value in bindings.items() if value in scope.typed_at]
        self.namespace.typed_at.update(scope.typed_at)
        scope.typed_at = {}
        for name in [*retired, *unsettled, *scope.troubled]:
            self._follow(name, later)

    def _rewire(self, old: Value, new: Value) -> None:
        self.touched.add(new)
        for user, position in old.uses():
            user.set_operand(position, new)
            self.changes.rewired.append(user.ancestor_in(self.block) or user)

    def _finish(self, reader: Reader) -> Changes | None:
        draft, scope = self.draft, reader.scope
        if scope.frame.labels or self.block.first is None or self._is_too_wide():
            return None
        if self.namespace.values and not self.namespace.may_hold_values:
            return None
        self.namespace.troubled, scope.values = scope.troubled, self.namespace.values
        scope.leave()
        for value in self.touched:
            value.users = dict(sorted(value.users.items(), key=_creation_order))
        draft.diagnostics += scope.diagnostics
        draft.faulty.update([op for op in scope.faulty if draft.module.contains(op)])
        draft.joined.update(scope.joined)
        changed = self.changes.removed + self.changes.added
        draft.is_walk_clean &= self.block.terminator.kind.has(TERMINATOR) and all(map(is_passed_by, changed))
        if not self.namespace.may_hold_values:
            kept = [
                each for each in draft.namespaces if each.region.op and draft.module.contains(each.region.op)
            ]
            draft.namespaces = scope.namespaces + kept
        return self.changes
