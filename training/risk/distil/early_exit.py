"""The early exit: a small MPIF on the encoder's word embeddings, which learns to foretell the bundled network."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from heedful.fitting.loop import Schedule, fit
from heedful.fitting.states import device
from heedful.risk.network import MPIF, chances
from heedful.risk.settings import Shape
from training.risk.distil.passages import LEVELS, OUTPUTS, Passage
from training.risk.distil.student import Student, batches_of, training_rows
from training.risk.distil.token_table import Batch, Rows, TokenTable

SHAPE = Shape(projection=96, hidden=48, filters=40, dropout=0.0)
_BATCH, _RATE = 768, 6e-3
_MISS_COST = 4  # of a false alarm's, which only costs time
_NEIGHBOURS = 24


class Exit(nn.Module):
    def __init__(self, student: Student) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.embeddings = student.trunk.model.get_input_embeddings()
        self.network = MPIF(self.embeddings.embedding_dim, OUTPUTS, SHAPE).to(device())

    def encode(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.embeddings(ids)


class Imitation:
    """The student judges each batch anew, after some of its tokens are replaced, so no word stays unmet."""

    def __init__(self, early: Exit, student: Student, passages: Sequence[Passage], table: TokenTable) -> None:
        self.early, self.student, self.table, self.rows = early, student.eval(), table, training_rows(passages)
        self.validation = np.flatnonzero([passage.validation for passage in passages])
        vectors = nn.functional.normalize(early.embeddings.weight - early.embeddings.weight.mean(dim=0))
        used = table.ids.unique().long()
        self.neighbours = torch.zeros(len(vectors), _NEIGHBOURS, dtype=torch.long, device=device())
        for ids in used.split(1024):
            self.neighbours[ids] = (vectors[ids] @ vectors.T).topk(_NEIGHBOURS).indices
        self.vocabulary = self.neighbours[used].unique()

    def learn(self, epochs: int, checkpoint: Path) -> list[float]:
        network = self.early.network
        network.standardise.set_from(self.early.embeddings.weight[self.vocabulary])
        tuned = [weight for weight in network.parameters() if weight.requires_grad]
        return fit(self, network, [(_RATE, tuned)], Schedule(epochs, epochs, seed=0), checkpoint)

    def batches(self, shuffler: random.Random) -> list[Rows]:
        return batches_of(self.rows, _BATCH, shuffler)

    def loss(self, rows: Rows) -> Tensor:
        batch = self.table.batch(rows)
        batch.groups = [(self._replaced(ids, mask), mask) for ids, mask in batch.groups]
        return self._error(batch)

    def validation_loss(self) -> float:
        batches = batches_of(self.validation, _BATCH, random.Random(0))
        return float(np.mean([float(self._error(self.table.batch(rows))) for rows in batches]))

    def both(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The exit's chances, and the student's."""
        with torch.no_grad():
            full = chances(batch.logits(self.student.network, self.student.encode), LEVELS)
        return chances(batch.logits(self.early.network, self.early.encode), LEVELS), full

    def _error(self, batch: Batch) -> Tensor:
        found, full = (each.clamp(1e-6, 1 - 1e-6) for each in self.both(batch))
        surprise = -_MISS_COST * full * found.log() - (1 - full) * (1 - found).log()
        return (surprise + 0.1 * nn.functional.huber_loss(found.logit(), full.logit(), reduction="none")).mean()

    def _replaced(self, ids: Tensor, mask: Tensor) -> Tensor:
        inner = mask & mask.roll(-1, 1)
        inner[:, 0] = inner[:, -1] = False  # the encoder's own markers
        share = (torch.rand(len(ids), 1, device=device()) - 0.4) * 0.6
        draw = torch.rand(ids.shape, device=device())
        near = self.neighbours[ids, torch.randint_like(ids, _NEIGHBOURS)]
        far = self.vocabulary[torch.randint_like(ids, len(self.vocabulary))]
        return torch.where(inner & (draw < share), torch.where(draw < share / 3, far, near), ids)
