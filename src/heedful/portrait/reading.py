"""What was counted in one post, without the post."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from heedful.portrait.categories import Lexicon
from heedful.portrait.counts import Counts, count_lines
from heedful.records import Post, Unread
from heedful.text.lines import Line, own_words, unread_reasons


class WordReading(Struct, frozen=True, array_like=True, gc=False):
    """`Counts` in a form that can be stored. It holds none of the post's text."""

    categories: dict[int, float]  # only those that matched
    parts_of_speech: tuple[int, ...]
    totals: tuple[int, int, int, int, int]  # the other fields of `Counts`
    unread: tuple[Unread, ...]

    def counts(self, lexicon: Lexicon) -> Counts:
        categories = np.zeros(len(lexicon.names))
        categories[list(self.categories)] = list(self.categories.values())
        return Counts(categories, np.array(self.parts_of_speech, np.int64), *self.totals)


def read_words(post: Post, lines: Sequence[Line], lexicon: Lexicon) -> WordReading:
    counts = count_lines(lines, lexicon)
    return WordReading(
        {index: count for index, count in enumerate(counts.categories.tolist()) if count},
        tuple(counts.parts_of_speech.tolist()),
        (counts.words, counts.unread_words, counts.questions, counts.exclamations, counts.statements),
        unread_reasons(post, own_words(lines), lexicon.languages),
    )
