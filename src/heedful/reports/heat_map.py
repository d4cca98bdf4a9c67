"""A post's text cut into runs that share a shade."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from heedful.reports.readable import Piece, readable_pieces
from heedful.risk.results import Heat

_SHADES = 3
_KEY_WORD_SHARE = 0.5  # of the weight of the sentence's weightiest word
_BLANK_LINES = re.compile(r"\n\s*\n")


class Run(NamedTuple):
    text: str
    shade: int  # 0 for a sentence that weighs nothing
    key_word: bool


class Passage(NamedTuple):
    quoted: bool
    runs: list[Run]

    def stretches(self) -> Iterator[tuple[int, Iterator[Run]]]:
        """Neighbouring runs of one shade, with that shade."""
        return groupby(self.runs, lambda run: run.shade)


def heat_map(original: str, heat: Sequence[Heat]) -> list[Passage]:
    """The writer's own passages and the quoted ones, in order. Where sentences overlap, the weightier shows."""
    marks = _Marks(len(original), heat)
    runs = (run for piece in readable_pieces(original) if piece.text for run in marks.cut(piece))
    passages = (
        Passage(quoted, _trimmed(_joined([run for _, run in group])))
        for quoted, group in groupby(runs, lambda item: item[0])
    )
    return [passage for passage in passages if passage.runs]


class _Marks:
    """The shade, key words and quotes of one text, a byte for each character."""

    def __init__(self, length: int, heat: Sequence[Heat]) -> None:
        self.is_cold = not heat
        self.shades, self.key_words, self.quotes = bytearray(length), bytearray(length), bytearray(length)
        for sentence in sorted(heat, key=lambda sentence: sentence.weight):
            _paint(self.shades, sentence.start, sentence.end, min(int(sentence.weight * _SHADES) + 1, _SHADES))
            _paint(self.quotes, sentence.start, sentence.end, sentence.quoted)
            heaviest = max((weight for *_, weight in sentence.words), default=0)
            for start, end, weight in sentence.words:
                if weight > heaviest * _KEY_WORD_SHARE:
                    _paint(self.key_words, start, end, True)

    def cut(self, piece: Piece) -> Iterator[tuple[bool, Run]]:
        """The piece's runs, each with whether it is quoted."""
        start, end, text, quoted = piece
        if self.is_cold or start == end:
            yield quoted, Run(text, 0, False)
            return
        marks = zip(self.shades[start:end], self.key_words[start:end], self.quotes[start:end], strict=True)
        if len(text) != end - start:  # it stands for markup, so its characters have no offsets of their own
            shade, key_word, in_quote = min(marks) if text.isspace() else max(marks)
            yield quoted or bool(in_quote), Run(text, shade, bool(key_word))
            return
        position = 0
        for (shade, key_word, in_quote), group in groupby(marks):
            length = len(list(group))
            yield quoted or bool(in_quote), Run(text[position : position + length], shade, bool(key_word))
            position += length


def _paint(marks: bytearray, start: int, end: int, value: int) -> None:
    marks[start:end] = bytes([value]) * len(marks[start:end])


def _joined(runs: list[Run]) -> list[Run]:
    return [
        Run(_BLANK_LINES.sub("\n\n", "".join(run.text for run in group)), *marks)
        for marks, group in groupby(runs, lambda run: run[1:])
    ]


def _trimmed(runs: list[Run]) -> list[Run]:
    written = [index for index, run in enumerate(runs) if not run.text.isspace()]
    if not written:
        return []
    runs = runs[written[0] : written[-1] + 1]
    runs[0] = runs[0]._replace(text=runs[0].text.lstrip())
    runs[-1] = runs[-1]._replace(text=runs[-1].text.rstrip())
    return runs
