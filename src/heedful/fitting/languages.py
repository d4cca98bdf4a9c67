"""Which languages a model learns, and where the network of each starts."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from heedful.errors import InputError
from heedful.fitting.settings import FitSettings
from heedful.fitting.start import Start
from heedful.model_folder.folder import ModelFolder
from heedful.text import Sentence
from heedful.text.lines import main_language

_LANGUAGE_SHARE = 0.1  # of the examples: with less, a language is not learnt
_log = logging.getLogger(__name__)


class Worded(Protocol):
    @property
    def sentences(self) -> Sequence[Sentence]: ...


Example = TypeVar("Example", bound=Worded)


def mainly_in(examples: Iterable[Example], languages: Sequence[str]) -> list[Example]:
    return [example for example in examples if main_language(example.sentences) in languages]


def texts_in(example: Worded, languages: Sequence[str]) -> list[str]:
    return [sentence.text for sentence in example.sentences if sentence.language in languages]


def learnable(examples: Sequence[Worded]) -> set[str]:
    counts = Counter(main_language(example.sentences) for example in examples)
    common = {name for name, count in counts.items() if count >= _LANGUAGE_SHARE * len(examples)}
    if rare := sum(count for name, count in counts.items() if name not in common):
        _log.warning("%d examples are in a language too rare here to learn. Measures count them as negative.", rare)
    return common


def starts(settings: FitSettings, earlier: ModelFolder | None, examples: Sequence[Worded]) -> dict[str, Start]:
    """By the name of the part that each will become. A base encoder serves all the languages."""
    languages = learnable(examples)
    if earlier is None:
        start = Start(settings, tuple(sorted(languages)), None)
        start.check_vocabulary([sentence for example in examples for sentence in example.sentences])
        return {"main": start}
    parts = {part.languages: name for name, part in reversed(earlier.manifest.parts.items())}
    found = {
        name.partition("-")[0]: Start(settings, own, (earlier, name))
        for own, name in sorted(parts.items())
        if languages & set(own)
    }
    if not found:
        raise InputError("The starting model does not know this language. Name an encoder that does: --encoder.")
    if languages.difference(*parts):
        _log.warning("Examples in a language that the starting model lacks are left out. To learn it, give --encoder.")
    return found
