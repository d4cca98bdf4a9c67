"""Finding many terms at once in a list of tokens, at about the cost of one dictionary look-up a token."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain, filterfalse

from heedful.text.memo import Memo
from heedful.text.terms.patterns import PREFIX, Patterns

Labels = tuple[int, ...]  # whatever numbers the caller counts by
Match = tuple[int, int, Labels]  # from one token up to another

_NONE: frozenset[str] = frozenset()


class Matcher:
    """Words under one label are counted once, longest term first. If `exclusive`, that holds across all labels."""

    def __init__(self, keys: Mapping[str, Labels], exclusive: bool = False) -> None:
        self._keys, self._exclusive = keys, exclusive
        unusual = list(filterfalse(str.isalpha, keys))
        self._next: defaultdict[str, set[str]] = defaultdict(set)  # the patterns that carry on an unfinished phrase
        for key in unusual:
            while " " in key:
                key, _, last = key.rpartition(" ")
                self._next[key].add(last)
        patterns = {key for key in chain(unusual, self._next, *self._next.values()) if " " not in key}
        self._patterns_of = Patterns(patterns).of
        self._labels, self._fits, self._followers = Memo(self._labels_of), Memo(self._patterns_of), Memo(self._after)

    def matches(self, tokens: Sequence[str], joints: Set[int]) -> list[Match]:
        """In order. No term begins at one of the `joints`, and only a prefix ends at one."""
        singles, phrases = self.label(tokens, joints)
        return sorted([*phrases, *((at, at + 1, labels) for at, labels in enumerate(singles) if labels)])

    def label(self, tokens: Sequence[str], joints: Set[int]) -> tuple[list[Labels], list[Match]]:
        """The same matches in a form that is quick to count: each token's own labels, and the longer matches."""
        singles = list(map(self._labels.__getitem__, tokens))
        starts = []
        if self._next:
            fits, followers = self._fits, enumerate(map(self._followers.__getitem__, tokens[:-1]))
            starts = [at for at, then in followers if then and not then.isdisjoint(fits[tokens[at + 1]])]
        if joints:
            starts = sorted({*starts, *(at - 1 for at in joints)} - joints)
            for at in joints:
                singles[at - 1] = singles[at] = ()

        phrases = []
        taken: dict[int, int] = {}  # by label, where its last phrase ended
        for start in starts:
            for end, labels in self._phrases_at(start, tokens, joints):
                if self._exclusive:
                    if start < taken.get(0, 0):
                        break
                    taken[0] = end
                    singles[start:end] = [()] * (end - start)
                elif labels := tuple(label for label in labels if start >= taken.get(label, 0)):
                    taken.update(dict.fromkeys(labels, end))
                    singles[start:end] = [tuple(x for x in own if x not in labels) for own in singles[start:end]]
                if labels:
                    phrases.append((start, end, labels))
        return singles, phrases

    def _phrases_at(self, start: int, tokens: Sequence[str], joints: Set[int]) -> Iterator[tuple[int, Labels]]:
        """Longest first, then the most exact."""
        found: list[tuple[int, int, int, Labels]] = []
        keys, end = self._fits[tokens[start]], start + 1
        while keys:
            for key in keys:
                if key in self._keys and (key[-1] == PREFIX if end in joints else end > start + 1):
                    word_end = end
                    while word_end in joints:
                        word_end += 1
                    found.append((word_end, end, -len(found), self._keys[key]))
            patterns = self._fits[tokens[end]] if end < len(tokens) else ()
            keys = [f"{key} {then}" for key in keys for then in patterns if then in self._next.get(key, _NONE)]
            end += 1
        return ((end, labels) for end, _, _, labels in sorted(found, reverse=True))

    def _labels_of(self, token: str) -> Labels:
        if self._exclusive and token in self._keys:
            return self._keys[token]
        found = [self._keys[pattern] for pattern in self._patterns_of(token) if pattern in self._keys]
        return () if not found else found[0] if self._exclusive else tuple(sorted(set(chain(*found))))

    def _after(self, token: str) -> Set[str]:
        """The patterns that would carry on a phrase that begins with this token."""
        return _NONE.union(*(self._next.get(pattern, _NONE) for pattern in self._fits[token]))
