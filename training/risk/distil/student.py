"""The bundled network, learning the teachers' verdicts and that who writes makes no difference."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from heedful.fitting.encoder import Encoder
from heedful.fitting.loop import Schedule, fit
from heedful.fitting.packing import fast_arithmetic
from heedful.fitting.states import device
from heedful.risk.network import MPIF
from heedful.risk.settings import Shape
from training.risk.distil.passages import OUTPUTS, WINDOW, Passage
from training.risk.distil.teacher import TEACHERS
from training.risk.distil.token_table import Rows, TokenTable
from training.risk.distil.variations import IDENTITY
from training.risk.distil.verdicts import brier, disagreement, probabilities

SHAPE = Shape(ngrams=None)
RANK = 64
_BATCH, _RATE = 448, 1.5e-3
_SOFTENING = 2  # a temperature: how sure a teacher is of an easy passage also teaches
_SAMENESS = 0.05  # the weight on a verdict's moving with identity


class Student(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        torch.manual_seed(0)
        encoder.add_adapters(RANK)
        self.trunk, self.top = encoder.trunk, encoder.tunable_top(adapters_only=True)
        self.network = MPIF(encoder.width, OUTPUTS, SHAPE)
        self.to(device())

    def encode(self, ids: Tensor, mask: Tensor) -> Tensor:
        with fast_arithmetic():
            return self.top(self.trunk(ids, mask), mask).float()


def verdicts(work: Path, language: str) -> Tensor:
    names = (Path(name).name for name, (languages, _) in TEACHERS.items() if language in languages)
    return torch.from_numpy(np.mean([np.load(work / f"{language}.{name}.npy") for name in names], 0, np.float32))


def training_rows(passages: Sequence[Passage]) -> Rows:
    return np.flatnonzero([not p.validation and len(p.sentences) <= WINDOW for p in passages])


def batches_of(rows: Rows, size: int, shuffler: random.Random) -> list[Rows]:
    return np.array_split(np.random.default_rng(shuffler.getrandbits(32)).permutation(rows), -(-len(rows) // size))


class Lesson:
    def __init__(self, student: Student, passages: Sequence[Passage], table: TokenTable, taught: Tensor) -> None:
        self.student, self.passages, self.table = student, passages, table
        self.wanted = probabilities(taught / _SOFTENING).to(device())
        self.rows = training_rows(passages)
        self.twins = np.array([passage.like if passage.source == IDENTITY else -1 for passage in passages])
        checked = (p.validation and p.level is not None and len(p.sentences) <= WINDOW for p in passages)
        self.validation = np.flatnonzero(list(checked))

    def learn(self, epochs: int, checkpoint: Path) -> list[float]:
        student = self.student
        with torch.no_grad():
            groups = self.table.batch(self.batches(random.Random(0))[0]).groups
            student.network.standardise.set_from(torch.cat([student.encode(ids, mask)[mask] for ids, mask in groups]))
        tuned = [weight for weight in student.parameters() if weight.requires_grad]
        return fit(self, student, [(_RATE, tuned)], Schedule(epochs, epochs, seed=0), checkpoint)

    def batches(self, shuffler: random.Random) -> list[Rows]:
        return batches_of(self.rows, _BATCH, shuffler)

    def loss(self, rows: Rows) -> Tensor:
        paired, single = rows[self.twins[rows] >= 0], rows[self.twins[rows] < 0]
        rows = np.concatenate([paired, self.twins[paired], single])
        logits = self.logits(rows)
        moved = (logits[: len(paired)] - logits[len(paired) : 2 * len(paired)]).abs().sum() / len(rows)
        return _SOFTENING * disagreement(logits / _SOFTENING, self.wanted[rows]) + _SAMENESS * moved

    def validation_loss(self) -> float:
        logits = torch.cat([self.logits(rows) for rows in np.array_split(self.validation, 4)])
        return brier(logits, [self.passages[row] for row in self.validation])

    def logits(self, rows: Rows) -> Tensor:
        return self.table.batch(rows).logits(self.student.network, self.student.encode)
