"""Semantic tokens."""

from functools import lru_cache
from itertools import count
from typing import Final

from lsprotocol import types

from dispatchlens.base.lines import changed_span
from dispatchlens.document.text import Text, decode, encode, width
from dispatchlens.ide.navigation.highlighting import CATEGORIES, classify
from dispatchlens_server.lsp.protocol import JsonText
from dispatchlens_server.lsp.server import Server
from dispatchlens_server.lsp.view import View

_TYPES: Final = {
    "op": "function",
    "value": "variable",
    "attribute": "macro",
    "block": "label",
    "symbol": "namespace",
}
_LEGEND: Final = types.SemanticTokensLegend([_TYPES.get(each, each) for each in CATEGORIES], [])
_NUMBERS: Final = count()
_DIGITS_ALIKE: Final = bytes.maketrans(b"123456789", b"0" * 9)
_LONGEST_REMEMBERED: Final = 2000
_LONGEST_WHOLE: Final = 1 << 22  # Of a longer pass dump, only the sections looked at are coloured.

# A line's tokens as JSON integers, each with a comma after it. A model has 300,000 of them, and
# joining its lines' remembered text is far quicker than converting them again.
Run = str


class _Tokens:
    """A run for each line, which is empty if the line has no token or is not coloured."""

    def __init__(self, view: View, spans: list[tuple[int, int]], earlier: "_Tokens | None") -> None:
        self.text, self.id = view.snapshot.text, str(next(_NUMBERS))
        self.is_whole = spans == [(0, len(self.text.data))]
        if earlier is not None and earlier.is_whole and self.is_whole:
            first, after, runs = earlier._changed_runs(view)
        else:
            first, after, runs = 0, len(earlier.runs) if earlier else 0, _runs(view, spans, 0)
        old_runs, old_counts = (earlier.runs, earlier.counts) if earlier else ([], [])
        self.runs: list[Run] = old_runs[:first] + runs + old_runs[after:]
        self.counts: list[int] = old_counts[:first] + [run.count(",") for run in runs] + old_counts[after:]
        self._edit = (sum(old_counts[:first]), sum(old_counts[first:after]), runs)

    def _changed_runs(self, view: View) -> tuple[int, int, list[Run]]:
        """Which of our lines give way, and to what. A run counts its line from the run before it."""
        old, new = self.text, view.snapshot.text
        start, old_end, _ = changed_span(old.data, new.data)
        first = min(old.lines.line_of(max(start - 1, 0)), len(self.runs))
        later = range(old.lines.line_of(old_end) + 1, len(self.runs))
        after = next((line + 1 for line in later if self.runs[line]), len(self.runs))
        previous = next((line for line in reversed(range(first)) if self.runs[line]), 0)
        stop = after + new.lines.count - old.lines.count
        end = new.lines.start_of(stop) if after < len(self.runs) else len(new.data)
        return first, after, _runs(view, [(new.lines.start_of(first), end)], previous, first)

    def full(self) -> JsonText:
        return JsonText(f'{{"resultId": "{self.id}", {_data(self.runs)}}}')

    def delta(self) -> JsonText:
        start, removed, runs = self._edit
        edit = f'{{"start": {start}, "deleteCount": {removed}, {_data(runs)}}}'
        return JsonText(f'{{"resultId": "{self.id}", "edits": [{edit}]}}')


def register(server: Server) -> None:
    latest: dict[str, _Tokens] = {}

    async def answer(view: View, previous_id: str | None) -> JsonText:
        earlier, size = latest.get(view.uri), len(view.snapshot.text.data)
        spans = sorted([(part.start, part.end) for part in view.parts_in_use])
        if size < _LONGEST_WHOLE or not view.snapshot.is_dump:
            spans = [(0, size)]
        tokens = latest[view.uri] = await view.look_up(lambda: _Tokens(view, spans, earlier))
        return tokens.delta() if earlier and earlier.id == previous_id else tokens.full()

    @server.query(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND, retry=True)
    async def full(view: View, params: types.SemanticTokensParams) -> JsonText:
        return await answer(view, None)

    @server.query(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND, retry=True)
    async def delta(view: View, params: types.SemanticTokensDeltaParams) -> JsonText:
        return await answer(view, params.previous_result_id)

    @server.query(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    def in_range(view: View, params: types.SemanticTokensRangeParams) -> JsonText:
        text, wanted = view.snapshot.text, params.range
        span = (text.line_span(wanted.start.line)[0], text.line_span(wanted.end.line)[1])
        return JsonText(f"{{{_data(_runs(view, [span], 0, text.lines.line_of(span[0])))}}}")

    def forget(view: View) -> None:
        latest.pop(view.uri, None)

    server.on_close.append(forget)


def _data(runs: list[Run]) -> str:
    return f'"data": [{"".join(runs)[:-1]}]'


def _runs(view: View, spans: list[tuple[int, int]], previous: int, top: int = 0) -> list[Run]:
    """For the lines from `top` on. `previous` is the line of the last token before them."""
    text, runs = view.snapshot.text, list[Run]()
    for start, end in spans:
        first = text.lines.line_of(start)
        runs += [""] * (first - top - len(runs))
        for number, line in enumerate(_lines(text, first, end), first):
            run_of = _remembered if len(line) <= _LONGEST_REMEMBERED else _encode
            runs.append(run := run_of(line, number - previous, view.encoding))
            previous = number if run else previous
    return runs


def _lines(text: Text, first: int, end: int) -> list[bytes]:
    """Each is cut at its first skipped weight, beyond which bytes no longer give columns."""
    start = text.lines.start_of(first)
    lines = text.data[start:end].translate(_DIGITS_ALIKE).splitlines()
    for skip in reversed(text.skips):
        if start <= skip.start < end:
            number = text.lines.line_of(skip.start)
            lines[number - first] = lines[number - first][: skip.start - text.lines.start_of(number)]
    return lines


def _encode(line: bytes, lines_down: int, encoding: str) -> Run:
    characters = decode(line)
    run: list[int] = []
    position = column = previous = 0
    for start, end, category in classify(characters):
        column += width(encode(characters[position:start]), encoding)
        length = width(encode(characters[start:end]), encoding)
        run += [0 if run else lines_down, column - previous, length, category, 0]
        position, previous = start, column
    return "".join([f"{number}," for number in run])


_remembered: Final = lru_cache(maxsize=8192)(_encode)
