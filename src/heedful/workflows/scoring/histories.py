"""Writers' histories as the features that a model of replies makes portraits of."""

from collections.abc import Sequence

import numpy as np

from heedful.encoder.runtime import loaded
from heedful.errors import ModelError
from heedful.model_folder.folder import ModelFolder, open_folder
from heedful.portrait.categories import load_lexicon
from heedful.portrait.counts import count_lines
from heedful.records import Post
from heedful.replies.messages import PostFeatures
from heedful.replies.pairs import HistoryOf, no_history
from heedful.replies.scorer import ReplyScorer
from heedful.replies.settings import ReplyShape
from heedful.replies.threads import Histories
from heedful.tagging.scorer import TagScorer
from heedful.text.lines import lines_of, own_words

SOURCES = "portraits"  # in a manifest's record of training


class FeatureReader:
    """LF and PF from word counts, and EF from the bundled model of emotions, if `shape` has it."""

    def __init__(self, shape: ReplyShape) -> None:
        self._lexicon = load_lexicon()
        self._emotions: ModelFolder | None = open_folder(None, "emotion") if "ef" in shape.features else None
        blank = self(Post("", ""))
        self.widths = len(blank.lf), len(blank.pf), len(blank.ef)
        # A model can only read features from the sources that it was trained with.
        self.sources = {
            "categories": list(self._lexicon.names),
            "emotions": self._emotions and self._emotions.manifest.files,
        }

    def __call__(self, post: Post) -> PostFeatures:
        lines = own_words(lines_of(post))
        counts, sentences = count_lines(lines, self._lexicon), [line.sentence for line in lines]
        emotions = loaded(TagScorer, self._emotions).vector(sentences) if self._emotions else np.zeros(0)
        return PostFeatures(*(own.astype(np.float32) for own in (counts.categories, counts.parts_of_speech, emotions)))


def reader_for(scorer: ReplyScorer) -> FeatureReader:
    """For a model that `uses_portraits`."""
    reader = FeatureReader(scorer.shape)
    if scorer.model.manifest.training.get(SOURCES) != reader.sources:
        raise ModelError(
            f"The model in {scorer.model.path} learnt portraits from other word categories or another model of "
            "emotions than this heedful has. Retrain it."
        )
    return reader


def histories(posts: Sequence[Post], reader: FeatureReader, count: int) -> HistoryOf:
    """Each of `posts` is read when it is first in someone's history, and once only."""
    earlier, known = Histories(posts), dict[str, PostFeatures]()

    def history(post: Post, help_post: Post) -> list[PostFeatures]:
        own = earlier.of(post, help_post, count)
        known.update({found.id: reader(found) for found in own if found.id not in known})
        return [known[found.id] for found in own]

    return history


def histories_for(scorer: ReplyScorer, posts: Sequence[Post]) -> HistoryOf:
    return histories(posts, reader_for(scorer), scorer.history) if scorer.uses_portraits else no_history
