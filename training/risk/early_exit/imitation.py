"""The exit as a task for the fit loop: MPIF on the encoder's word embeddings, learning the full model's chances."""

import random
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from heedful.encoder.tokens import Ids
from heedful.fitting.encoder import Encoder
from heedful.fitting.loop import Schedule, fit, shuffled_batches
from heedful.fitting.packing import fast_arithmetic
from heedful.fitting.states import buckets, device, gathered
from heedful.risk.network import MPIF, chances
from heedful.risk.scale import MARKS
from heedful.risk.settings import Shape
from training.risk.early_exit.verdicts import Verdicts
from training.risk.sources import LABELS

SHAPE = Shape(projection=96, hidden=48, filters=48, dropout=0.0)
_RUN, _RUNS_IN_A_BATCH = 6, 40  # neighbouring passages share sentences, which are then read once
_RATE = 5e-3
_MISS_COST = 3  # of a false alarm's, which only costs time
_LOG_ODDS_WEIGHT = 0.1  # how sure the full model is of plain text also teaches

Batch = list[tuple[list[Ids], NDArray[np.float32]]]


class Imitation:
    def __init__(self, encoder: Encoder) -> None:
        torch.manual_seed(0)
        self._tokens, self.embeddings = encoder.tokens, encoder.trunk.model.get_input_embeddings()
        self.network = MPIF(encoder.width, len(LABELS) + len(MARKS), SHAPE)

    def learn(self, training: Verdicts, validation: Verdicts, epochs: int, checkpoint: Path) -> list[float]:
        self._examples, self._validation = self._encoded(training), self._encoded(validation)
        used = sorted({token for pieces, _ in self._validation for ids in pieces for token in ids})
        self.network.standardise.set_from(self.embeddings.weight[used])
        self.embeddings.to(device())
        tuned = [weight for weight in self.network.to(device()).parameters() if weight.requires_grad]
        return fit(self, self.network, [(_RATE, tuned)], Schedule(epochs, epochs, seed=0), checkpoint)

    def batches(self, shuffler: random.Random) -> list[Batch]:
        runs = [self._examples[start : start + _RUN] for start in range(0, len(self._examples), _RUN)]
        return [sum(own, []) for own in shuffled_batches(runs, _RUNS_IN_A_BATCH, shuffler)]

    def loss(self, batch: Batch) -> Tensor:
        passages, wanted = zip(*batch, strict=True)
        full = torch.from_numpy(np.stack(wanted)).to(device()).clamp(1e-5, 1 - 1e-5)
        found = self._chances(passages).clamp(1e-6, 1 - 1e-6)
        surprise = -_MISS_COST * full * found.log() - (1 - full) * (1 - found).log()
        distance = nn.functional.huber_loss(found.logit(), full.logit(), reduction="none")
        return (surprise + _LOG_ODDS_WEIGHT * distance).mean()

    def validation_loss(self) -> float:
        return float(
            np.mean([self.loss(own).item() for own in shuffled_batches(self._validation, 500, random.Random(0))])
        )

    def _chances(self, passages: tuple[list[Ids], ...]) -> Tensor:
        groups = list(buckets((ids for pieces in passages for ids in pieces), spare=400))
        rows = {ids: row for row, ids in enumerate(ids for group in groups for ids in group)}
        read = zip(*map(self._read, groups), strict=True)
        (phrases, mask), (sentences, _) = (gathered(torch.cat(each).float(), rows, passages) for each in read)
        return chances(self.network.judge(phrases, sentences, mask, mask)[0], len(LABELS))

    def _read(self, group: list[Ids]) -> tuple[Tensor, ...]:
        width = -(-len(group[0]) // 4) * 4  # few distinct shapes, since the CPU's kernels are compiled per shape
        ids = torch.tensor([ids + (-1,) * (width - len(ids)) for ids in group], device=device())
        with fast_arithmetic():
            return self.network.read(self.embeddings(ids.clamp(min=0)), ids >= 0)[:2]

    def _encoded(self, verdicts: Verdicts) -> Batch:
        ids = self._tokens.ids(text for passage in verdicts.passages for text in passage)
        passages = [[piece for text in passage for piece in ids[text]] for passage in verdicts.passages]
        return list(zip(passages, np.array(verdicts.chances, np.float32), strict=True))
