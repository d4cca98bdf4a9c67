"""More text from what was gathered. Some variations keep a passage's verdict; the teachers judge the others afresh."""

import random
import re
from collections.abc import Iterator, Sequence

from training.risk.distil.identities import Identities
from training.risk.distil.passages import WINDOW, Passage

IDENTITY = "identity"
_WORD = {"en": re.compile(r"\S+ ?"), "zh": re.compile(r"[a-z]+ ?|..?")}
_STOPS = re.compile(r"[.!?。,]+")
_LONGEST_RUN_ON = 250  # bytes
Sentences = tuple[str, ...]


def varied(language: str, gathered: Sequence[Passage]) -> list[Passage]:
    seen = {passage.sentences for passage in gathered}
    found = {p.sentences: p for p in _Varier(language, gathered).all() if p.sentences not in seen}
    return [passage for sentences, passage in found.items() if len(sentences) <= WINDOW and all(sentences)]


class _Varier:
    def __init__(self, language: str, gathered: Sequence[Passage]) -> None:
        self.language, self.random = language, random.Random(0)
        self.identities = Identities(language, self.random)
        self.training = {row: passage for row, passage in enumerate(gathered) if not passage.validation}
        own = [p for p in self.training.values() if p.source != "written-en" or language == "en"]
        self.labelled = [p for p in own if p.level is not None]
        self.harmless = [p.sentences for p in self.labelled if not p.level and not any(p.marks)]
        self.words = [word for passage in own for word in self.cut(passage.text)]

    def all(self) -> Iterator[Passage]:
        for row, passage in self.training.items():
            sentences, labelled = passage.sentences, passage.level is not None
            for _ in range(3 if labelled else self.random.random() < 0.15):
                yield Passage(self.identities.introduced(self.identities.swapped(sentences)), IDENTITY, like=row)
            if labelled or self.random.random() < 0.15:
                yield Passage(self.identities.swapped(sentences), IDENTITY, like=row)
            if labelled:
                yield Passage(self.buried(sentences), "buried", like=row)
                yield Passage(self.careless(sentences), "careless", like=row)
                yield Passage(self.run_on(sentences), "run-on", like=row)
        for passage in self.labelled:
            sentences, other = passage.sentences, self.random.choice(self.labelled).sentences
            yield from (Passage((text,), "part") for text in sentences)
            yield Passage(sentences + other, "joined")
            yield Passage(self.spliced(sentences, other), "spliced")
            yield from (Passage(tuple(map(self.reworded, sentences)), "reworded") for _ in range(3))

    def cut(self, text: str) -> list[str]:
        return _WORD[self.language].findall(text + " " * (self.language == "en"))

    def buried(self, sentences: Sentences) -> Sentences:
        others = [text for _ in range(4) for text in self.random.choice(self.harmless)]
        others = others[: self.random.randint(1, max(WINDOW - len(sentences), 1))]
        place = self.random.randint(0, len(others))
        return (*others[:place], *sentences, *others[place:])

    def run_on(self, sentences: Sentences) -> Sentences:
        text = self.random.choice([" ", ", "]).join(_STOPS.sub(" ", own).strip() for own in self.buried(sentences)[:4])
        whole = all(_STOPS.sub(" ", own).strip() in text for own in sentences)
        return (" ".join(text.split()),) if whole and len(text.encode()) <= _LONGEST_RUN_ON else sentences

    def careless(self, sentences: Sentences) -> Sentences:
        """As typed in haste: no apostrophes or stops, and a letter dropped or doubled in a long word."""

        def slip(word: re.Match[str]) -> str:
            place, text = self.random.randrange(1, len(word[0])), word[0]
            return text[:place] + text[place] * self.random.choice([0, 2, *[1] * 8]) + text[place + 1 :]

        return tuple(re.sub("[a-z]{5,}", slip, text.replace("'", "")).rstrip(".。") for text in sentences)

    def spliced(self, one: Sentences, other: Sentences) -> Sentences:
        start, end = self.cut(one[0]), self.cut(other[-1])
        return ("".join(start[: self.random.randint(1, len(start))] + end[self.random.randrange(len(end)) :]).strip(),)

    def reworded(self, text: str) -> str:
        choices = ([word, "", self.random.choice(self.words)] for word in self.cut(text))
        return "".join(self.random.choices(options, (84, 8, 8))[0] for options in choices).strip()
