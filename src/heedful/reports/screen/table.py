"""Screens in a terminal: a line for each interview, and under it the reasons at full width."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from heedful.depression.results import ScreenResult
from heedful.reports.formats.terminal import Terminal, pad
from heedful.reports.language import Language
from heedful.reports.screen.risk import band_of, risk_first
from heedful.reports.screen.statements import statements
from heedful.reports.screen.wording import Wording, outcome
from heedful.reports.triage.table import BAND_STYLES

_OUTCOME_STYLES = {"positive": "bold", "negative": "none", "no_verdict": "bold cyan"}
_QUOTATIONS = 2


def screen_table(results: Sequence[ScreenResult], language: Language, terminal: Terminal) -> Iterator[str]:
    return _Table(risk_first(results), Wording(language), terminal).lines()


class _Table:
    def __init__(self, results: Sequence[ScreenResult], wording: Wording, terminal: Terminal) -> None:
        self.results, self.wording, self.terminal = results, wording, terminal
        self.level_width = 2 + max(map(cell_len, [wording.words["risk"], *map(wording.level, results)]))
        self.verdict_width = 2 + max(map(cell_len, [wording.words["screen"], *map(wording.verdict, results)]))

    def lines(self) -> Iterator[str]:
        words, rule = self.wording.words, self.terminal.rule()
        heading = pad(words["risk"], self.level_width) + pad(words["screen"], self.verdict_width) + words["interview"]
        yield self.terminal.styled(heading, "bold")
        yield rule
        for result in self.results:
            yield from self._entry(result)
            yield rule
        yield from self.terminal.indented(self.wording.totals(self.results))
        yield from self.terminal.indented(words["purpose"], most_lines=5)

    def _entry(self, result: ScreenResult) -> Iterator[str]:
        wording, styled = self.wording, self.terminal.styled
        level = styled(pad(wording.level(result), self.level_width), BAND_STYLES[band_of(result)])
        verdict = styled(pad(wording.verdict(result), self.verdict_width), _OUTCOME_STYLES[outcome(result)])
        yield from self.terminal.beside(level + verdict, result.interview)

        for warning in wording.warnings(result):
            yield from (styled(line, "bold") for line in self.terminal.indented(f"! {warning}", 2))
        for said in statements(result.risk_evidence[:_QUOTATIONS], result):
            yield from self.terminal.indented(wording.quotation(said, in_context=True), 4, most_lines=6)
        for line in (" ".join(wording.findings(result)), wording.participant(result), *wording.symptoms(result)):
            yield from self.terminal.indented(line, 2, most_lines=12)
        for said in statements(result.evidence[:_QUOTATIONS], result):
            yield from self.terminal.indented(wording.quotation(said), 4)
