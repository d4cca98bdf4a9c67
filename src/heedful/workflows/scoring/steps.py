"""The costly half of each job: steps that read a post by itself, into a result that holds none of its text.

Such a result can be cached, or worked out on another machine. A step loads its model when it first has work.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from heedful.encoder.runtime import loaded
from heedful.model_folder.folder import ModelFolder, open_folder
from heedful.portrait.categories import Lexicon
from heedful.portrait.reading import WordReading, read_words
from heedful.records import Post
from heedful.risk.posts import PostScorer
from heedful.risk.reading import Reading
from heedful.risk.scorer import Scorer
from heedful.tagging.posts import TagReading, read_tags
from heedful.tagging.scorer import TagScorer
from heedful.text.lines import Split

Item = TypeVar("Item")
Found = TypeVar("Found")


@dataclass(frozen=True)
class Step(Generic[Item, Found]):
    key: object  # all that shapes a result besides the post and the software, since a cache files it under this
    kind: type[Found]  # which msgspec can encode and decode
    read: Callable[[Sequence[Item], Split], list[Found]]  # given `lines_of`, or something that remembers it


def marker_of(model: ModelFolder) -> ModelFolder:
    """A risk model trained on a user's own labels has not learnt the marks, so the bundled one gives them."""
    return model if model.manifest.marks else open_folder(None, "risk")


def person_step(model: ModelFolder, full: bool) -> Step[Sequence[Post], list[Reading]]:
    """For a risk model whose unit is the author: one person's posts, oldest first, are judged together."""
    marker = marker_of(model)

    def read(people: Sequence[Sequence[Post]], split: Split) -> list[list[Reading]]:
        return PostScorer(loaded(Scorer, model), loaded(Scorer, marker), early_exit=not full).read(people, split)

    return Step(("risk", model.manifest, marker.manifest, full), list[Reading], read)


def risk_step(model: ModelFolder, full: bool) -> Step[Post, Reading]:
    people = person_step(model, full)

    def read(posts: Sequence[Post], split: Split) -> list[Reading]:
        return [own for (own,) in people.read([[post] for post in posts], split)]

    return Step(("post", people.key), Reading, read)


def tag_step(model: ModelFolder) -> Step[Post, TagReading]:
    def read(posts: Sequence[Post], split: Split) -> list[TagReading]:
        return read_tags(loaded(TagScorer, model), posts, list(map(split, posts)))

    return Step(("tags", model.manifest), TagReading, read)


def word_step(lexicon: Lexicon) -> Step[Post, WordReading]:
    def read(posts: Sequence[Post], split: Split) -> list[WordReading]:
        return [read_words(post, split(post), lexicon) for post in posts]

    return Step(("words", lexicon.checksum), WordReading, read)
