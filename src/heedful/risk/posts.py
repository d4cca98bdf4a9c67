"""Scoring posts: the writer's own words, what they quote, and what could not be read."""

from collections.abc import Iterator, Sequence

from heedful.progress import in_chunks
from heedful.records import Post
from heedful.risk.heat import heat_of
from heedful.risk.quotes import with_quotes
from heedful.risk.reading import Reading
from heedful.risk.results import UNKNOWN, Heat, PostRisk
from heedful.risk.scorer import Judgement, Scorer
from heedful.text.lines import Line, Split, lines_of, own_words, unread_reasons


class PostScorer:
    def __init__(self, scorer: Scorer, marker: Scorer, early_exit: bool = False) -> None:
        """`marker` gives the marks, which a model trained on a user's own labels has not learnt."""
        self._scorer, self._marker, self._early_exit = scorer, marker, early_exit

    def score(self, posts: Sequence[Post]) -> list[PostRisk]:
        """Each post by itself, and then their quotes against each other."""
        chunks = in_chunks("Reading posts", posts, lambda post: post.title + post.text)
        readings = [own for chunk in chunks for (own,) in self.read([[post] for post in chunk])]
        return list(map(Reading.of, with_quotes(posts, readings), posts))

    def read(self, groups: Sequence[Sequence[Post]], split: Split = lines_of) -> list[list[Reading]]:
        """A group is judged as one text: a single post, or for a model of people, all of one person's."""
        lines = [list(map(split, group)) for group in groups]
        each = [own for group in lines for own in group]
        passages = [[line for own in group for line in own_words(own)] for group in lines]
        judged = self._scorer.judge(passages, self._early_exit)
        unmarked = [] if self._marker is self._scorer else list(map(own_words, each))
        marked = iter(self._marker.judge(unmarked, self._early_exit))
        quotes, stand_ins = iter(self._quotes(each)), self._stand_ins(each)
        return [
            [
                self._reading(
                    post, own, self._raised(judgement, next(stand_ins, None)), next(marked, judgement), next(quotes)
                )
                for post, own in zip(group, written, strict=True)
            ]
            for group, written, judgement in zip(groups, lines, judged, strict=True)
        ]

    def _stand_ins(self, posts: Sequence[Sequence[Line]]) -> Iterator[Judgement]:
        """What the marker makes of the words in a language that only it knows."""
        lacking = self._marker.languages - self._scorer.languages
        passages = ([line for line in own_words(own) if line.sentence.language in lacking] for own in posts)
        return iter(self._marker.judge(list(passages)) if lacking else ())

    def _raised(self, judgement: Judgement, stand_in: Judgement | None) -> Judgement:
        """A crisis is urgent in any language that can be read. Calmer levels do not translate, and stay unknown."""
        scale, other = self._scorer.scale, self._marker.scale
        if stand_in is None or (found := other.level(stand_in.chances)) < other.urgent_from:
            return judgement
        level = len(scale.labels) - 1 if found == len(other.labels) - 1 else scale.urgent_from
        least = max(other.urgency(stand_in.chances), *(scale.thresholds[own] for own in scale.labels[1 : level + 1]))
        chances = judgement.chances.copy()
        chances[:level] = chances[:level].clip(min=least)
        return Judgement(chances, judgement.weights | stand_in.weights)

    def _quotes(self, posts: Sequence[Sequence[Line]]) -> list[tuple[Heat, ...]]:
        """The worrying sentences that each post quotes."""
        quoted = {row: found for row, own in enumerate(posts) if (found := [x for x in own if x.sentence.quoted])}
        scale, worrying = self._marker.scale, dict[int, tuple[Heat, ...]]()
        for row, quote in zip(quoted, self._marker.judge(list(quoted.values()), self._early_exit), strict=True):
            if scale.level(quote.chances) >= scale.urgent_from or scale.marked(quote.chances):
                heaviest = max((weight for weight, _ in quote.weights.values()), default=0)
                worrying[row] = tuple(
                    heat_of(line, *found) for line, found in quote.weights.items() if found[0] >= heaviest / 2
                )
        return [worrying.get(row, ()) for row in range(len(posts))]

    def _reading(
        self, post: Post, lines: list[Line], judgement: Judgement, marking: Judgement, quotes: tuple[Heat, ...]
    ) -> Reading:
        scale, chances = self._scorer.scale, judgement.chances.tolist()
        level, marks = scale.level(chances), self._marker.scale.marked(marking.chances.tolist())
        unread = unread_reasons(post, lines, self._scorer.languages)
        weights = judgement.weights
        if marks and marking is not judgement:
            weights = marking.weights | {line: weights[line] for line in lines if line in weights}
        urgent = level >= scale.urgent_from
        return Reading(
            level=UNKNOWN if unread and not urgent else scale.labels[level],
            urgent=urgent,
            urgency=scale.urgency(chances),
            probabilities=scale.by_label(chances),
            concern_for_other="concern_for_other" in marks,
            other_danger="other_danger" in marks,
            unread=unread,
            band=scale.band(level, bool(marks), bool(unread)),
            heat=tuple(heat_of(line, *weights[line]) for line in lines if line in weights) if weights else (),
            quotes=quotes,
        )
