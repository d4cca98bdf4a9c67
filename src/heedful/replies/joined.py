"""A help post and a reply as one sequence of tokens: [CLS] post [SEP] reply [SEP]."""

from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from heedful.replies.inputs import Arrays
from heedful.replies.messages import Candidate, Message


class JoinedInputs:
    def __init__(self, tokenizer: Path, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer.read_bytes())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        probe = self._tokenizer.encode("a", "a")  # shows where this encoder puts its special tokens
        first, second = (at for at, special in enumerate(probe.special_tokens_mask) if not special)
        self._before, self._between, self._after = (
            probe.ids[:first],
            probe.ids[first + 1 : second],
            probe.ids[second + 1 :],
        )
        self._reply_segment, self._room = probe.type_ids[second], max_tokens - len(probe) + 2

    def __call__(self, post: Message, candidate: Candidate) -> list[Arrays]:
        """A pair beyond the limit takes several windows. Each holds part of both texts, and every token is in one."""
        own, other = self._ids(post), self._ids(candidate.reply)
        posts, replies = self._cut(own, len(other)), self._cut(other, len(own))
        windows = range(max(len(posts), len(replies)))
        return [self._window(posts[at % len(posts)], replies[at % len(replies)]) for at in windows]

    def _ids(self, message: Message) -> list[int]:
        text = " ".join(sentence.text for sentence in message.sentences)
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _cut(self, ids: list[int], beside: int) -> list[list[int]]:
        share = max(self._room // 2, self._room - beside)
        return [part.tolist() for part in np.array_split(np.array(ids, np.int64), -(-len(ids) // share) or 1)]

    def _window(self, post: list[int], reply: list[int]) -> Arrays:
        first, second = [*self._before, *post, *self._between], [*reply, *self._after]
        segments = [0] * len(first) + [self._reply_segment] * len(second)
        return {"ids": np.array(first + second, np.int64), "segments": np.array(segments, np.int64)}
