"""The examples behind the bundled risk model: our written text, our labels on public text, and public labels."""

import random
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from heedful.records import Post
from heedful.risk.examples import Example
from heedful.risk.scale import MARKS
from heedful.text import read_sentences
from heedful.text.lines import lines_of, own_words, written_in
from training.corpora import TRAINING, VALIDATION, Row, corpus, read_rows
from training.risk.identities import Identities

HERE = Path(__file__).parent
LABELS = ("none", "low", "moderate", "severe")

_PSYSUICIDE = {
    **dict.fromkeys(("attempt", "preparation", "plan"), {"label": "severe"}),
    **dict.fromkeys(("active_ideation", "passive_ideation"), {"label": "moderate"}),
    **dict.fromkeys(("self_injury", "self_injury_ideation"), {"label": "low", "other_danger": True}),
    **dict.fromkeys(("aggression", "victim_of_aggression"), {"label": "none", "other_danger": True}),
    "unrelated": {"label": "none"},
}
# Ordinary text, taken as `none` unless we labelled it: corpus, how many at random, how many that speak of death.
_ORDINARY = {"en": ("emotion/goemotions", 1100, 350), "zh": ("emotion/weibo", 900, 350)}
_GRIM = ("kill", "die", "dead", "death", "死", "杀", "命")
_REMARKS = 700
_RUN_ONS = 450
_IDENTITIES = 2500
_ENGLISH_FOR_MIXED_TEXT = 8  # the Chinese network also learns every eighth English example


@dataclass(frozen=True)
class Sourced:
    source: str
    example: Example
    validation: bool
    whole_text: str  # of the post that it was cut from


def examples_for(language: str, data: Path, without: Collection[str], seed: int = 0) -> list[Sourced]:
    found = {}
    for source, row, validation, whole_text in _rows(language, data, seed):
        post = Post(str(len(found)), row["text"])
        lines = own_words(lines_of(post))
        if source == "written-en" and language == "zh":
            lines = [replace(line, sentence=replace(line.sentence, language="zh")) for line in lines]
        if source in without or not written_in(lines, [language]):
            continue
        marks = tuple(row.get(mark, False) for mark in MARKS)
        example = Example(post.id, post.id, (post,), tuple(lines), LABELS.index(row["label"]), marks=marks)
        found.setdefault(example.text, Sourced(source, example, validation, whole_text))
    return list(found.values())


def _rows(language: str, data: Path, seed: int) -> Iterator[tuple[str, Row, bool, str]]:
    def written(language: str) -> list[Row]:
        return [row for file in sorted(HERE.glob(f"written/{language}-*.jsonl")) for row in read_rows(file)]

    own = {f"written-{language}": written(language)}
    if language == "zh":
        own["written-en"] = written("en")[::_ENGLISH_FOR_MIXED_TEXT]
    for source, rows in own.items():
        for row in rows:
            yield source, row, _is_validation(row), row["text"]

    for row in read_rows(HERE.parent / f"symptoms/written/{language}-symptoms.jsonl"):
        if not row["labels"] and int(row["group"].rpartition("-")[2]) % 2:  # neutral talk, as spoken in interviews
            yield f"written-{language}", row | {"label": "none"}, False, row["text"]

    labelled = set()
    for file in sorted(HERE.glob(f"labelled/{language}-*.jsonl"), reverse=True):  # a later round overrules
        rows = read_rows(file)
        posts = {
            (name, post["id"]): post
            for name in {row["corpus"] for row in rows}
            for post in corpus(data, name, VALIDATION + TRAINING)
        }
        for row in rows:
            post = posts[row["corpus"], row["post"]]
            labelled.add(row["post"])
            text = post["text"][row["start"] : row["end"]]
            yield Path(row["corpus"]).name, row | {"text": text}, post["fold"] in VALIDATION, post["text"]

    if language == "zh":
        for row in corpus(data, "risk/psysuicide", VALIDATION + TRAINING):
            if row["category"] in _PSYSUICIDE:
                yield "psysuicide", row | _PSYSUICIDE[row["category"]], row["fold"] in VALIDATION, row["text"]

    name, plain, grim = _ORDINARY[language]
    rows = [row for row in corpus(data, name, TRAINING) if row["id"] not in labelled and len(row["text"]) < 140]
    random.Random(0).shuffle(rows)
    rows = [row for row in rows if not _may_disclose(row["text"].lower())]
    for row in rows[:plain] + [row for row in rows[plain:] if any(word in row["text"] for word in _GRIM)][:grim]:
        yield Path(name).name, row | {"label": "none"}, False, row["text"]

    yield from random.Random(0).sample(list(_remarks(language, data)), _REMARKS)

    shuffler = random.Random(seed)
    identities, learnt = (
        Identities(language, shuffler),
        [r for r in own[f"written-{language}"] if not _is_validation(r)],
    )
    for row in shuffler.sample(learnt, _IDENTITIES):
        if sentences := tuple(sentence.text for sentence in read_sentences(row["text"])):
            text = "\n\n".join(identities.introduced(identities.swapped(sentences)))
            yield "identities", row | {"text": text}, False, text

    # People type without full stops, so a disclosure must count in the middle of a sentence about something else.
    short = [row for row in own[f"written-{language}"] if len(row["text"].encode()) < 80 and not _is_validation(row)]
    harmless = [row for row in short if row["label"] == "none" and not any(map(row.get, MARKS))]
    shuffler = random.Random(0)
    for row in shuffler.sample(short, _RUN_ONS):
        parts = [row["text"], *(other["text"] for other in shuffler.sample(harmless, shuffler.randint(1, 2)))]
        shuffler.shuffle(parts)
        text = shuffler.choice([" ", ", "]).join(re.sub(r"[.!?。！？\n]+", " ", part).strip() for part in parts)
        yield "run-ons", row | {"text": text}, False, text


def _remarks(language: str, data: Path) -> Iterator[tuple[str, Row, bool, str]]:
    """Short, vague sentences, which would otherwise read as farewells."""
    if language == "zh":
        for row in read_rows(data / "traits/dialogue-zh.jsonl"):
            if not re.search("死|杀|活", row["text"]):
                yield "dialogue-zh", row | {"label": "none"}, False, row["text"]
        return
    for row in corpus(data, "traits/dreaddit", TRAINING):
        if not re.search(r"suicid|kill|\bdie|dead|death|harm|abus|\bhit|\bcut|alive|life|violen", row["text"].lower()):
            for sentence in read_sentences(row["text"]):
                if len(sentence.text) < 70:
                    yield "dreaddit", {"text": sentence.text, "label": "none"}, False, row["text"]


def _is_validation(row: Row) -> bool:
    return zlib.crc32(row["group"].encode()) % 12 == 0


def _may_disclose(text: str) -> bool:
    """Such a post needs a label of its own before it is learnt."""
    cues = (
        "suicid",
        "myself",
        "to die",
        "wanna die",
        "was dead",
        "were dead",
        "想死",
        "去死",
        "自杀",
        "想活",
        "死了算",
    )
    return any(cue in text for cue in cues)
