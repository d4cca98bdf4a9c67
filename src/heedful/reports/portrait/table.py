"""Portraits in a terminal: a glance at the first few. The whole table is too wide for one."""

from collections.abc import Iterator, Sequence

import numpy as np

from heedful.portrait.counts import Counts
from heedful.portrait.results import Portrait
from heedful.reports.formats.terminal import SHORT_LIST, Terminal
from heedful.reports.language import Language
from heedful.reports.portrait.wording import KINDS, Wording, everyone

_CATEGORIES_SHOWN, _PARTS_SHOWN = 8, 5


def portrait_table(results: Sequence[Portrait], language: Language, terminal: Terminal) -> Iterator[str]:
    wording = Wording(results, language)
    if not results:
        yield wording.words["empty"]
        return
    pooled = everyone(results).counts
    for result in results[:SHORT_LIST]:
        yield from (terminal.styled(line, "bold") for line in terminal.indented(wording.name(result)))
        for part in _entry(result, pooled, wording):
            first, *more = terminal.indented(part, 4, most_lines=5)
            yield from (first[2:], *more)
    yield terminal.rule()
    closing = [wording.say("not_listed", count=len(results) - SHORT_LIST)] * (len(results) > SHORT_LIST)
    for paragraph in [*closing, wording.words["glance"], wording.words["not_character"]]:
        yield from terminal.indented(paragraph, most_lines=10)


def _entry(result: Portrait, pooled: Counts, wording: Wording) -> Iterator[str]:
    def listed(kind: str, rates: dict[str, float | None], style: str, most: int | None = None) -> str:
        highest = sorted((name for name in rates if rates[name]), key=lambda name: -(rates[name] or 0))
        items = [f"{wording.label(kind, name)} {rates[name]:{style}}" for name in highest[:most]]
        return wording.listed(
            wording.words[kind], items or [wording.words["unknown" if None in rates.values() else "none"]]
        )

    yield wording.size(result)
    yield from (f"[{note}]" for note in wording.notes(result))
    for kind, name in KINDS.items():
        if levels := result.levels(kind):
            yield listed(name, {label: level.share for label, level in levels.items()}, ".0%")
    yield listed("categories", _most_telling(result, pooled), ".1f")
    yield listed("parts_of_speech", result.parts_of_speech, ".1f", _PARTS_SHOWN)


def _most_telling(result: Portrait, pooled: Counts) -> dict[str, float | None]:
    """The categories furthest above the others' use, in standard errors. The commonest are alike for everyone."""
    own, rates = result.counts, list(result.categories.items())
    others = (pooled.categories - own.categories) / max(pooled.read_words - own.read_words, 1)
    expected = np.abs(others) * own.read_words
    order = np.lexsort((-(own.categories - expected) / np.sqrt(expected + 1), own.categories == 0))
    return dict(rates[index] for index in order[:_CATEGORIES_SHOWN])
