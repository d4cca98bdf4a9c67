"""Traits for programs and spreadsheets: one row for each result. No verdict is null, or an empty cell."""

from collections.abc import Iterator, Sequence

from heedful.reports.formats.jsonl import evidence_item, json_lines
from heedful.reports.formats.parquet import EVIDENCE, ByLabel, Schema
from heedful.reports.formats.spreadsheet import spreadsheet_lines
from heedful.reports.language import Language
from heedful.reports.traits.wording import Unit, Wording
from heedful.traits.results import Trait, TraitResult

SCHEMA: Schema = {
    **{"author": str, "id": str, "post_count": int, "sentences": int, "unread": [str]},
    "traits": ByLabel({"probability": float, "present": bool, "rate": float, "interval": [float], "trend": str}),
    "evidence": [{**EVIDENCE, "trait": str}],
}

_LEADING_COLUMNS = ("author", "id", "summary", "post_count", "sentences", "unread")
_OF_A_TRAIT = {
    "post": ("present", "probability", "evidence"),
    "author": ("present", "probability", "rate", "low", "high", "trend", "evidence"),
}


def traits_json_lines(results: Sequence[TraitResult]) -> Iterator[str]:
    return json_lines(map(_row, results))


def traits_csv(unit: Unit, results: Sequence[TraitResult], language: Language) -> Iterator[str]:
    wording = Wording(unit, results, language)
    columns = [f"{name}_{part}" for name in wording.traits for part in _OF_A_TRAIT[wording.unit]]
    return spreadsheet_lines([*_LEADING_COLUMNS, *columns, "note"], (_flat_row(result, wording) for result in results))


def _row(result: TraitResult) -> dict[str, object]:
    found = [(name, item) for name, trait in result.traits.items() for item in trait.evidence]
    found.sort(key=lambda pair: -pair[1].weight)
    return _about(result) | {
        "traits": {name: _trait(trait) for name, trait in result.traits.items()},
        "evidence": [evidence_item(item) | {"trait": name} for name, item in found],
    }


def _flat_row(result: TraitResult, wording: Wording) -> dict[str, object]:
    row = _about(result) | {
        "summary": wording.words["separator"].join(wording.summary(result) + wording.notes(result)),
        "unread": " ".join(result.unread),
        "note": wording.words["not_character"],  # in every row, so that it survives sorting and filtering
    }
    for name, trait in result.traits.items():
        cells = _trait(trait) | {"evidence": "\n".join(item.text for item in trait.evidence)}
        cells |= {"low": trait.rate.low, "high": trait.rate.high} if trait.rate else {}
        row |= {f"{name}_{part}": cell for part, cell in cells.items()}
    return row


def _about(result: TraitResult) -> dict[str, object]:
    sizes = {"post_count": len(result.posts), "sentences": result.sentences}
    return {"author": result.author, "id": result.id, **sizes, "unread": result.unread}


def _trait(trait: Trait) -> dict[str, object]:
    return {
        "probability": trait.probability,
        "present": trait.present,
        "rate": trait.rate and trait.rate.value,
        "interval": trait.rate and [trait.rate.low, trait.rate.high],
        "trend": trait.trend,
    }
