"""A model folder's screens on ONNX Runtime: a participant's sentences in, a probability and attention out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from heedful.depression.readings import Regressions, probability_of, score_of
from heedful.depression.settings import ScreenPart
from heedful.depression.words import Vocabulary, words_of
from heedful.encoder.cache import bound_network, bound_trunk
from heedful.encoder.runtime import Array, Graph
from heedful.encoder.trunk import Trunk, load_trunk
from heedful.errors import ModelError
from heedful.evaluation.intervals import Estimate
from heedful.model_folder.folder import ModelFolder
from heedful.text import Sentence

READER, SCREEN = "reader", "screen"


@dataclass(frozen=True, slots=True)
class Reading:
    probability: float
    score: Estimate | None
    attention: Array  # on each sentence; 0 on those in another language


class ScreenScorer:
    def __init__(self, model: ModelFolder) -> None:
        networks = [_Network(model, name) for name in model.manifest.parts]
        self.networks = {language: network for network in networks for language in network.languages}

    def read(self, sentences: Sequence[Sentence], language: str) -> Reading | None:
        """By the network for `language`. None if it finds nothing that it knows."""
        return self.networks[language].read(sentences) if language in self.networks else None


class _Network:
    def __init__(self, model: ModelFolder, name: str) -> None:
        self._model, self._name, self.languages = model, name, model.manifest.parts[name].languages
        self._part = model.settings(name, ScreenPart)
        self._regressions = Regressions.load(model, name) if self._part.shape.linear else None
        self._vocabulary = Vocabulary.load(model, name) if self._part.shape.steps == "words" else None
        self._folder = bound_network(model, name, [SCREEN] if self._vocabulary else [READER, SCREEN])

    @cached_property
    def _screen(self) -> Graph:
        return Graph(self._folder, SCREEN)

    @cached_property
    def _encoder(self) -> tuple[Trunk, Graph]:
        trunk = load_trunk(bound_trunk(self._model, self._name), self._model.encoder(self._name).max_tokens)
        return trunk, Graph(self._folder, READER)

    def read(self, sentences: Sequence[Sentence]) -> Reading | None:
        rows = [row for row, sentence in enumerate(sentences) if sentence.language in self.languages]
        texts = [sentences[row].text for row in rows]
        each = self._steps(texts)
        if not sum(map(len, each)):
            return None
        steps = np.concatenate(each)
        outputs, attention = self._screen(steps=steps[None])
        readings = np.append(outputs[0], self._regressions.read(steps.mean(axis=0), texts) if self._regressions else [])
        if not np.isfinite(readings).all():
            raise ModelError("The model gave no number for an interview, so its weights are unsound. Retrain it.")
        calibration, owners = self._part.calibration, np.repeat(rows, list(map(len, each)))
        by_sentence = np.bincount(owners, attention[0], len(sentences))
        return Reading(probability_of(readings, calibration), score_of(readings, calibration), by_sentence)

    def _steps(self, texts: Sequence[str]) -> list[Array]:
        if self._vocabulary:
            return [self._vocabulary.steps(words_of(text)) for text in texts]
        trunk, reader = self._encoder
        pieces = trunk.tokens.ids(texts)
        read = trunk.read(chain(*pieces.values()), reader)
        return [np.array([read[ids][0] for ids in pieces[text]]) for text in texts]
