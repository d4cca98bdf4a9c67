"""How terms are spelled for matching.

A key is a term's patterns, joined by spaces. A pattern is a token ("sad"), a token's beginning ("sad*"), or a word
with its inflections ("sad~").
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from heedful.text.terms.inflections import forms_of
from heedful.text.tokens import STOPS, is_word, tokens_of

PREFIX, INFLECTED = "*", "~"
MAX_TERM_TOKENS = 50

_CLITIC = re.compile(r"'(?:s|d|ll|m|re|ve)$")
_HEAD = 3  # prefixes are filed under this many letters


def key_of(term: str, inflected: bool = False) -> str:
    """The key of a normalised term, in which a * ends a prefix. Empty if the term has no token or too many."""
    patterns = []
    parts = re.split(r"(?<=\w)\*+(?!\w)", term)
    for number, part in enumerate(parts, 1):
        tokens = tokens_of(part)
        patterns += [
            token + INFLECTED if inflected and token.isascii() and is_word(token) else token for token in tokens
        ]
        if tokens and number < len(parts):
            patterns[-1] = tokens[-1] + PREFIX
    while len(patterns) > 1 and patterns[-1] in STOPS:
        patterns.pop()
    return " ".join(patterns) if len(patterns) <= MAX_TERM_TOKENS else ""


class Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._inflected: defaultdict[str, list[str]] = defaultdict(list)
        self._prefixes: set[str] = set()
        for pattern in patterns:
            if pattern[-1] == PREFIX:
                self._prefixes.add(pattern)
            elif pattern[-1] == INFLECTED:
                for form in forms_of(pattern[:-1]):
                    self._inflected[form].append(pattern)
        by_head = defaultdict(set)
        for prefix in self._prefixes:
            by_head[prefix[:_HEAD] if len(prefix) > _HEAD else ""].add(len(prefix) - 1)
        self._short_sizes = sorted(short := by_head.pop("", set()), reverse=True)
        self._sizes = {head: sorted(sizes | short, reverse=True) for head, sizes in by_head.items()}

    def of(self, token: str) -> list[str]:
        """The token itself, then the patterns that it fits, the most exact first."""
        patterns = [token]
        if self._inflected:
            patterns += self._inflected.get(token, ())
            if (bare := _CLITIC.sub("", token)) != token:
                patterns += self._inflected.get(bare, ())
        for size in self._sizes.get(token[:_HEAD], self._short_sizes):
            if size <= len(token) and (prefix := token[:size] + PREFIX) in self._prefixes:
                patterns.append(prefix)
        return patterns
