"""Screens in a terminal: a line for each interview, and under it the reasons at full width."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from heedful.depression.results import ScreenResult
from heedful.reports.formats.terminal import Fitter, Terminal, pad
from heedful.reports.language import Language
from heedful.reports.screen.risk import band_of, risk_first
from heedful.reports.screen.statements import statements
from heedful.reports.screen.wording import Wording, outcome
from heedful.reports.triage.table import BAND_STYLES

_OUTCOME_STYLES = {"positive": "bold", "negative": "none", "no_verdict": "bold cyan"}
_QUOTATIONS = 2


def screen_table(results: Sequence[ScreenResult], language: Language, terminal: Terminal) -> str:
    return "".join(line + "\n" for line in _Table(risk_first(results), Wording(language), terminal).lines())


class _Table(Fitter):
    def __init__(self, results: Sequence[ScreenResult], wording: Wording, terminal: Terminal) -> None:
        super().__init__(terminal)
        self.results, self.wording = results, wording
        self.level_width = 2 + max(map(cell_len, [wording.words["risk"], *map(wording.level, results)]))
        self.verdict_width = 2 + max(map(cell_len, [wording.words["screen"], *map(wording.verdict, results)]))

    def lines(self) -> Iterator[str]:
        words, rule = self.wording.words, "-" * self.terminal.width
        heading = pad(words["risk"], self.level_width) + pad(words["screen"], self.verdict_width) + words["interview"]
        yield self.terminal.styled(heading, "bold")
        yield rule
        for result in self.results:
            yield from self._entry(result)
            yield rule
        yield from self.indented(self.wording.totals(self.results))
        yield from self.indented(words["purpose"], most_lines=5)
        if self.lost_characters:
            yield from self.indented(words["unprintable"])

    def _entry(self, result: ScreenResult) -> Iterator[str]:
        wording, styled, name_at = self.wording, self.terminal.styled, self.level_width + self.verdict_width
        level = styled(pad(wording.level(result), self.level_width), BAND_STYLES[band_of(result)])
        verdict = styled(pad(wording.verdict(result), self.verdict_width), _OUTCOME_STYLES[outcome(result)])
        name, *more = self.fit(result.interview, max(self.terminal.width - name_at, 10))
        yield level + verdict + name
        yield from (" " * name_at + line for line in more)

        for warning in wording.warnings(result):
            yield from (styled(line, "bold") for line in self.indented(f"! {warning}", 2))
        for said in statements(result.risk_evidence[:_QUOTATIONS], result):
            yield from self.indented(wording.quotation(said, in_context=True), 4, most_lines=6)
        for line in (" ".join(wording.findings(result)), wording.participant(result), *wording.symptoms(result)):
            yield from self.indented(line, 2, most_lines=12)
        for said in statements(result.evidence[:_QUOTATIONS], result):
            yield from self.indented(wording.quotation(said), 4)
