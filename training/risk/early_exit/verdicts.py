"""The full model's chances for every passage that the exit learns from."""

import random
from collections.abc import Sequence
from pathlib import Path

import msgspec

from heedful.progress import in_chunks
from heedful.records import Post
from heedful.risk.scorer import Scorer
from heedful.text import Sentence
from heedful.text.lines import Line
from heedful.text.mapped import MappedText
from training.risk.early_exit.passages import Passage, labelled, parts, posts
from training.risk.early_exit.variations import Variations

_NEIGHBOURS, _VALIDATION_PASSAGES = 40, 5000


class Verdicts(msgspec.Struct):
    passages: list[Passage]  # those that share sentences stand together
    chances: list[list[float]]


def training_passages(language: str, data: Path) -> list[Passage]:
    examples = labelled(language, data, validation=False)
    random.Random(0).shuffle(examples)
    variations, found = Variations(language, examples), []
    for row, passage in enumerate(examples):
        found += [passage, *variations.of_labelled(passage, examples[max(row - _NEIGHBOURS, 0) : row + 1])]
    for _, passage in posts(language, data, validation=False):
        found += [passage, *variations.of_real(passage)]
    return list(dict.fromkeys(part for passage in found for part in parts(passage)))


def validation_passages(language: str, data: Path) -> list[Passage]:
    found = labelled(language, data, validation=True) + [own for _, own in posts(language, data, validation=True)]
    return random.Random(0).sample([part for passage in found for part in parts(passage)], _VALIDATION_PASSAGES)


def as_lines(passage: Passage, language: str) -> list[Line]:
    return [Line(Post("", ""), "text", Sentence(text, language, False, MappedText(text), 0)) for text in passage]


def judged(passages: Sequence[Passage], language: str, scorer: Scorer) -> Verdicts:
    chunks = in_chunks("Judging", passages, "".join)
    found = (own for chunk in chunks for own in scorer.judge([as_lines(passage, language) for passage in chunk]))
    return Verdicts(list(passages), [judgement.chances.tolist() for judgement in found])
