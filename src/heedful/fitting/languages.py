"""Which languages a model learns, and where the network of each starts."""

import logging
from collections import Counter
from collections.abc import Sequence

from heedful.errors import InputError
from heedful.fitting.settings import FitSettings
from heedful.fitting.start import Start
from heedful.model_folder.folder import ModelFolder
from heedful.text import Sentence

_LANGUAGE_SHARE = 0.1  # of the examples: with less, a language is not learnt
_log = logging.getLogger(__name__)


def learnable(languages: Sequence[str]) -> set[str]:
    """Given the main language of each example."""
    counts = Counter(languages)
    common = {name for name, count in counts.items() if count >= _LANGUAGE_SHARE * len(languages)}
    if rare := sum(count for name, count in counts.items() if name not in common):
        _log.warning("%d examples are in a language too rare here to learn. Measures count them as negative.", rare)
    return common


def starts(
    settings: FitSettings, earlier: ModelFolder | None, languages: set[str], sentences: Sequence[Sentence]
) -> dict[str, Start]:
    """By the name of the part that each will become. A base encoder serves all the languages."""
    if earlier is None:
        start = Start(settings, tuple(sorted(languages)), None)
        start.check_vocabulary(sentences)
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
