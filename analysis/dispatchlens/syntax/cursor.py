"""Stepping through one statement's text.

The text is the file's bytes read as Latin-1, so that string positions are byte offsets.
"""

import re
from collections.abc import Callable
from typing import Final, TypeVar

from dispatchlens.base.patterns import rare_pattern

T = TypeVar("T")

NESTING_LIMIT: Final = 40
"""How deep regions may nest, and how deep the brackets of one type or attribute."""

_TRIVIA: Final = re.compile(r"(?:[ \t-\r]+|//[^\r\n]*|\xef\xbb\xbf)*")
_WORD: Final = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_INTEGER: Final = re.compile(r"-?(?:0x[0-9A-Fa-f]{1,16}|[0-9]{1,20})")
STRING: Final = re.compile(r'"[^"\\\r\n]*(?:\\.[^"\\\r\n]*)*"')
_SYMBOL: Final = re.compile(r"@[\w$.\-]+", re.ASCII)
_TOKEN: Final = rare_pattern(r'[%^@#!]?[\w$.]+|"[^"\r\n]*"|->|[\xc0-\xff][\x80-\xbf]*|.', re.ASCII)
_ESCAPE: Final = re.compile(r"\\([0-9A-Fa-f]{2}|.)")
_BRACKET: Final = re.compile(r'[-=]>|[<>]=|[<>()\[\]{}"]')
_CLOSERS: Final = {"<": ">", "(": ")", "[": "]", "{": "}"}


class ParseError(Exception):
    """An empty `message` means that the cause has been reported elsewhere."""

    def __init__(self, start: int, end: int, message: str) -> None:
        super().__init__(message)
        self.start = start
        self.end = end
        self.message = message


def readable(raw: str) -> str:
    """Turn a piece of Latin-1 text back into what the user wrote."""
    return raw if raw.isascii() else raw.encode("latin-1").decode("utf-8", "surrogateescape")


def _shown(token: str) -> str:
    return token[:40].encode("latin-1").decode("utf-8", "replace")


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code, 16)) if len(code) == 2 else {"n": "\n", "t": "\t"}.get(code, code)


class Cursor:
    """`position` always rests on the next token. `base` is the text's offset in the file."""

    def __init__(self, text: str, base: int = 0, position: int = 0) -> None:
        self.text = text
        self.base = base
        self.position = position
        self.consumed = position  # The end of the last token.
        self.depth = 0
        self.move_to(position)

    def descend(self) -> None:
        """Count one more level of nesting. The caller lowers `depth` again."""
        self.depth += 1
        if self.depth > NESTING_LIMIT:
            raise ParseError(self.offset, self.offset + 1, f"this is nested more than {NESTING_LIMIT} deep")

    @property
    def offset(self) -> int:
        return self.base + self.position

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.text)

    def move_to(self, position: int) -> None:
        self.consumed = position
        text = self.text
        if position < len(text) and text[position] == " ":
            position += 1
        if position < len(text) and text[position] in " \n\r\t/\f\v\xef":
            trivia = _TRIVIA.match(text, position)
            position = trivia.end() if trivia else position
        self.position = position

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def at(self, punctuation: str) -> bool:
        return self.text.startswith(punctuation, self.position)

    def accept(self, punctuation: str) -> bool:
        if not self.text.startswith(punctuation, self.position):
            return False
        self.move_to(self.position + len(punctuation))
        return True

    def expect(self, punctuation: str) -> None:
        if not self.accept(punctuation):
            raise self.expected(f"`{punctuation}`")

    def match(self, pattern: re.Pattern[str]) -> str:
        """Consume and return a match, or return an empty string."""
        found = pattern.match(self.text, self.position)
        if found is None:
            return ""
        self.move_to(found.end())
        return found[0]

    def require(self, pattern: re.Pattern[str], what: str) -> str:
        found = self.match(pattern)
        if not found:
            raise self.expected(what)
        return found

    def peek_word(self) -> str:
        found = _WORD.match(self.text, self.position)
        return found[0] if found else ""

    def accept_word(self, word: str) -> bool:
        return self.at(word) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"`{word}`")

    def word(self, what: str = "a name") -> str:
        return self.require(_WORD, what)

    def integer(self) -> int:
        literal = self.require(_INTEGER, "an integer")
        return int(literal, 16 if "x" in literal else 10)

    def string(self) -> str:
        return readable(_ESCAPE.sub(_unescape, self.require(STRING, "a string")[1:-1]))

    def symbol(self) -> str:
        if self.accept('@"'):
            self.position = self.consumed - 1
            return self.string()
        return self.require(_SYMBOL, "a symbol such as `@name`")[1:]

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def delimited(self, brackets: str, item: Callable[[], T]) -> list[T]:
        """Any number of items with commas between, inside a pair of brackets."""
        self.expect(brackets[0])
        if self.accept(brackets[1]):
            return []
        items = self.separated(item)
        if not self.accept(brackets[1]):
            raise self.expected(f"`,` or `{brackets[1]}`")
        return items

    def balanced(self) -> str:
        """Consume a bracketed run that we do not look into, and return its inside."""
        start = position = self.position
        waiting: list[str] = []
        while found := _BRACKET.search(self.text, position):
            position, token = found.end(), found[0]
            if token == '"':
                string = STRING.match(self.text, found.start())
                position = string.end() if string else len(self.text)
            elif token in _CLOSERS:
                waiting.append(_CLOSERS[token])
            elif waiting and (token == waiting[-1] or (token == ">=" and waiting == [">"])):
                waiting.pop()
                if not waiting:
                    self.move_to(found.start() + 1)
                    return self.text[start + 1 : found.start()]
            elif len(token) == 1 and token != ">":
                break
        raise ParseError(
            self.base + start, self.base + start + 1, f"this `{self.text[start]}` is never closed"
        )

    def error_since(self, start: int, message: str) -> ParseError:
        """An error on the tokens from the file offset `start` to the last one consumed."""
        return ParseError(start, self.base + self.consumed, message)

    def expected(self, what: str) -> ParseError:
        found = _TOKEN.match(self.text, self.position)
        if found is None or "\n" in self.text[self.consumed : self.position]:
            end = self.base + self.consumed
            return ParseError(end - 1, end, f"expected {what} after this")
        return ParseError(
            self.offset, self.base + found.end(), f"expected {what}, found `{_shown(found[0])}`"
        )
