"""Text to token ids. What exceeds the encoder's limit becomes further, overlapping pieces."""

import os
from collections.abc import Iterable
from pathlib import Path

from tokenizers import Encoding, Tokenizer

from heedful.encoder.hardware import usable_cores

Ids = tuple[int, ...]


class Tokens:
    def __init__(self, file: Path, max_tokens: int) -> None:
        os.environ.setdefault("RAYON_NUM_THREADS", str(usable_cores()))  # the tokenizer's own threads
        self._tokenizer, self._max_tokens = Tokenizer.from_buffer(file.read_bytes()), max_tokens
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._room = max_tokens - self._tokenizer.num_special_tokens_to_add(False)

    def pieces(self, text: str) -> list[Encoding]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._room, stride=self._room // 8)
        encoding = self._tokenizer.post_process(encoding)
        return [encoding, *encoding.overflowing]

    def ids(self, texts: Iterable[str]) -> dict[str, list[Ids]]:
        """Each distinct text's pieces, without their offsets, which is much faster."""
        distinct = list(dict.fromkeys(texts))
        found = {}
        for text, whole in zip(distinct, self._tokenizer.encode_batch_fast(distinct), strict=True):
            pieces = [whole] if len(whole) <= self._max_tokens else self.pieces(text)
            found[text] = [tuple(piece.ids) for piece in pieces]
        return found
