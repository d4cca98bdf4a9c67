"""JSON one value at a time, so that a file need not fit in memory."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from heedful.errors import InputError
from heedful.readers.limits import MAX_ROW_CHARACTERS, MAX_ROW_SEPARATORS, row_too_large, too_deep

_SPACE = re.compile(r"[ \t\r\n\ufeff\x1a]*")
_FIRST_ITEM = re.compile(r"\[\s*+(.)")
_SEPARATORS = ",[{"
_DECODER = json.JSONDecoder(strict=False)
_LONGEST_TOKEN = 64  # a number or `true` this near the end of the buffer may be cut short


class JsonStream:
    def __init__(self, chunks: Iterable[str], name: str) -> None:
        self.name = name
        self.line = 1
        self._chunks = iter(chunks)
        self._buffer = ""
        self._at = 0
        self._held_characters = self._held_separators = 0

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._buffer, self._at):
                self._advance(space.end())
            if self._at < len(self._buffer) or not self._refill():
                return self._buffer[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        value, end = self._decode(0)
        self._advance(end)
        return value

    def held_value(self) -> Any:
        """A value that stays in memory with those before it, so that together they count as one row."""
        self.peek()
        value, end = self._decode(0)
        self._held_characters += end - self._at
        self._held_separators += 1 + sum(self._buffer.count(mark, self._at, end) for mark in _SEPARATORS)
        if self._held_characters > MAX_ROW_CHARACTERS or self._held_separators > MAX_ROW_SEPARATORS:
            raise row_too_large(f"{self.name}, line {self.line}")
        self._advance(end)
        return value

    def release(self) -> None:
        self._held_characters = self._held_separators = 0

    def first_item(self) -> Any:
        """Look at the first value of the array that comes next. None if it is empty."""
        while not (start := _FIRST_ITEM.match(self._buffer, self._at)):
            if not self._refill():
                raise self._invalid("the file is truncated")
        return None if start[1] == "]" else self._decode(start.start(1) - self._at)[0]

    def items(self) -> Iterator[tuple[int, Any]]:
        """The values of the array that comes next, each with its line."""
        for _ in self._members("[", "]"):
            yield self.line, self.value()

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. The caller reads each key's value."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._invalid("a key in double quotes is missing")
            key = self.value()
            self._expect(":")
            yield key

    def _decode(self, offset: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at + offset)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN > len(self._buffer)
                if not (cut_short and self._refill()):
                    raise self._invalid(error.msg.removesuffix(" at").removesuffix(" starting")) from None
            except RecursionError:
                raise too_deep(f"{self.name}, line {self.line}") from None
            except ValueError:
                raise self._invalid("a number has thousands of digits") from None
            else:
                if end + _LONGEST_TOKEN <= len(self._buffer) or not self._refill():
                    return value, end

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._invalid(f"'{character}' is missing" if found else "the file is truncated")
        self._at += 1

    def _advance(self, end: int) -> None:
        self.line += self._buffer.count("\n", self._at, end)
        self._at = end

    def _refill(self) -> bool:
        """Doubling what is held keeps the work on one long value linear."""
        held = len(self._buffer) - self._at
        more, size = [], held
        for chunk in filter(None, self._chunks):
            more.append(chunk)
            size += len(chunk)
            if size >= min(2 * held, MAX_ROW_CHARACTERS):
                break
        if not more:
            return False
        self._buffer, self._at = "".join([self._buffer[self._at :], *more]), 0
        crowded = held > MAX_ROW_SEPARATORS / 2 and sum(map(self._buffer.count, _SEPARATORS)) > MAX_ROW_SEPARATORS
        if held > MAX_ROW_CHARACTERS or crowded:
            raise row_too_large(f"{self.name}, line {self.line}")
        return True

    def _invalid(self, cause: str) -> InputError:
        return InputError(
            f"{self.name}, line {self.line}: the JSON that starts here is not valid ({cause}). "
            "Repair it, or export the file again."
        )
