"""Suggestions in a terminal: each help post behind its level, and under it the replies and supporters."""

from collections.abc import Iterator, Sequence

from heedful.replies.results import Suggestion
from heedful.reports.formats.terminal import Terminal
from heedful.reports.language import Language
from heedful.reports.readable import excerpt
from heedful.reports.suggestions.wording import Wording, most_urgent_first, readable
from heedful.reports.triage.table import BAND_STYLES
from heedful.workflows.suggest import SuggestResult

_INDENT = 9


def suggestions_table(results: Sequence[SuggestResult], language: Language, terminal: Terminal) -> Iterator[str]:
    wording = Wording(results, language)
    if not results:
        yield from terminal.indented(wording.words["no_help_posts"])
        return
    for result in most_urgent_first(results):
        yield from _entry(result, wording, terminal)
        yield terminal.rule()
    for paragraph in (wording.totals(results), wording.words["purpose"], wording.words["score_meaning"]):
        yield from terminal.indented(paragraph, most_lines=10)


def _entry(result: SuggestResult, wording: Wording, terminal: Terminal) -> Iterator[str]:
    risk, post = result.risk, result.risk.posts[0].post
    heading = terminal.indented(f"[{wording.risk.level(risk.level)}] {wording.name(risk)}")
    yield from (terminal.styled(line, f"bold {BAND_STYLES[risk.band]}".removesuffix(" none")) for line in heading)
    said = risk.evidence[0].text if risk.needs_review and risk.evidence else f"{post.title} {post.text}"
    quotation = wording.say("quotation", text=readable(said)) if said.strip() else ""
    lines = [wording.warning(result), *(f"[{note}]" for note in wording.notes(result)), quotation]
    for line in filter(None, lines):
        yield from terminal.indented(line, 2)
    yield ""
    for place, suggestion in enumerate(result.suggestions, 1):
        yield from _suggestion(place, suggestion, wording, terminal)
    if not result.suggestions:
        yield from terminal.indented(wording.nothing(result), 2)
    if result.supporters:
        names = (f"{one.author} ({wording.probability(one.score)})" for one in result.supporters)
        yield from terminal.indented(wording.listed(wording.words["supporters"], names), 2)


def _suggestion(place: int, found: Suggestion, wording: Wording, terminal: Terminal) -> Iterator[str]:
    first, *more = terminal.indented(wording.source(found), _INDENT)
    yield f"{place:>3} {wording.probability(found.score):>4} {first.lstrip()}"
    yield from more
    text = readable(found.text)
    nearest = [wording.say("quotation", text=excerpt(item)) for item in found.evidence if excerpt(item) != text]
    yield from terminal.indented(text, _INDENT, 4) if text else ()
    why = [wording.listed(wording.words["nearest"], nearest) if nearest else "", wording.shared(found)]
    for reason in filter(None, [*why, wording.earlier(found)]):
        yield from (terminal.styled(line, "dim") for line in terminal.indented(reason, _INDENT + 2, 2))
