"""What the entries of a LIWC dictionary mean, as keys and labels for a Matcher."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from heedful.readers.lexicons.dictionary_text import MAX_TERM_CHARACTERS
from heedful.readers.report import printable
from heedful.text.terms.matching import Labels
from heedful.text.terms.patterns import MAX_TERM_TOKENS, PREFIX, key_of
from heedful.text.tokens import tokens_of

_IN_CONTEXT = re.compile(r"(?:\(([\w' ]+)\) *)?([^()]+?)(?: *\(([\w' ]+)\))?")  # "(i) like*" and "kind (of)"
_INNER_WILDCARD = re.compile(r"(?<!\\)\*\w|^\*")


class BadEntry(Exception):
    """Why one line cannot be read."""


@dataclass(frozen=True)
class Context:
    """What must stand around a term."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    previous: frozenset[int]  # the word before is in one of these categories

    @classmethod
    def of(cls, before: str = "", after: str = "", previous: frozenset[int] = frozenset()) -> "Context":
        return cls(tuple(tokens_of(before)), tuple(tokens_of(after)), previous)


Condition = tuple[Context, Labels, Labels]  # the categories if it holds, and if it does not


@dataclass(frozen=True)
class Rule:
    context: Context
    adds: Labels
    drops: Labels | None  # None drops all else that the term has


@dataclass(frozen=True)
class Weighted:
    category: int
    weight: float


class Dictionary:
    """A label is an index in `names` or, past the end of those, a key of `special`."""

    def __init__(self, names: Mapping[int, str]) -> None:
        indexes = {name: index for index, name in enumerate(dict.fromkeys(map(printable, names.values())))}
        self.names = tuple(indexes)
        self.keys: dict[str, Labels] = {}
        self.special: dict[int, Rule | Weighted] = {}
        self._by_number = {number: indexes[printable(name)] for number, name in names.items()}
        self._by_text = {text.lower(): index for text, index in indexes.items() if len(text) > 4}  # "(i)" is a word
        self._by_text |= {str(number): index for number, index in self._by_number.items()}
        self._in_context: list[tuple[str, int]] = []

    def has(self, number: int) -> bool:
        return number in self._by_number

    def numbered(self, number: int) -> int:
        if not self.has(number):
            raise BadEntry(f"category {number} is not among those at the top")
        return self._by_number[number]

    def plainly_numbered(self, cells: str) -> Labels:
        """Nothing, unless every cell is the number of a category."""
        try:
            return tuple({self._by_number[int(cell)] for cell in cells.split()})
        except (KeyError, ValueError):
            return ()

    def weighted(self, number: int, weight: float) -> int:
        return self.numbered(number) if weight == 1 else self._label(Weighted(self.numbered(number), weight))

    def add(self, term: str, labels: Labels, conditions: Sequence[Condition]) -> None:
        """A repeated term gains the new categories."""
        if len(term) > MAX_TERM_CHARACTERS:
            raise BadEntry(f"a term may have {MAX_TERM_CHARACTERS} characters at most")
        if "(" in term and (parts := _IN_CONTEXT.fullmatch(term)) and (parts[1] or parts[3]):
            before, term, after = parts.groups("")
            category = self._by_text.get(before.lstrip("0"))
            context = Context.of(before, after) if category is None else Context.of("", after, frozenset([category]))
            self._in_context.append((_key(term), self._label(Rule(context, labels, None))))
            return
        always = labels
        for context, then, otherwise in conditions:
            rule = Rule(context, then, tuple(label for label in otherwise if label not in always))
            labels += (*otherwise, self._label(rule))
        self._extend(_key(term), labels)

    def finish(self) -> None:
        """Lay the entries that hold in a context over those that hold everywhere."""
        for key, rule in self._in_context:
            stem = key.removesuffix(PREFIX)
            for covered in {key, stem}:
                wider = (stem[:size] + PREFIX for size in range(len(stem), 0, -1))
                self.keys.setdefault(covered, next((self.keys[key] for key in wider if key in self.keys), ()))
                self._extend(covered, (rule,))

    def _extend(self, key: str, labels: Labels) -> None:
        self.keys[key] = tuple(dict.fromkeys(self.keys.get(key, ()) + labels))

    def _label(self, meaning: Rule | Weighted) -> int:
        label = len(self.names) + len(self.special)
        self.special[label] = meaning
        return label


def _key(term: str) -> str:
    if _INNER_WILDCARD.search(term):
        raise BadEntry("a * may only end a word")
    if not (key := key_of(term)):
        raise BadEntry(f"a term must be a word, a phrase of up to {MAX_TERM_TOKENS}, an emoji or a common emoticon")
    return key
