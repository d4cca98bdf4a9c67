"""Screens for programs and spreadsheets: one row for each interview."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from heedful.depression.results import SYMPTOMS, ScreenResult
from heedful.reports.formats.jsonl import evidence_item, json_lines
from heedful.reports.formats.spreadsheet import spreadsheet_lines
from heedful.reports.language import Language
from heedful.reports.screen.risk import risk_first
from heedful.reports.screen.statements import statements
from heedful.reports.screen.wording import Wording

_COLUMNS = (
    *("interview", "risk_level", "urgent", "screen", "summary", "probability", "positive", "no_verdict"),
    *("score", "score_low", "score_high", *SYMPTOMS, "risk_evidence", "evidence"),
    *("concern_for_other", "other_danger", "speaker", "speaker_reason", "speakers", "words"),
)


def screen_json_lines(results: Sequence[ScreenResult]) -> Iterator[str]:
    return json_lines(map(_row, risk_first(results)))


def screen_csv(results: Sequence[ScreenResult], language: Language) -> Iterator[str]:
    wording = Wording(language)
    return spreadsheet_lines(_COLUMNS, (_flat_row(result, wording) for result in risk_first(results)))


def _row(result: ScreenResult) -> dict[str, object]:
    return {
        "interview": result.interview,
        "risk_level": result.risk_level,
        "urgent": result.urgent,
        "concern_for_other": result.concern_for_other,
        "other_danger": result.other_danger,
        "probability": result.probability,
        "positive": result.positive,
        "no_verdict": result.no_verdict,
        "score": result.score and asdict(result.score),
        "speaker": result.speaker,
        "speaker_reason": result.speaker_reason,
        "speakers": result.speakers,
        "words": result.words,
        "symptoms": {
            name: {
                "status": symptom.status,
                "affirmed": list(map(evidence_item, symptom.affirmed)),
                "denied": list(map(evidence_item, symptom.denied)),
            }
            for name, symptom in result.symptoms.items()
        },
        "risk_evidence": list(map(evidence_item, result.risk_evidence)),
        "evidence": list(map(evidence_item, result.evidence)),
        "heat": list(map(evidence_item, result.heat)),
        "scored_turns": [turn.id for turn in result.turns if turn.id in result.scored_turns],
    }


def _flat_row(result: ScreenResult, wording: Wording) -> dict[str, object]:
    score, at_risk = result.score, statements(result.risk_evidence, result)
    return {
        **_row(result),
        **{name: result.symptoms[name].status if name in result.symptoms else "unknown" for name in SYMPTOMS},
        **({"score": score.value, "score_low": score.low, "score_high": score.high} if score else {}),
        "screen": wording.verdict(result),
        "summary": " ".join([*wording.warnings(result), *wording.findings(result), wording.participant(result)]),
        "speakers": "\n".join(result.speakers),
        "risk_evidence": "\n".join(wording.quotation(said, in_context=True) for said in at_risk),
        "evidence": "\n".join(map(wording.quotation, statements(result.evidence, result))),
    }
