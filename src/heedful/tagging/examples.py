"""Texts with any number of labels each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from heedful.records import Post
from heedful.text import Sentence

Unit = Literal["sentence", "post"]

_SENTENCES_OF_A_POST = 3


@dataclass(frozen=True, eq=False)
class Tagged:
    id: str
    person: str
    sentences: tuple[Sentence, ...]
    truth: tuple[float, ...]  # 1 or 0 for each label, or NaN where nobody said
    fold: str | None = None

    @classmethod
    def of(cls, post: Post, sentences: Sequence[Sentence], truth: Sequence[float], suffix: str = "") -> "Tagged":
        fold = post.fold and post.fold.casefold()
        return cls(post.id + suffix, " ".join(post.person), tuple(sentences), tuple(truth), fold)

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def level(self) -> int:
        """A class to stratify by: its last label, or 0 without any."""
        return max((column + 1 for column, value in enumerate(self.truth) if value == 1), default=0)

    def only(self, columns: Sequence[int]) -> "Tagged":
        return replace(self, truth=tuple(self.truth[column] for column in columns))


@dataclass(frozen=True)
class TagData:
    examples: Sequence[Tagged]
    labels: tuple[str, ...]
    left_out: Counter[str] = field(default_factory=Counter)  # texts, by reason

    @property
    def unit(self) -> Unit:
        """A label on a sentence or two holds if either shows it. One on a longer text describes it as a whole."""
        usual = np.median([len(example.sentences) for example in self.examples])
        return "post" if usual >= _SENTENCES_OF_A_POST else "sentence"

    def only(self, columns: Sequence[int]) -> "TagData":
        examples = [example.only(columns) for example in self.examples]
        return TagData(examples, tuple(self.labels[column] for column in columns), self.left_out)
