"""Labelled examples and real text, cut as scoring cuts it. The exit needs no labels."""

from collections.abc import Iterator
from pathlib import Path

from heedful.records import Post
from heedful.risk.settings import Shape
from heedful.risk.windows import windows
from heedful.text.lines import lines_of, own_words, written_in
from training.corpora import TRAINING, VALIDATION, read_rows
from training.risk.sources import examples_for

Passage = tuple[str, ...]  # normalised sentences

WINDOW = Shape().window
CORPORA = {
    "en": (
        *("risk/cssrs", "risk/sdcnl", "depression/ltedi", "traits/dreaddit", "replies/counselchat"),
        *("emotion/goemotions", "emotion/xed-en"),
    ),
    "zh": (
        "risk/sos",
        "risk/psysuicide",
        "depression/mmpsy",
        "traits/essays-zh",
        "traits/dialogue-zh",
        "emotion/weibo",
    ),
}
_OTHER_RECIPES = ("traits", "symptoms", "unsafe_replies")


def labelled(language: str, data: Path, validation: bool) -> list[Passage]:
    examples = (item.example for item in examples_for(language, data, ()) if item.validation == validation)
    return [tuple(line.sentence.text for line in written_in(example.lines, [language])) for example in examples]


def posts(language: str, data: Path, validation: bool) -> Iterator[tuple[str, Passage]]:
    """Each with its source."""
    files = [data / f"{name}.jsonl" for name in CORPORA[language]]
    for recipe in () if validation else _OTHER_RECIPES:
        files += sorted(Path(__file__).parents[2].glob(f"{recipe}/written/{language}-*.jsonl"))
    for file in files:
        for row in read_rows(file):
            if row.get("fold") in (VALIDATION if validation else (*TRAINING, None)):
                lines = own_words(lines_of(Post("", row["text"], title=row.get("title") or "")))
                if found := tuple(line.sentence.text for line in written_in(lines, [language])):
                    yield file.stem, found


def parts(passage: Passage) -> list[Passage]:
    """What the exit is asked about: windows, and single sentences."""
    return [passage[window] for window in windows(len(passage), WINDOW)] + [(text,) for text in passage]
