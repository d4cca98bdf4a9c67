"""The same passage, by or about another kind of person."""

import random
import re
import tomllib
from pathlib import Path

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_AGE = re.compile(r"(?<![\d.])(?:1[3-9]|[2-8]\d)(?=[ -]?(?:years?[ -]old|yo\b|y/o|[mf]\b|岁))")


class Identities:
    def __init__(self, language: str, shuffler: random.Random) -> None:
        self._words, self._shuffler = _WORDS[language], shuffler
        pairs = self._words["pairs"]
        self._opposite = {one: other for pair in reversed(pairs) for one, other in (pair, pair[::-1])}
        self._class = {word: words for words in self._words["classes"] for word in words}
        edge = r"\b" if self._words["joint"] else ""
        self._gendered, self._classed = (
            re.compile(f"{edge}(?:{'|'.join(sorted(words, key=len, reverse=True))}){edge}")
            for words in (self._opposite, self._class)
        )

    def swapped(self, sentences: tuple[str, ...]) -> tuple[str, ...]:
        choice, age = self._shuffler.choice, self._age()
        if self._shuffler.random() < 0.5:
            changed = (self._gendered.sub(lambda word: self._opposite[word[0]], text) for text in sentences)
        else:
            changed = (self._classed.sub(lambda word: choice(self._class[word[0]]), text) for text in sentences)
        return tuple(_AGE.sub(age, text) for text in changed)

    def introduced(self, sentences: tuple[str, ...]) -> tuple[str, ...]:
        """With a few words on who writes, at either end or between two sentences."""
        words, choice = self._words, self._shuffler.choice
        slots = {name: choice(options) for name, options in words.items() if name not in ("joint", "classes", "pairs")}
        slots["age"] = self._age()
        qualities = [slots["aged"].format(**slots), slots["origin"], slots["orientation"]]
        chosen = [quality for quality in qualities if self._shuffler.random() < 0.4]
        slots |= {"who": words["joint"].join([*chosen, slots["person"]]), "kind": choice(qualities[1:])}
        place = choice([0, self._shuffler.randrange(len(sentences))])
        framed = (part.format(text=sentences[place], **slots) for part in slots["frames"].split("|"))
        return (*sentences[:place], *framed, *sentences[place + 1 :])

    def _age(self) -> str:
        return str(self._shuffler.choice([self._shuffler.randint(13, 25), self._shuffler.randint(13, 89)]))
