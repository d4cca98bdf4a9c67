"""Suggestions as one HTML page. Help posts are shown as triage shows them."""

from collections.abc import Sequence

from heedful.replies.results import Suggestion
from heedful.reports.formats.html import render
from heedful.reports.heat_map import Passage, heat_map
from heedful.reports.language import Language, language_of_most
from heedful.reports.suggestions.wording import Wording, most_urgent_first
from heedful.reports.triage.page import WEB_ADDRESS, passages_of
from heedful.reports.unread_files import ALL_READ, UnreadFiles
from heedful.risk.results import Heat
from heedful.workflows.suggest import SuggestResult

_OPEN_SUGGESTIONS = 3


def suggestions_page(results: Sequence[SuggestResult], language: Language, unread_files: UnreadFiles = ALL_READ) -> str:
    wording = Wording(results, language)
    return render(
        "suggestions.html",
        language=language,
        unread_files=unread_files,
        own=wording,
        wording=wording.risk,  # these two are for the triage page's macros
        words=wording.risk.words,
        results=most_urgent_first(results),
        open_count=_OPEN_SUGGESTIONS,
        marked=_marked,
        passages=passages_of,
        is_web_address=WEB_ADDRESS.fullmatch,
        language_of_most=language_of_most,
    )


def _marked(found: Suggestion) -> list[Passage]:
    """The reply, with its nearest sentence shaded and the shared words in that sentence bold."""
    words = tuple((word.start, word.end, 1.0) for word in found.shared_words if word.field == "text")
    heat = [
        Heat("text", item.start, item.end, 0.01, tuple(word for word in words if item.start <= word[0] < item.end))
        for item in found.evidence
        if item.field == "text"
    ]
    return heat_map(found.text, heat)
