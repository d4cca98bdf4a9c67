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

    categories: bytes
    parts_of_speech: bytes
    totals: tuple[int, int, int, int, int]  # the other fields of `Counts`
    unread: tuple[Unread, ...]

    @property
    def counts(self) -> Counts:
        return Counts(np.frombuffer(self.categories, "<f8"), np.frombuffer(self.parts_of_speech, "<i8"), *self.totals)


def read_words(post: Post, lines: Sequence[Line], lexicon: Lexicon) -> WordReading:
    counts = count_lines(lines, lexicon)
    return WordReading(
        counts.categories.astype("<f8").tobytes(),
        counts.parts_of_speech.astype("<i8").tobytes(),
        (counts.words, counts.unread_words, counts.questions, counts.exclamations, counts.statements),
        unread_reasons(post, own_words(lines), lexicon.languages),
    )
