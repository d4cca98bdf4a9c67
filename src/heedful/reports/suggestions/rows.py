"""Suggestions for programs and spreadsheets: one row for each help post."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from heedful.replies.results import Suggestion
from heedful.reports.formats.jsonl import evidence_item, json_lines
from heedful.reports.formats.spreadsheet import spreadsheet_lines
from heedful.reports.language import Language
from heedful.reports.suggestions.wording import Wording, shared_words
from heedful.workflows.suggest import SuggestResult

_COLUMNS = ("id", "level", "urgent", "summary", "author", "supporters")
_OF_EACH = ("reply", "author", "score", "text", "why")


def suggestions_json_lines(results: Sequence[SuggestResult]) -> Iterator[str]:
    return json_lines(map(_row, results))


def suggestions_csv(results: Sequence[SuggestResult], language: Language) -> Iterator[str]:
    wording = Wording(results, language)
    most = max((len(result.suggestions) for result in results), default=0)
    columns = [*_COLUMNS, *(f"{name}_{place}" for place in range(1, most + 1) for name in _OF_EACH)]
    return spreadsheet_lines(columns, (_flat_row(result, wording) for result in results))


def _row(result: SuggestResult) -> dict[str, object]:
    risk = result.risk
    return {
        "id": result.id,
        "level": risk.level,
        "urgent": risk.urgent,
        "urgency": risk.urgency,
        "author": risk.author,
        "writer_urgent": result.writer_urgent,
        "concern_for_other": risk.concern_for_other,
        "other_danger": risk.other_danger,
        "unread": risk.unread,
        "evidence": list(map(evidence_item, risk.evidence)),
        "searched": result.searched,
        "suggestions": list(map(_item, result.suggestions)),
        "supporters": list(map(asdict, result.supporters)),
    }


def _item(suggestion: Suggestion) -> dict[str, object]:
    return asdict(suggestion) | {"shared_words": shared_words(suggestion)}


def _flat_row(result: SuggestResult, wording: Wording) -> dict[str, object]:
    summary = [wording.risk.level(result.risk.level), *wording.notes(result)]
    row = _row(result) | {
        "summary": wording.words["separator"].join(summary + [wording.nothing(result)] * (not result.suggestions)),
        "supporters": "\n".join(supporter.author for supporter in result.supporters),
    }
    for place, found in enumerate(result.suggestions, 1):
        why = [*(item.text for item in found.evidence), wording.shared(found), wording.earlier(found)]
        cells = found.reply, found.author, found.score, found.text, "\n".join(filter(None, why))
        row |= {f"{name}_{place}": cell for name, cell in zip(_OF_EACH, cells, strict=True)}
    return row
