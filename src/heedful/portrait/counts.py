"""What can be counted in a writer's own words: categories, parts of speech and kinds of sentence."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from heedful.portrait.categories import Lexicon
from heedful.portrait.parts_of_speech import PARTS_OF_SPEECH, parts_of_speech
from heedful.text.language.identify import Language, language_of
from heedful.text.lines import Line, own_words
from heedful.text.tokens import count_words, joints, token_spans, tokens_of

_PART_INDEXES = {part: index for index, part in enumerate(PARTS_OF_SPEECH)}
_ENDING = re.compile(r"[\W_]*+吗?")  # of a sentence, read backwards


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """Of one post, or of several added together."""

    categories: NDArray[np.float64]  # in the order of the lexicon's names
    parts_of_speech: NDArray[np.int64]  # in the order of PARTS_OF_SPEECH; of English and Chinese words only
    words: int = 0  # all of them
    unread_words: int = 0  # those in a language that the lexicon does not have
    questions: int = 0
    exclamations: int = 0
    statements: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def read_words(self) -> int:
        return self.words - self.unread_words

    @property
    def sentences(self) -> int:
        return self.questions + self.exclamations + self.statements

    @property
    def category_rates(self) -> NDArray[np.float64] | None:
        """Per hundred words read. None if no word was."""
        return 100 * self.categories / self.read_words if self.read_words else None

    @property
    def part_of_speech_rates(self) -> NDArray[np.float64] | None:
        tagged = int(self.parts_of_speech.sum())
        return 100 * self.parts_of_speech / tagged if tagged else None


def count_lines(lines: Iterable[Line], lexicon: Lexicon) -> Counts:
    """Pass `lines_of(post)`. Quotes are left out."""
    categories, parts = np.zeros(len(lexicon.names)), [0] * len(PARTS_OF_SPEECH)
    totals: Counter[str] = Counter()
    for text, language in _whole_sentences(lines):
        tokens, inside = tokens_of(text), joints(text)
        words = count_words(tokens, inside)
        totals["words"] += words
        totals[_kind_of(text)] += bool(words)  # emoji alone make no sentence
        if language in lexicon.languages:
            categories += lexicon.coder(language).count(tokens, inside)
        else:
            totals["unread_words"] += words
        if language != "other":
            for part in parts_of_speech(text):
                parts[_PART_INDEXES[part]] += 1
    return Counts(categories, np.array(parts, np.int64), **totals)


def words_behind(lines: Iterable[Line], lexicon: Lexicon) -> dict[str, Counter[str]]:
    """For each category that matched, how often each normalised word or phrase did. This is the writer's own text."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text, language in _whole_sentences(lines):
        if language in lexicon.languages:
            spans = token_spans(text)
            for start, end, weights in lexicon.coder(language).code(tokens_of(text), joints(text)):
                for category in weights:
                    found[lexicon.names[category]][text[spans[start][0] : spans[end - 1][1]]] += 1
    return dict(found)


def _whole_sentences(lines: Iterable[Line]) -> Iterator[tuple[str, Language]]:
    """A run-on comes in pieces that overlap. They are joined again, so that nothing is counted twice."""
    runs: list[tuple[list[str], Language]] = []
    last = None
    for line in own_words(lines):
        sentence = line.sentence
        is_same_field = last is not None and last.post is line.post and last.field == line.field
        seen = last.sentence.span()[1] if last and is_same_field else 0
        if sentence.span()[0] < seen:
            new = bisect_left(range(len(sentence.text)), seen, key=lambda at: sentence.span(at)[0])
            runs[-1][0].append(sentence.text[new:])
        else:
            runs.append(([sentence.text], sentence.language))
        last = line
    for pieces, language in runs:
        text = "".join(pieces)
        yield text, language if len(pieces) == 1 else language_of(text)


def _kind_of(sentence: str) -> str:
    ending = _ENDING.match(sentence[::-1])
    marks = ending[0] if ending else ""
    return "questions" if any(mark in marks for mark in "?؟吗") else "exclamations" if "!" in marks else "statements"
