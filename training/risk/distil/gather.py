"""Labelled examples, and real text without labels, cut as scoring cuts it."""

from collections.abc import Iterator
from pathlib import Path

from heedful.records import Post
from heedful.risk.windows import windows
from heedful.text.lines import lines_of, own_words, written_in
from training.corpora import TRAINING, VALIDATION, Row, read_rows
from training.risk.distil.passages import WINDOW, Passage
from training.risk.sources import examples_for

CORPORA = {
    "en": (
        *("risk/cssrs", "risk/sdcnl", "depression/ltedi", "depression/depwor", "traits/dreaddit"),
        *("replies/counselchat", "emotion/goemotions", "emotion/xed-en"),
    ),
    "zh": (
        *("risk/sos", "risk/psysuicide", "depression/mmpsy", "traits/essays-zh", "traits/dialogue-zh"),
        *("emotion/weibo", "emotion/xed-zh"),
    ),
}
_OTHER_RECIPES = ("traits", "symptoms", "questions", "unsafe_replies", "replies")


def gathered(language: str, data: Path) -> list[Passage]:
    found: dict[tuple[str, ...], Passage] = {}
    for item in examples_for(language, data, ()):
        example = item.example
        sentences = tuple(line.sentence.text for line in written_in(example.lines, [language]))
        found.setdefault(sentences, Passage(sentences, item.source, example.level, example.marks, item.validation))
    for source, row in _rows(language, data):
        post, validation = Post("", row["text"], title=row.get("title") or ""), row.get("fold") in VALIDATION
        texts = tuple(line.sentence.text for line in written_in(own_words(lines_of(post)), [language]))
        runs = [texts[window] for window in windows(len(texts), WINDOW)] if texts else []
        for run in runs if validation else runs + [(text,) for text in texts]:
            found.setdefault(run, Passage(run, source, validation=validation))
    return list(found.values())


def _rows(language: str, data: Path) -> Iterator[tuple[str, Row]]:
    for name in CORPORA[language]:
        for row in read_rows(data / f"{name}.jsonl"):
            if row.get("fold") in (*TRAINING, *VALIDATION, None):
                yield Path(name).name, row
    for recipe in _OTHER_RECIPES:
        for file in sorted(Path(__file__).parents[2].glob(f"{recipe}/written/{language}-*.jsonl")):
            yield from (("written-for-other-jobs", row) for row in read_rows(file) if "text" in row)
