"""Traits in a terminal: each post or author, and under it the traits with their best sentence."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from heedful.reports.formats.terminal import SHORT_LIST, Terminal, pad
from heedful.reports.language import Language
from heedful.reports.traits.wording import Unit, Wording, has_details
from heedful.traits.results import Trait, TraitResult


def traits_table(unit: Unit, results: Sequence[TraitResult], language: Language, terminal: Terminal) -> Iterator[str]:
    return _Table(Wording(unit, results, language), terminal).lines(results)


class _Table:
    def __init__(self, wording: Wording, terminal: Terminal) -> None:
        self.wording, self.terminal = wording, terminal
        self.names = {name: terminal.fit(label, 20, 1)[0] for name, label in wording.traits.items()}
        self.name_width = max(map(cell_len, self.names.values()), default=0)
        self.verdict_width = max(cell_len(wording.verdicts[kind]) for kind in ("present", "absent", "unknown"))

    def lines(self, results: Sequence[TraitResult]) -> Iterator[str]:
        wording, words = self.wording, self.wording.words
        if not results:
            yield words["empty"]
            return
        shown = [r for r in results if len(results) <= SHORT_LIST or any(t.present for t in r.traits.values())]
        for result in shown:
            yield from self._entry(result)
        yield self.terminal.rule()
        closing = [wording.say("rest", count=len(results) - len(shown))] * (len(shown) < len(results))
        closing += [*map(wording.tally, wording.traits), wording.meaning, words["not_character"]]
        for paragraph in closing:
            yield from self.terminal.indented(paragraph, most_lines=10)

    def _entry(self, result: TraitResult) -> Iterator[str]:
        wording = self.wording
        yield from (self.terminal.styled(line, "bold") for line in self.terminal.indented(wording.name(result)))
        by_author = wording.unit == "author"
        for note in [wording.size(result)] * by_author + [f"[{note}]" for note in wording.notes(result)]:
            yield from self.terminal.indented(note, 2)
        if not has_details(result):
            yield from self.terminal.indented(wording.words["separator"].join(wording.summary(result)), 2)
            return
        for name, trait in result.traits.items():
            if by_author or trait.present is not False:
                yield from self._trait(name, trait)

    def _trait(self, name: str, trait: Trait) -> Iterator[str]:
        wording = self.wording
        start = f"  {pad(self.names[name], self.name_width)}  {pad(wording.verdict(trait), self.verdict_width)}  "
        if trait.rate:
            rest = f"{wording.rate(trait)}{wording.words['comma']}{wording.trend(trait)}"
        else:
            rest = wording.probability(trait.probability) if trait.present else ""
        yield from self.terminal.beside(start, rest)
        if trait.present and trait.evidence:
            yield from self.terminal.indented(wording.say("quotation", text=trait.evidence[0].text), 4)
