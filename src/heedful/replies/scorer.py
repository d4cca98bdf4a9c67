"""A model of replies on ONNX Runtime: vectors for the index, and scores for a help post's candidates."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import chain, compress

import numpy as np

from heedful.encoder.cache import bound_network, bound_trunk
from heedful.encoder.runtime import Array, Graph
from heedful.encoder.trunk import load_trunk
from heedful.errors import InputError, ModelError
from heedful.model_folder.folder import ModelFolder
from heedful.replies.messages import ROLES, Candidate, Message, Role, passages_of
from heedful.replies.settings import Stage
from heedful.replies.stages import FIRST, SECOND, StageScorer, scores_of
from heedful.text import Sentence
from heedful.text.lines import main_language

EMBEDDER = "embedder"


class ReplyScorer:
    """A text belongs to the `space` of its main language. Only texts of one space can be compared."""

    def __init__(self, model: ModelFolder) -> None:
        self.model, parts = model, model.manifest.parts
        names = [name for name in parts if "-" not in name]
        if not names or any(name + SECOND not in parts for name in names):
            raise model.damaged("it lacks a stage")
        self._spaces = {language: name for name in names for language in parts[name].languages}
        self._loaded: dict[str, _Space] = {}
        self.languages = set(self._spaces)
        self.shape = model.settings(names[0] + SECOND, Stage).shape  # the same in every space
        self.history = self.shape.history  # how many of a writer's posts it reads
        self.uses_portraits = self.history > 0
        files = [own for file, own in sorted(model.manifest.files.items()) if file.partition("/")[0] in names]
        encoders = [model.encoder(name).checksum for name in sorted(names)]
        self.key = hashlib.sha256(repr((sorted(self._spaces.items()), encoders, files)).encode()).hexdigest()

    def space(self, sentences: Sequence[Sentence]) -> str | None:
        """None for a text that is empty or in a language that the model does not know."""
        return self._spaces.get(main_language(sentences)) if sentences else None

    def embed(self, passages: Sequence[Sequence[Sentence]], role: Role) -> list[Array]:
        """A unit vector for each text, which depends on no other. Each text must have a `space`."""
        spaces, vectors = list(map(self._space_of, passages)), dict[int, Array]()
        for space in set(spaces):
            rows = [row for row, own in enumerate(spaces) if own is space]
            vectors.update(zip(rows, space.embed([passages[row] for row in rows], role), strict=True))
        return [vectors[row] for row in range(len(passages))]

    def rank(self, help_post: Message, candidates: Sequence[Candidate]) -> Array:
        """For each reply of the post's `space`, the chance that it fits, had one in 17 replies fitted."""
        space = self._space_of(help_post.sentences)
        first = space.first.logits(help_post, candidates) if space.first else np.zeros(len(candidates))
        second = np.zeros(len(candidates))
        second[first >= 0] = space.second.logits(help_post, list(compress(candidates, first >= 0)))
        return scores_of(_sound(first), _sound(second))

    def _space_of(self, sentences: Sequence[Sentence]) -> "_Space":
        if (name := self.space(sentences)) is None:
            raise InputError(f"This model reads only {', '.join(sorted(self.languages))}. Leave other texts out.")
        if name not in self._loaded:
            self._loaded[name] = _Space(self.model, name)
        return self._loaded[name]


class _Space:
    def __init__(self, model: ModelFolder, name: str) -> None:
        self._trunk = load_trunk(bound_trunk(model, name), model.encoder(name).max_tokens)
        self._embedder = Graph(bound_network(model, name, [EMBEDDER]), EMBEDDER)
        self.first = StageScorer(model, name + FIRST) if name + FIRST in model.manifest.parts else None
        self.second = StageScorer(model, name + SECOND)

    def embed(self, texts: Sequence[Sequence[Sentence]], role: Role) -> Iterator[Array]:
        passages = list(map(passages_of, texts))
        pieces = self._trunk.tokens.ids(chain(*passages))
        read = self._trunk.read(chain(*pieces.values()), self._embedder)
        for own in passages:
            total = sum(len(ids) * read[ids][ROLES.index(role)] for passage in own for ids in pieces[passage])
            yield _sound(np.asarray(total / np.linalg.norm(total), np.float32))


def _sound(numbers: Array) -> Array:
    if not np.isfinite(numbers).all():
        raise ModelError("The model gave no number for a text, so its weights are unsound. Retrain it.")
    return numbers
