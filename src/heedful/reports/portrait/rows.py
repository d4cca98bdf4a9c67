"""Portraits for programs and for analysis: one row for each. An unknown rate is null, or an empty cell."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from heedful.portrait.results import Kind, Portrait
from heedful.reports.formats.jsonl import json_lines
from heedful.reports.formats.parquet import ByLabel, Schema
from heedful.reports.formats.spreadsheet import spreadsheet_lines
from heedful.reports.language import Language

_PREFIXES: dict[Kind, str] = {"emotion": "emotion", "traits": "trait"}
_COUNTS = ("words", "unread_words", "sentences", "questions", "exclamations", "statements")

SCHEMA: Schema = {
    **{"author": str, "id": str, "post_count": int, "first_time": datetime, "last_time": datetime},
    **dict.fromkeys((*_COUNTS, "emotion_sentences", "trait_sentences"), int),
    **{"unread": [str], "categories": ByLabel(float), "parts_of_speech": ByLabel(float)},
    **dict.fromkeys(("emotions", "traits"), ByLabel({"probability": float, "share": float})),
}


def portrait_json_lines(results: Sequence[Portrait]) -> Iterator[str]:
    return json_lines(map(_row, results))


def portrait_csv(results: Sequence[Portrait], language: Language) -> Iterator[str]:
    """The columns are the same in every language, so that a script can rely on them."""
    return spreadsheet_lines(list(_flat_row(results[0])) if results else ["author", "id"], map(_flat_row, results))


def _row(result: Portrait) -> dict[str, object]:
    levels = {
        f"{prefix}s": {
            name: {"probability": x.probability, "share": x.share} for name, x in result.levels(kind).items()
        }
        for kind, prefix in _PREFIXES.items()
    }
    return _about(result) | {"categories": result.categories, "parts_of_speech": result.parts_of_speech} | levels


def _flat_row(result: Portrait) -> dict[str, object]:
    row = _about(result) | {"unread": " ".join(result.unread)}
    for kind, prefix in _PREFIXES.items():
        for name, level in result.levels(kind).items():
            row |= {f"{prefix}_{name}_probability": level.probability, f"{prefix}_{name}_share": level.share}
    row |= {f"category_{name}": rate for name, rate in result.categories.items()}
    return row | {f"pos_{name}": rate for name, rate in result.parts_of_speech.items()}


def _about(result: Portrait) -> dict[str, object]:
    times = [own.post.time.isoformat() for own in result.posts if own.post.time]
    tagged = {prefix: own for kind, prefix in _PREFIXES.items() if (own := result.tagged(kind))}
    return {
        "author": result.author,
        "id": result.id,
        "post_count": len(result.posts),
        "first_time": times[0] if times else None,
        "last_time": times[-1] if times else None,
        **{name: getattr(result.counts, name) for name in _COUNTS},
        **{f"{prefix}_sentences": sum(post.sentences for post in own) for prefix, own in tagged.items()},
        "unread": result.unread,
    }
