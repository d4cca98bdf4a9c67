"""A large encoder that learns the labels, and then gives its verdict on every passage."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from heedful.fitting.layers import mean_of
from heedful.fitting.loop import Schedule, fit
from heedful.fitting.packing import fast_arithmetic
from heedful.fitting.states import device
from training.risk.distil.passages import LEVELS, OUTPUTS, Passage, load
from training.risk.distil.verdicts import brier, disagreement, wanted

# Each teacher's languages and learning rate.
TEACHERS = {
    "FacebookAI/roberta-large": (("en",), 2e-5),
    "FacebookAI/xlm-roberta-large": (("en", "zh"), 1.5e-5),
    "google-bert/bert-base-chinese": (("zh",), 4e-5),
}
_BATCH, _READING_BATCH, _LONGEST = 64, 512, 288
_VARIED_SHARE = 0.4


def teach(name: str, work: Path, epochs: int) -> None:
    languages, rate = TEACHERS[name]
    passages = {language: load(work, language, "gathered", "varied") for language in languages}
    teacher = Teacher(name, list(passages.values()))
    tuned = [weight for name, weight in teacher.named_parameters() if "word_embeddings" not in name]
    teacher.encoder.get_input_embeddings().requires_grad_(False)
    fit(teacher, teacher, [(rate, tuned)], Schedule(epochs, epochs, seed=0))
    for language in languages:
        own = load(work, language)
        judged = [row for row, passage in enumerate(own) if passage.like is None]
        logits = np.zeros((len(own), OUTPUTS), np.float16)
        logits[judged] = teacher.read([own[row] for row in judged]).numpy()
        sources = [row if passage.like is None else passage.like for row, passage in enumerate(own)]
        np.save(work / f"{language}.{Path(name).name}.npy", logits[sources])


class Teacher(nn.Module):
    def __init__(self, name: str, languages: Sequence[Sequence[Passage]]) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.encoder = AutoModel.from_pretrained(name, add_pooling_layer=False, dtype=torch.float32)
        self.output = nn.Linear(self.encoder.config.hidden_size, OUTPUTS)
        self.output.bias.data[LEVELS:] = -3
        labelled = [passage for own in languages for passage in own if passage.level is not None]
        self.examples = [passage for passage in labelled if not passage.validation]
        self.validation = [passage for passage in labelled if passage.validation]
        twins = ((own[p.like], p) for own in languages for p in own if p.like is not None)
        self.varied = [replace(first, sentences=twin.sentences) for first, twin in twins if first.level is not None]
        self.to(device())

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        texts = [passage.text for passage in passages]
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=_LONGEST, return_tensors="np")
        ids, mask = (torch.from_numpy(tokens[name]).to(device()) for name in ("input_ids", "attention_mask"))
        with fast_arithmetic():
            states = self.encoder(ids, mask)[0]
        return self.output(mean_of(states.float(), mask.bool()))

    def batches(self, shuffler: random.Random) -> list[list[Passage]]:
        chosen = self.examples + shuffler.sample(self.varied, int(_VARIED_SHARE * len(self.examples)))
        # Roughly alike in length, to save padding; wholly alike would mean one source to a batch.
        chosen.sort(key=lambda passage: len(passage.text.encode()) * shuffler.uniform(1, 3))
        batches = [chosen[start : start + _BATCH] for start in range(0, len(chosen), _BATCH)]
        return shuffler.sample(batches, len(batches))

    def loss(self, batch: list[Passage]) -> Tensor:
        return disagreement(self(batch), wanted(batch).to(device()))

    def validation_loss(self) -> float:
        return brier(self.read(self.validation), self.validation)

    @torch.no_grad()
    def read(self, passages: Sequence[Passage]) -> Tensor:
        order = np.argsort([len(passage.text.encode()) for passage in passages])
        batches = np.array_split(order, -(-len(order) // _READING_BATCH))
        with fast_arithmetic():  # held open, so that the weights are converted once
            found = torch.cat([self([passages[row] for row in rows]).float() for rows in batches])
        return found.cpu()[np.argsort(order)]
