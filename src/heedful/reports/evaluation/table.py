"""An evaluation's scores for a terminal."""

import io
from collections.abc import Iterator

from rich.console import Console
from rich.table import Table
from rich.text import Text

from heedful.reports.evaluation.content import Content, ScoreTable
from heedful.reports.formats.controls import inert

_WIDTH = 80


def evaluation_table(content: Content) -> str:
    output = io.StringIO()
    console = Console(file=output, width=_WIDTH, color_system=None, force_jupyter=False, legacy_windows=False)
    tables = (part for table in content.tables for part in (_text(f"{table.title}:"), *_side_by_side(table)))
    for part in (_text(content.summary), *tables, _text(content.definitions)):
        console.print(part)
        console.print()
    return "".join(line.rstrip() + "\n" for line in output.getvalue().rstrip().splitlines())


def _side_by_side(scores: ScoreTable) -> Iterator[Table]:
    """As many columns at a time as fit."""
    headings, rows, width = list(scores.columns), scores.rows(), 28 if scores.signed else 18
    at_once = max((_WIDTH - max(map(len, rows), default=0)) // (width + 2), 1)
    for start in range(0, len(headings), at_once):
        table = Table(box=None, pad_edge=False)
        table.add_column(no_wrap=True)
        for heading in headings[start : start + at_once]:
            table.add_column(_text(heading), overflow="fold", max_width=width)
        for name, cells in rows.items():
            shown = cells[start : start + at_once]
            table.add_row(_text(name), *(f"{scores.number(cell.value)}  {scores.interval(cell)}" for cell in shown))
        yield table


def _text(text: str) -> Text:
    return Text(inert(text).replace("\n", " "))
