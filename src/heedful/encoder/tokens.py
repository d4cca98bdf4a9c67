"""Text to token ids. What exceeds the encoder's limit becomes further, overlapping pieces."""

from pathlib import Path

from tokenizers import Encoding, Tokenizer


class Tokens:
    def __init__(self, file: Path, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_buffer(file.read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._room = max_tokens - self._tokenizer.num_special_tokens_to_add(False)

    def pieces(self, text: str) -> list[Encoding]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        encoding.truncate(self._room, stride=self._room // 8)
        encoding = self._tokenizer.post_process(encoding)
        return [encoding, *encoding.overflowing]
