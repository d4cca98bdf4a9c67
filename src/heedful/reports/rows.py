"""Any job's results as plain rows, for a data frame."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from heedful.depression.results import ScreenResult
from heedful.errors import InputError
from heedful.portrait.results import Portrait
from heedful.reports.portrait.rows import portrait_json_lines
from heedful.reports.screen.rows import screen_json_lines
from heedful.reports.suggestions.rows import suggestions_json_lines
from heedful.reports.traits.rows import traits_json_lines
from heedful.reports.triage.rows import triage_json_lines
from heedful.risk.results import TriageResult
from heedful.traits.results import TraitResult
from heedful.workflows.suggest import SuggestResult

_JSON_LINES: dict[type, Callable[[Any], Iterator[str]]] = {
    TriageResult: triage_json_lines,
    ScreenResult: screen_json_lines,
    TraitResult: traits_json_lines,
    Portrait: portrait_json_lines,
    SuggestResult: suggestions_json_lines,
}


def rows(results: Iterable[object]) -> list[dict[str, Any]]:
    """Each result as its JSON Lines row, in the order given. `pandas.json_normalize` makes a flat frame of them."""
    return list(map(_row, results if isinstance(results, Iterable) else [results]))


def _row(result: object) -> dict[str, Any]:
    if type(result) not in _JSON_LINES:
        raise InputError(
            f"A {type(result).__name__} has no row. "
            "Pass what `triage`, `screen`, `traits`, `portrait` or `suggest` returned."
        )
    (line,) = _JSON_LINES[type(result)]([result])
    return dict(json.loads(line))
