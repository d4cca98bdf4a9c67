"""Every passage as token ids on the training device, so that a step costs the processor next to nothing."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn

from heedful.fitting.states import device
from heedful.risk.network import MPIF
from training.risk.distil.passages import WINDOW, Passage

Rows = NDArray[np.int64]
Encode = Callable[[Tensor, Tensor], Tensor]  # from token ids and their mask to token states
_LONGEST = 112
_CUTS = (0.55, 0.9)  # sentences are read in three groups of like length


class Batch:
    def __init__(self, groups: list[tuple[Tensor, Tensor]], places: Tensor) -> None:
        self.groups, self._places = groups, places

    def logits(self, network: MPIF, encode: Encode) -> Tensor:
        read = [network.read(encode(ids, mask), mask)[:2] for ids, mask in self.groups]
        places, mask = self._places.clamp(min=0), self._places >= 0
        phrases, sentences = (nn.functional.embedding(places, torch.cat(each)) for each in zip(*read, strict=True))
        return network.judge(phrases, sentences, mask, mask)[0]


class TokenTable:
    def __init__(self, passages: Sequence[Passage], tokenizer: Tokenizer) -> None:
        numbers: dict[str, int] = {}
        self._sentences = np.full((len(passages), WINDOW), -1)
        for row, passage in enumerate(passages):
            own = [numbers.setdefault(text, len(numbers)) for text in passage.sentences[:WINDOW]]
            self._sentences[row, : len(own)] = own
        tokenizer.no_padding()
        tokenizer.enable_truncation(_LONGEST)
        ids, self._lengths = np.zeros((len(numbers), _LONGEST), np.int32), np.zeros(len(numbers), np.int64)
        for row, tokens in enumerate(tokenizer.encode_batch_fast(list(numbers))):
            ids[row, : len(tokens)], self._lengths[row] = tokens.ids, len(tokens)
        self.ids = torch.from_numpy(ids).to(device())

    def batch(self, rows: Rows) -> Batch:
        sentences = self._sentences[rows]
        used = sentences[sentences >= 0]
        order = np.argsort(self._lengths[used], kind="stable")
        places = np.full_like(sentences, -1)
        places[sentences >= 0] = np.argsort(order)
        groups = filter(len, np.split(used[order], [int(cut * len(used)) for cut in _CUTS]))
        return Batch(list(map(self._padded, groups)), torch.from_numpy(places).to(device()))

    def _padded(self, sentences: Rows) -> tuple[Tensor, Tensor]:
        lengths = self._lengths[sentences]
        mask = torch.from_numpy(np.arange(lengths.max()) < lengths[:, None]).to(device())
        return self.ids[torch.from_numpy(sentences).to(device()), : mask.shape[1]].long(), mask
