"""Scoring posts as they arrive, each by itself, into results that hold none of their text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from heedful.encoder.runtime import loaded
from heedful.errors import ModelError
from heedful.model_folder.folder import open_folder
from heedful.records import Post
from heedful.risk.posts import PostScorer
from heedful.risk.quotes import with_quotes
from heedful.risk.reading import Reading as Reading
from heedful.risk.scorer import Scorer
from heedful.tagging.posts import Tag, read_tags
from heedful.tagging.scorer import TagScorer
from heedful.text.lines import lines_of
from heedful.workflows.inputs.reading import ModelPath
from heedful.workflows.scoring.steps import marker_of

_WARM_UP = Post(
    "", "The weather is mild today.\n\n今天天气很好。"
)  # so that a model that cannot run fails on no real post


class LiveScorer:
    def __init__(self, model: ModelPath) -> None:
        folder = open_folder(model, "risk")
        self._scorer = PostScorer(loaded(Scorer, folder), loaded(Scorer, marker_of(folder)))
        self._emotions: TagScorer | None = None
        with suppress(ModelError):  # nothing that is only shown may keep risk from being scored
            self._emotions = loaded(TagScorer, open_folder(None, "emotion"))
        self.read(_WARM_UP)

    def read(self, post: Post, quotable: Sequence[Post] = ()) -> Reading:
        """`quotable` are urgent posts by others in its thread. Quoting one of those raises no new concern."""
        ((reading,),) = self._scorer.read([[post]])
        if reading.quotes:
            others = [replace(other, id=f"{post.id}/{number}") for number, other in enumerate(quotable)]
            theirs = [own for (own,) in self._scorer.read([[other] for other in others])]
            reading = with_quotes([post, *others], [reading, *theirs])[0]
        tags: dict[str, Tag] = {}
        with suppress(ModelError):
            tags = read_tags(self._emotions, [post], [lines_of(post)])[0].of(post).tags if self._emotions else {}
        emotions = {name: round(tag.probability, 3) for name, tag in tags.items() if tag.probability is not None}
        return replace(reading, emotions=emotions)
