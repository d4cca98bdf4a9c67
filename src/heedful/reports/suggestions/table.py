"""Suggestions in a terminal: each help post behind its level, and under it the replies and supporters."""

from collections.abc import Iterator, Sequence

from heedful.replies.results import Suggestion
from heedful.reports.formats.terminal import Fitter, Terminal
from heedful.reports.language import Language
from heedful.reports.readable import excerpt
from heedful.reports.suggestions.wording import Wording, most_urgent_first, readable
from heedful.reports.triage.table import BAND_STYLES
from heedful.workflows.suggest import SuggestResult

_INDENT = 9


def suggestions_table(results: Sequence[SuggestResult], language: Language, terminal: Terminal) -> str:
    return "".join(line + "\n" for line in _Table(Wording(results, language), terminal).lines(results))


class _Table(Fitter):
    def __init__(self, wording: Wording, terminal: Terminal) -> None:
        super().__init__(terminal)
        self.wording = wording

    def lines(self, results: Sequence[SuggestResult]) -> Iterator[str]:
        words = self.wording.words
        if not results:
            yield from self.indented(words["no_help_posts"])
            return
        for result in most_urgent_first(results):
            yield from self._entry(result)
            yield "-" * self.terminal.width
        for paragraph in (self.wording.totals(results), words["purpose"], words["score_meaning"]):
            yield from self.indented(paragraph, most_lines=10)
        if self.lost_characters:
            yield from self.indented(words["unprintable"])

    def _entry(self, result: SuggestResult) -> Iterator[str]:
        wording, risk, post = self.wording, result.risk, result.risk.posts[0].post
        heading = self.indented(f"[{wording.risk.level(risk.level)}] {wording.name(risk)}")
        yield from (
            self.terminal.styled(line, f"bold {BAND_STYLES[risk.band]}".removesuffix(" none")) for line in heading
        )
        said = risk.evidence[0].text if risk.needs_review and risk.evidence else f"{post.title} {post.text}"
        quotation = wording.say("quotation", text=readable(said)) if said.strip() else ""
        for line in filter(
            None, [wording.warning(result), *(f"[{note}]" for note in wording.notes(result)), quotation]
        ):
            yield from self.indented(line, 2)
        yield ""
        for place, suggestion in enumerate(result.suggestions, 1):
            yield from self._suggestion(place, suggestion)
        if not result.suggestions:
            yield from self.indented(wording.nothing(result), 2)
        if result.supporters:
            names = (f"{one.author} ({wording.probability(one.score)})" for one in result.supporters)
            yield from self.indented(wording.listed(wording.words["supporters"], names), 2)

    def _suggestion(self, place: int, found: Suggestion) -> Iterator[str]:
        wording = self.wording
        first, *more = self.indented(wording.source(found), _INDENT)
        yield f"{place:>3} {wording.probability(found.score):>4} {first.lstrip()}"
        yield from more
        text = readable(found.text)
        nearest = [wording.say("quotation", text=excerpt(item)) for item in found.evidence if excerpt(item) != text]
        yield from self.indented(text, _INDENT, 4) if text else ()
        why = [wording.listed(wording.words["nearest"], nearest) if nearest else "", wording.shared(found)]
        for reason in filter(None, [*why, wording.earlier(found)]):
            yield from (self.terminal.styled(line, "dim") for line in self.indented(reason, _INDENT + 2, 2))
