"""Portraits as one HTML page. It draws a bounded number of them, so that it opens however many there are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from heedful.portrait.results import Kind, Portrait
from heedful.reports.formats.html import render
from heedful.reports.language import Language
from heedful.reports.portrait.wording import KINDS, Wording, everyone
from heedful.reports.readable import excerpt
from heedful.reports.timeline import Chart, Timeline
from heedful.reports.unread_files import ALL_READ, UnreadFiles

_MOST_PORTRAITS, _MOST_CATEGORIES, _MOST_WORDS = 100, 100, 8
_MOST_POSTS_READ_AGAIN = 2_000  # for the commonest words, which no step keeps
_SENTENCES_IN_A_POINT, _WORDS_IN_A_POINT = 10, 200


class _Measure(NamedTuple):
    name: str
    share: float | None
    chart: Chart | None
    sentence: str = ""
    words: Sequence[tuple[str, int]] = ()


class _Group(NamedTuple):
    kind: str
    timeline: Timeline
    measures: list[_Measure]
    unlisted: int = 0  # categories that were found, but are too many to show
    sampled: int = 0  # the posts that its commonest words are from, unless that is all of them


def portrait_page(results: Sequence[Portrait], language: Language, unread_files: UnreadFiles = ALL_READ) -> str:
    wording = Wording(results, language)
    pooled = everyone(results) if len(results) > 1 else None
    shown = sorted(results, key=lambda result: -result.counts.words)[:_MOST_PORTRAITS]
    return render(
        "portrait.html",
        language=language,
        unread_files=unread_files,
        wording=wording,
        words=wording.words,
        results=results,
        pooled=pooled,
        usual=_usual(pooled) if pooled else None,
        shown=shown,
        groups=_groups,
    )


def _usual(pooled: Portrait) -> dict[str, dict[str, float | None]]:
    tags = {kind: {name: level.share for name, level in pooled.levels(job).items()} for job, kind in KINDS.items()}
    words = {"categories": pooled.categories, "parts_of_speech": pooled.parts_of_speech}
    return tags | {kind: {name: rate and rate / 100 for name, rate in own.items()} for kind, own in words.items()}


def _groups(result: Portrait) -> Iterator[_Group]:
    yield from (_tags(result, kind) for kind in KINDS if result.tagged(kind))
    yield _categories(result)
    yield _parts_of_speech(result)


def _tags(result: Portrait, kind: Kind) -> _Group:
    tagged, measures = result.tagged(kind), []
    timeline = Timeline([own.post for own in tagged], [own.sentences for own in tagged], _SENTENCES_IN_A_POINT)
    for name, level in result.levels(kind).items():
        tags = [own.tag(name) for own in tagged]
        best = max((item for tag in tags for item in tag.evidence), key=lambda item: item.weight, default=None)
        chart = timeline.chart([tag.shown for tag in tags], 0.25) if level.share else None
        measures.append(_Measure(name, level.share, chart, excerpt(best) if best else ""))
    return _Group(KINDS[kind], timeline, measures)


def _categories(result: Portrait) -> _Group:
    """In the lexicon's order, which keeps kindred categories together."""
    posts, totals = result.posts, result.counts.categories
    sample = posts[:: -(-len(posts) // _MOST_POSTS_READ_AGAIN)]
    behind = replace(result, posts=sample).words_behind()
    timeline = Timeline([own.post for own in posts], [own.counts.read_words for own in posts], _WORDS_IN_A_POINT)
    found = sorted(np.flatnonzero(totals).tolist(), key=lambda index: -totals[index])
    measures = []
    for index in sorted(found[:_MOST_CATEGORIES]):
        name, chart = result.lexicon.names[index], timeline.chart([p.counts.categories[index] for p in posts], 0.02)
        words = behind[name].most_common(_MOST_WORDS) if name in behind else []
        measures.append(_Measure(name, totals[index] / result.counts.read_words, chart, words=words))
    return _Group(
        "categories", timeline, measures, len(found) - len(measures), len(sample) * (len(sample) < len(posts))
    )


def _parts_of_speech(result: Portrait) -> _Group:
    rates = [_Measure(name, rate / 100, None) for name, rate in result.parts_of_speech.items() if rate]
    return _Group("parts_of_speech", Timeline([], [], 1), rates)
