"""A stage as a task for the fit loop: its batches, its weighted loss and its predictions."""

import random
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from heedful.encoder.runtime import Array
from heedful.fitting.loop import Rates, Schedule, fit, shuffled_batches
from heedful.fitting.start import Start
from heedful.fitting.states import device
from heedful.replies.inputs import Arrays, own_inputs
from heedful.replies.network.judge import Judge
from heedful.replies.network.readers import JoinedReader
from heedful.replies.pairs import Pair
from heedful.replies.settings import ReplySettings, Stage
from heedful.replies.training.readings import Reading, stacked

_ENOUGH_STEPS, _FEWEST_STEPS = 2000, 300  # a small set gets more epochs
_DIRECT_RATE = 20  # times the usual: a few weights have far to go
_PAIRS_AT_ONCE = 256
_MESSAGES_REMEMBERED = 50_000


class StageLearner(nn.Module):
    def __init__(self, stage: Stage, reading: Reading, start: Start, settings: ReplySettings) -> None:
        super().__init__()
        torch.manual_seed(settings.seed)
        self.stage, self.reading, self.start, self.settings = stage, reading, start, settings
        self.reader, self.judge = reading.reader, Judge(cast(int, reading.reader.width), stage).to(device())
        self._own = lru_cache(_MESSAGES_REMEMBERED)(partial(own_inputs, stage=stage))

    def learn(self, sides: tuple[Sequence[Pair], Sequence[Pair]], negative_weight: float, file: Path | None) -> None:
        """`sides` are for training and for validation."""
        settings, (self.examples, self.validation), self.negative_weight = self.settings, sides, negative_weight
        self.mean_weight = float(np.mean([1 if pair.fits else negative_weight for pair in self.examples]))
        with torch.no_grad():
            self.judge.settle(self.reading(random.Random(0).choices(self.examples, k=300)))
        # A few weights on likenesses cannot overfit, but small batches and an early stop would leave them noisy.
        is_small = self.stage.shape.variant in ("vectors", "bm25") and not self.stage.shape.history
        self.batch = max(settings.batch, min(_PAIRS_AT_ONCE, len(self.examples) // 16)) if is_small else settings.batch
        epochs = int(np.clip(_ENOUGH_STEPS * self.batch / len(self.examples), 2, 20))
        epochs = max(epochs, _FEWEST_STEPS * self.batch // len(self.examples))
        schedule = Schedule(epochs, epochs, settings.seed) if is_small else Schedule.of(settings, epochs)
        fit(self, self, self._rates(), schedule, file)

    def batches(self, shuffler: random.Random) -> list[list[Pair]]:
        return shuffled_batches(self.examples, self.batch, shuffler)

    def loss(self, batch: Sequence[Pair]) -> Tensor:
        return self._loss(self._logits(batch), batch)

    def validation_loss(self) -> float:
        return float(self._loss(torch.tensor(self.logits(self.validation)), self.validation))

    @torch.no_grad()
    def logits(self, pairs: Sequence[Pair]) -> Array:
        self.eval()
        found = [self._logits(pairs[at : at + _PAIRS_AT_ONCE]).cpu() for at in range(0, len(pairs), _PAIRS_AT_ONCE)]
        return torch.cat([torch.zeros(0), *found]).numpy()

    def own(self, pair: Pair) -> Arrays:
        return self._own(pair.post, "post") | self._own(pair.candidate.reply, "reply")

    def _logits(self, batch: Sequence[Pair]) -> Tensor:
        logits: Tensor = self.judge(self.reading(batch), **stacked(list(map(self.own, batch))))
        return logits

    def _loss(self, logits: Tensor, pairs: Sequence[Pair]) -> Tensor:
        """Equation 1: weighted cross-entropy, over the whole training set's mean weight."""
        truth = logits.new_tensor([pair.fits for pair in pairs])
        weights = (truth + (1 - truth) * self.negative_weight) / self.mean_weight
        return nn.functional.binary_cross_entropy_with_logits(logits, truth, weights)

    def _rates(self) -> Rates:
        if isinstance(self.reader, JoinedReader):
            return self.start.rates(self.judge, None if self.reading.is_fixed else self.reader.top)
        groups: dict[bool, list[nn.Parameter]] = {False: [], True: []}
        for name, weight in self.named_parameters():
            groups[name.startswith("judge.direct.")].append(weight)
        return [(self.settings.rate, groups[False]), (self.settings.rate * _DIRECT_RATE, groups[True])]
