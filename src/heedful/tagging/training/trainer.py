"""Training a whole tagging model: a network for each language, and for each label if so asked."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from heedful.errors import InputError
from heedful.evaluation.folds import VALIDATION_SHARE, held_out
from heedful.evaluation.yes_no import Table, truth_of
from heedful.fitting.languages import mainly_in, starts, texts_in
from heedful.fitting.ngrams import fit_ngrams
from heedful.model_folder.folder import ModelFolder
from heedful.tagging.examples import TagData, Tagged
from heedful.tagging.network import Tagger
from heedful.tagging.scorer import log_odds
from heedful.tagging.settings import TagPart, TagSettings, TagShape
from heedful.tagging.training.fitted import FittedTagger
from heedful.tagging.training.forests import grow_forests
from heedful.tagging.training.learner import TagLearner
from heedful.tagging.training.offsets import best_f1_offset, recalling_offset
from heedful.text.lines import main_language

Augment = Callable[[Sequence[Tagged]], Sequence[Tagged]]  # given the training side of a split, never the other
Build = Callable[[int, int, TagShape], Any]  # Tagger, or a comparison model
Taggers = dict[str, FittedTagger]

_VALIDATION_EXAMPLES = 3000
_log = logging.getLogger(__name__)


class TagTrainer:
    def __init__(self, data: TagData, settings: TagSettings, earlier: ModelFolder | None) -> None:
        self.settings = settings = msgspec.structs.replace(settings, tune=settings.tune or "adapters")
        self.labels, self.unit, self._earlier = data.labels, data.unit, earlier
        self.starts = starts(settings, earlier, data.examples)

    def split(self, examples: Sequence[Tagged], seed: int) -> tuple[list[Tagged], list[Tagged]]:
        share = min(VALIDATION_SHARE, _VALIDATION_EXAMPLES / len(examples))
        strata = [2 * example.level + (main_language(example.sentences) == "zh") for example in examples]
        return held_out(examples, strata, seed, share)

    def fit(
        self, training: Sequence[Tagged], validation: Sequence[Tagged], folder: Path | None, build: Build = Tagger
    ) -> Taggers:
        """`folder` is for checkpoints."""
        every = list(range(len(self.labels)))
        groups = {f"-{column}": [column] for column in every} if self.settings.per_label else {"": every}
        return {
            name + suffix: self._fit(name, columns, (training, validation), folder and folder / (name + suffix), build)
            for name in self.starts
            for suffix, columns in groups.items()
        }

    def predict(self, taggers: Taggers, examples: Sequence[Tagged]) -> Table:
        found = np.zeros((len(examples), len(self.labels)))
        for tagger in taggers.values():
            columns = [self.labels.index(label) for label in tagger.part.labels]
            found[:, columns] = np.fmax(found[:, columns], tagger.predict(examples))
        return found

    def predictor(self, augment: Augment = list, build: Build = Tagger) -> Callable[..., Table]:
        """A function that trains afresh on its first examples and predicts its second."""

        def predict(known: Sequence[Tagged], new: Sequence[Tagged]) -> Table:
            training, validation = self.split(known, self.settings.seed)
            return self.predict(self.fit(augment(training), validation, None, build), new)

        return predict

    def _fit(
        self, name: str, columns: list[int], sides: Sequence[Sequence[Tagged]], checkpoint: Path | None, build: Build
    ) -> FittedTagger:
        languages, labels = self.starts[name].languages, tuple(self.labels[column] for column in columns)
        training, validation = (_narrowed(side, languages, columns) for side in sides)
        if not validation or not training or not np.nansum(truth_of(training)):
            raise InputError(
                f"There are too few examples of {', '.join(labels)} in {'/'.join(languages)} to train and validate on. "
                "Add more, or remove those rows."
            )
        _log.info("Training %r on %d examples and validating on %d.", name, len(training), len(validation))
        shape, truth = self._shape(name), truth_of(training)
        learner = TagLearner(self._network(name, labels, truth, build), self.starts[name], self.unit, self.settings)
        tagger = FittedTagger(languages, TagPart(shape, labels, (0.0,) * len(labels)), learner)
        encoded = [(learner.start.pieces(texts_in(e, languages)), e.truth) for e in (*training, *validation)]
        learner.learn(encoded[: len(training)], encoded[len(training) :], checkpoint)
        if shape.head == "forest":
            tagger.forests = grow_forests(learner, encoded[: len(training)])
        if shape.ngrams:
            texts = [" ".join(texts_in(example, languages)) for example in training]
            tagger.ngrams = fit_ngrams(texts, [(column == 1, 1.0 - np.isnan(column)) for column in truth.T])
        if self.settings.best_f1 or self.settings.recall:
            choose = partial(recalling_offset, self.settings.recall) if self.settings.recall else best_f1_offset
            offsets = map(choose, log_odds(tagger.predict(validation)).T, truth_of(validation).T)
            tagger.part = TagPart(shape, labels, tuple(offsets))
        return tagger

    def _shape(self, name: str) -> TagShape:
        if self._earlier is None:
            return self.settings.shape
        pooling = self._earlier.settings(self.starts[name].part, TagPart).shape.pooling
        return msgspec.structs.replace(self.settings.shape, pooling=pooling)

    @torch.no_grad()
    def _network(self, name: str, labels: tuple[str, ...], truth: Table, build: Build) -> Any:
        """Each output starts at its base rate, or from the earlier model's output of the same name."""
        torch.manual_seed(self.settings.seed)
        start = self.starts[name]
        network = build(start.encoder.width, len(labels), self._shape(name))
        network.output.weight.mul_(0.1)
        network.output.bias.copy_(torch.tensor(np.log(((truth == 1).sum(axis=0) + 1) / ((truth == 0).sum(axis=0) + 1))))
        if self._earlier and build is Tagger:
            known = self._earlier.settings(start.part, TagPart).labels
            start.load(network, {row: known.index(label) for row, label in enumerate(labels) if label in known})
        return network


def _narrowed(examples: Sequence[Tagged], languages: Sequence[str], columns: Sequence[int]) -> list[Tagged]:
    narrowed = (example.only(columns) for example in mainly_in(examples, languages))
    return [example for example in narrowed if not np.isnan(example.truth).all()]
