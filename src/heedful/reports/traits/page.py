"""Traits as one HTML page. It gives details for a bounded number of rows, so that it opens however many there are."""

from collections.abc import Sequence

from heedful.reports.formats.html import render
from heedful.reports.language import Language
from heedful.reports.readable import excerpt
from heedful.reports.timeline import Timeline
from heedful.reports.traits.wording import Unit, Wording, has_details, kind
from heedful.reports.unread_files import ALL_READ, UnreadFiles
from heedful.traits.results import TraitResult
from heedful.traits.verdicts import FEWEST_SENTENCES

_MOST_CARDS = {"author": 200, "post": 500}
_MOST_NAMES = 2_000  # in each folded list


def traits_page(
    unit: Unit, results: Sequence[TraitResult], language: Language, unread_files: UnreadFiles = ALL_READ
) -> str:
    wording = Wording(unit, results, language)
    notable = [row for row, result in enumerate(results) if has_details(result)]
    cards = dict.fromkeys(sorted(notable, key=lambda row: _order(results[row]))[: _MOST_CARDS[wording.unit]])
    others: dict[str, list[TraitResult]] = {"present": [], "unknown": [], "absent": []}
    for row, result in enumerate(results):
        if row not in cards:
            kinds = set(map(kind, result.traits.values()))
            others[next(verdict for verdict in others if verdict in kinds)].append(result)
    return render(
        "traits.html",
        language=language,
        unread_files=unread_files,
        wording=wording,
        words=wording.words,
        results=results,
        cards=[(results[row], _timeline(results[row])) for row in cards],
        others=others,
        most_names=_MOST_NAMES,
        kind=kind,
        shown=lambda result, name: [post.tag(name).shown for post in result.posts],
        excerpt=excerpt,
    )


def _order(result: TraitResult) -> tuple[float, int]:
    return -max((trait.probability or 0) * bool(trait.present) for trait in result.traits.values()), -result.sentences


def _timeline(result: TraitResult) -> Timeline:
    return Timeline([own.post for own in result.posts], [own.sentences for own in result.posts], FEWEST_SENTENCES)
