"""Tagging the writer's own words in posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from math import fsum, isnan

from msgspec import Struct

from heedful.evaluation.yes_no import THRESHOLD
from heedful.records import Evidence, Field, Post, Unread
from heedful.tagging.scorer import TagScorer
from heedful.text.lines import Line, own_words, unread_reasons

_EVIDENCE_ITEMS = 3


@dataclass(frozen=True, slots=True)
class Tag:
    probability: float | None  # that the post shows it; None if nothing in it could be read
    shown: int  # how many of its sentences do
    expected: float  # the sum of their probabilities
    evidence: tuple[Evidence, ...]  # the likeliest of those, first


@dataclass(frozen=True, slots=True)
class PostTags:
    post: Post
    tags: dict[str, Tag]
    sentences: int  # that were read
    unread: tuple[Unread, ...]


_Place = tuple[Field, int, int, float]  # an `Evidence` without its post and text


class TagReading(Struct, frozen=True, array_like=True, gc=False):
    """`PostTags` without the post or any of its text."""

    tags: dict[str, tuple[float | None, int, float, tuple[_Place, ...]]]  # the fields of `Tag`
    sentences: int
    unread: tuple[Unread, ...]

    def of(self, post: Post) -> PostTags:
        tags = {
            label: Tag(probability, shown, expected, _evidence(post, places) if places else ())
            for label, (probability, shown, expected, places) in self.tags.items()
        }
        return PostTags(post, tags, self.sentences, self.unread)


def read_tags(scorer: TagScorer, posts: Sequence[Post], lines: Sequence[Sequence[Line]]) -> list[TagReading]:
    """`lines` holds each post's."""
    own = list(map(own_words, lines))
    results = []
    for post, written, tags in zip(posts, own, scorer.tag([[x.sentence for x in mine] for mine in own]), strict=True):
        unread, found = unread_reasons(post, written, scorer.languages), {}
        columns = tags.by_sentence.T.tolist()
        for label, whole, each in zip(scorer.labels, tags.whole.tolist(), columns, strict=True):
            shown = sorted((-chance, row) for row, chance in enumerate(each) if chance >= THRESHOLD)
            places = tuple(_place(written[row], each[row]) for _, row in shown[:_EVIDENCE_ITEMS])
            probability = (None if unread else 0.0) if isnan(whole) else whole
            found[label] = probability, len(shown), fsum(filterfalse(isnan, each)), places
        results.append(TagReading(found, len(written) - sum(map(isnan, columns[0])), unread))
    return results


def _place(line: Line, weight: float) -> _Place:
    return line.field, *line.sentence.span(), round(weight, 4)


def _evidence(post: Post, places: Sequence[_Place]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(post.id, field, start, end, getattr(post, field)[start:end], weight)
        for field, start, end, weight in places
    )
