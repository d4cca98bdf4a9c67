"""The text that the steps hand to each other, in files of the work folder."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

KINDS = {"en": ("gathered", "varied", "continued"), "zh": ("gathered", "varied")}
LEVELS, OUTPUTS, WINDOW = 4, 6, 6  # the outputs are the levels, then the marks


class Passage(msgspec.Struct, frozen=True, array_like=True):
    sentences: tuple[str, ...]  # normalised
    source: str
    level: int | None = None  # None without a label
    marks: tuple[bool, ...] = ()
    validation: bool = False
    like: int | None = None  # the gathered passage that says the same, and so lends its verdict

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def save(passages: Sequence[Passage], work: Path, language: str, kind: str) -> None:
    (work / f"{language}.{kind}").write_bytes(msgspec.msgpack.encode(passages))


def load(work: Path, language: str, *kinds: str) -> list[Passage]:
    """By default every kind, in the order that the teachers' verdicts have."""
    files = (work / f"{language}.{kind}" for kind in kinds or KINDS[language])
    return [passage for file in files for passage in msgspec.msgpack.decode(file.read_bytes(), type=list[Passage])]
