"""One trained tagger, with its forests or n-grams: its predictions, and its files in a model folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from heedful.encoder.ngrams import NGRAMS, NGrams
from heedful.evaluation.yes_no import Table
from heedful.fitting.languages import texts_in
from heedful.model_folder.manifest import Part
from heedful.tagging.examples import Tagged
from heedful.tagging.scorer import FOREST, TAGGER, decided, log_odds
from heedful.tagging.settings import TagPart
from heedful.tagging.training.forests import exported
from heedful.tagging.training.learner import TagLearner


@dataclass
class FittedTagger:
    languages: tuple[str, ...]
    part: TagPart
    learner: TagLearner
    forests: Sequence[Any] = ()
    ngrams: NGrams | None = None

    def predict(self, examples: Sequence[Tagged]) -> Table:
        """NaN for an example with nothing in these languages."""
        found = np.full((len(examples), len(self.part.labels)), np.nan)
        texts = [texts_in(example, self.languages) for example in examples]
        pieces = [self.learner.start.pieces([text]) for own in texts for text in own]
        if not pieces:
            return found
        logits, vectors = self.learner.read([ids for own in pieces for ids in own])
        if self.forests:
            logits = log_odds(np.stack([forest.predict_proba(vectors)[:, 1] for forest in self.forests], axis=1))
        by_text = iter(np.maximum.reduceat(logits, np.cumsum([0, *map(len, pieces[:-1])])))
        for row, own in enumerate(texts):
            if own:
                logits = np.array(list(islice(by_text, len(own))))
                found[row] = decided(logits, own, self.learner.unit, self.part, self.ngrams)[1]
        return found

    def save(self, folder: Path) -> Part:
        folder.mkdir()
        start, network, top = self.learner.start, self.learner.network, self.learner.top
        start.export(network, top, ["logits", "vector"], start.save(network, top, folder), folder / f"{TAGGER}.onnx")
        if self.ngrams:
            self.ngrams.save(folder / NGRAMS)
        for column, forest in enumerate(self.forests):
            (folder / f"{FOREST.format(column)}.onnx").write_bytes(exported(forest))
        return Part(self.languages, start.encoder.base, msgspec.to_builtins(self.part))
