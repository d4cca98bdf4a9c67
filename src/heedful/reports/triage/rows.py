"""The queue for programs and spreadsheets: one row for each result."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from heedful.reports.formats.jsonl import evidence_item, json_lines
from heedful.reports.formats.parquet import EVIDENCE, ByLabel, Schema
from heedful.reports.formats.spreadsheet import spreadsheet_lines
from heedful.reports.language import Language
from heedful.reports.triage.wording import Wording, is_quoted
from heedful.risk.results import TriageResult

SCHEMA: Schema = {
    **{"author": str, "id": str, "level": str, "urgent": bool, "urgency": float, "probabilities": ByLabel(float)},
    **{"concern_for_other": bool, "other_danger": bool, "needs_review": bool, "peak_level": str, "peak_time": datetime},
    **{"unread": [str], "withdrawn": bool, "relayed": bool, "post_count": int, "evidence": [EVIDENCE]},
}

_LEADING_COLUMNS = ("author", "id", "level", "summary", "needs_review", "urgent", "urgency", "evidence")
_DETAIL_COLUMNS = (
    "evidence_posts",
    "concern_for_other",
    "other_danger",
    "peak_level",
    "peak_time",
    "unread",
    "withdrawn",
    "relayed",
    "post_count",
)


def triage_json_lines(results: Sequence[TriageResult]) -> Iterator[str]:
    return json_lines(map(_row, results))


def triage_csv(results: Sequence[TriageResult], language: Language) -> Iterator[str]:
    wording = Wording(results, language)
    columns = [*_LEADING_COLUMNS, *_DETAIL_COLUMNS, *(f"p_{level}" for level in wording.levels)]
    return spreadsheet_lines(columns, (_flat_row(result, wording) for result in results))


def _row(result: TriageResult) -> dict[str, object]:
    return {
        "author": result.author,
        "id": result.id,
        "level": result.level,
        "urgent": result.urgent,
        "urgency": result.urgency,
        "probabilities": result.probabilities,
        "concern_for_other": result.concern_for_other,
        "other_danger": result.other_danger,
        "needs_review": result.needs_review,
        "peak_level": result.peak_level,
        "peak_time": result.peak_time and result.peak_time.isoformat(),
        "unread": result.unread,
        "withdrawn": result.withdrawn,
        "relayed": result.relayed,
        "post_count": len(result.posts),
        "evidence": list(map(evidence_item, result.evidence)),
    }


def _flat_row(result: TriageResult, wording: Wording) -> dict[str, object]:
    quoted = f"({wording.words['quoted']}) "
    return {
        **_row(result),
        **{f"p_{level}": probability for level, probability in result.probabilities.items()},
        "summary": wording.words["separator"].join([wording.level(result.level), *wording.notes(result)]),
        "unread": " ".join(result.unread),
        "evidence": "\n".join(quoted * is_quoted(item, result) + item.text for item in result.evidence),
        "evidence_posts": "\n".join(item.post for item in result.evidence),
    }
