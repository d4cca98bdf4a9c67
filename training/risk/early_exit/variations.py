"""More text, with other words in it, so that the exit meets more than the corpora hold."""

import random
import re
from collections.abc import Iterator, Sequence

from wordfreq import top_n_list

from training.risk.early_exit.passages import WINDOW, Passage
from training.risk.identities import Identities

_WORD = {"en": re.compile(r"\S+ ?"), "zh": re.compile(r"[a-z]+ ?|..?")}
_VOCABULARY = 25_000


class Variations:
    def __init__(self, language: str, labelled: Sequence[Passage]) -> None:
        self._random, self._word, self._joint = random.Random(0), _WORD[language], " " * (language == "en")
        self._identities, self._labelled = Identities(language, self._random), labelled
        self._rare = [word + self._joint for word in top_n_list(language, _VOCABULARY)]
        self._common = [word for passage in labelled for text in passage for word in self._cut(text)]

    def of_labelled(self, passage: Passage, neighbours: Sequence[Passage]) -> Iterator[Passage]:
        choice = self._random.choice
        others = [choice(choice(neighbours)) for _ in range(self._random.randrange(1, WINDOW))]
        place = self._random.randint(0, len(others))
        yield (*others[:place], *passage, *others[place:])[:WINDOW]
        yield from (tuple(self._reworded(text, 0.18) for text in passage) for _ in range(2))
        start, end = self._cut(choice(passage)), self._cut(choice(choice(self._labelled)))
        spliced = start[: self._random.randint(1, len(start))] + end[self._random.randrange(len(end)) :]
        run_on = [word.rstrip(".。 ") + self._joint for word in (start + end if place % 2 else end + start)]
        yield ("".join(choice([spliced, run_on])).strip(),)
        if self._random.random() < 0.25:
            yield self._identities.introduced(passage)

    def of_real(self, passage: Passage) -> Iterator[Passage]:
        yield from ((self._reworded(text, 0.3),) for text in passage if self._random.random() < 0.3)

    def _cut(self, text: str) -> list[str]:
        return self._word.findall(text + self._joint)

    def _reworded(self, text: str, share: float) -> str:
        def other() -> str:
            return self._random.choice(self._random.choice([[""], self._common, self._rare, self._rare]))

        return "".join(other() if self._random.random() < share else word for word in self._cut(text)).strip() or text
