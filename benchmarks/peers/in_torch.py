"""A MiniLM or BERT-base through sentence-transformers, in 32-bit PyTorch."""

from collections.abc import Callable

import torch
from sentence_transformers import SentenceTransformer

from benchmarks.peers.batches import by_length, sampled

BATCH_TOKENS = 512


def load(name: str, cores: int, sample: int | None = None) -> Callable[[list[str]], float]:
    """The function embeds sentences, or `sample` batches of them, and returns the share of tokens that it read."""
    torch.set_num_threads(cores)
    model = SentenceTransformer(name, device="cpu")

    def embed(sentences: list[str]) -> float:
        # The library sorts by characters, which leaves more padding.
        lengths = list(map(len, model.tokenizer(sentences, truncation=True, max_length=model.max_seq_length).input_ids))
        batches = by_length(lengths, BATCH_TOKENS)
        batches = sampled(batches, sample) if sample else batches
        for batch in batches:
            model.encode([sentences[place] for place in batch], batch_size=len(batch))
        return sum(lengths[place] for batch in batches for place in batch) / sum(lengths)

    return embed
