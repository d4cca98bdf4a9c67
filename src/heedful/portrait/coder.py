"""From one piece of normalised text to its words' categories."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from heedful.readers.lexicons.liwc_entries import Context, Rule, Weighted
from heedful.text.memo import Memo
from heedful.text.terms.matching import Labels, Matcher

Coded = tuple[int, int, dict[int, float]]  # from one token up to another, and its weight in each category


class Coder:
    """A Matcher whose labels are categories, except the `special` ones of a LIWC dictionary."""

    def __init__(self, matcher: Matcher, categories: int, special: Mapping[int, Rule | Weighted]) -> None:
        self._matcher, self._categories, self._special = matcher, categories, special
        self._packed, self._layout = Memo(self._pack), struct.Struct(f"<{categories}I")

    def count(self, tokens: Sequence[str], joints: Set[int]) -> Sequence[float]:
        """Each category's count. They lie side by side in one long integer, so a word takes one addition."""
        singles, phrases = self._matcher.label(tokens, joints)
        if phrases:
            singles += [labels for _, _, labels in phrases]
        total = sum(map(self._packed.__getitem__, filter(None, singles)))
        if not total >> 8 * self._layout.size:
            return self._layout.unpack(total.to_bytes(self._layout.size, "little"))
        counts: list[float] = [0] * self._categories  # a special label was among them
        for _, _, weights in self.code(tokens, joints):
            for category, weight in weights.items():
                counts[category] += weight
        return tuple(counts)

    def code(self, tokens: Sequence[str], joints: Set[int]) -> Iterator[Coded]:
        last_end, last = 0, dict[int, float]()
        for start, end, labels in self._matcher.matches(tokens, joints):
            previous = last if last_end == start else {}
            for rule in map(self._special.get, labels):
                if isinstance(rule, Rule) and _holds(rule.context, tokens, start, end, previous):
                    kept = () if rule.drops is None else tuple(label for label in labels if label not in rule.drops)
                    labels = kept + rule.adds
            last_end, last = end, self._weights(labels)
            yield start, end, last

    def _pack(self, labels: Labels) -> int:
        return sum(1 << 32 * min(label, self._categories) for label in labels)

    def _weights(self, labels: Labels) -> dict[int, float]:
        weights: dict[int, float] = {}
        for label in labels:
            if (meaning := self._special.get(label)) is None:
                weights[label] = 1
            elif isinstance(meaning, Weighted):
                weights[meaning.category] = meaning.weight
        return weights


def _holds(context: Context, tokens: Sequence[str], start: int, end: int, previous: Iterable[int]) -> bool:
    return (
        tuple(tokens[max(start - len(context.before), 0) : start]) == context.before
        and tuple(tokens[end : end + len(context.after)]) == context.after
        and not (context.previous and context.previous.isdisjoint(previous))
    )
