"""Logits for the four levels and the two marks, and how far they are from what is wanted."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from heedful.risk.network import chances
from training.risk.distil.passages import LEVELS, Passage


def wanted(passages: Sequence[Passage]) -> Tensor:
    return torch.tensor([[*(p.level == level for level in range(LEVELS)), *p.marks] for p in passages]).float()


def probabilities(logits: Tensor) -> Tensor:
    return torch.cat([logits[:, :LEVELS].softmax(dim=1), logits[:, LEVELS:].sigmoid()], dim=1)


def disagreement(logits: Tensor, wanted: Tensor) -> Tensor:
    marks = functional.binary_cross_entropy_with_logits(logits[:, LEVELS:], wanted[:, LEVELS:], reduction="none")
    return functional.cross_entropy(logits[:, :LEVELS], wanted[:, :LEVELS]) + marks.sum(dim=1).mean()


def brier(logits: Tensor, passages: Sequence[Passage]) -> float:
    truth = torch.tensor([[*(p.level >= level for level in range(1, LEVELS)), *p.marks] for p in passages]).float()
    return float((chances(logits.cpu(), LEVELS) - truth).square().sum(dim=1).mean())
