"""Screens as one HTML page: for each interview its risk, screen and symptoms, then the transcript with its heat map."""

from collections import defaultdict
from collections.abc import Sequence

from heedful.depression.results import SYMPTOMS, ScreenResult
from heedful.depression.settings import CUT_OFF, HIGHEST_SCORE
from heedful.records import Turn
from heedful.reports.formats.html import render
from heedful.reports.heat_map import Passage, heat_map
from heedful.reports.language import Language, language_of_most
from heedful.reports.screen.risk import band_of, leads, risk_first
from heedful.reports.screen.statements import clock, statements
from heedful.reports.screen.wording import Wording, outcome
from heedful.reports.unread_files import ALL_READ, UnreadFiles
from heedful.risk.results import Heat


def screen_page(results: Sequence[ScreenResult], language: Language, unread_files: UnreadFiles = ALL_READ) -> str:
    wording = Wording(language)
    return render(
        "screen.html",
        language=language,
        unread_files=unread_files,
        wording=wording,
        words=wording.words,
        results=risk_first(results),
        SYMPTOMS=SYMPTOMS,
        CUT_OFF=CUT_OFF,
        HIGHEST_SCORE=HIGHEST_SCORE,
        band_of=band_of,
        leads=leads,
        outcome=outcome,
        statements=statements,
        clock=clock,
        transcript=_transcript,
        language_of_most=language_of_most,
    )


def _transcript(result: ScreenResult) -> list[tuple[Turn, list[Passage]]]:
    """A statement behind the risk level is drawn as one long key word."""
    heat: dict[str, list[Heat]] = defaultdict(list)
    for item in result.heat:
        heat[item.post].append(Heat("text", item.start, item.end, item.weight, ()))
    for item in result.risk_evidence:
        heat[item.post].append(Heat("text", item.start, item.end, 1, ((item.start, item.end, 1),)))
    return [(turn, heat_map(turn.text, heat[turn.id])) for turn in result.turns]
