"""From rows of cells, as in CSV or a sheet, to a table: find the header and name the cells."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any

from heedful.errors import InputError
from heedful.readers.limits import MAX_COLUMNS
from heedful.readers.tables.columns import Columns, plain_name
from heedful.readers.tables.table import Row, Table
from heedful.readers.tables.values import text_of

HEADER_SEARCH_ROWS = 50

Line = tuple[int, Sequence[Any]]


def grid_table(lines: Iterable[Line], name: str, unit: str, columns: Columns) -> Table:
    filled = _filled(lines, name, unit)
    head = list(islice(filled, HEADER_SEARCH_ROWS))
    if not head:
        return Table(name, unit, [], header=[])
    at = find_header([cells for _, cells in head], columns)
    titles: list[Row] = [(number, "above the header") for number, _ in head[:at]]
    header = _numbered([text_of(cell).strip() for cell in head[at][1]], columns, f"{name}, {unit} {head[at][0]}")
    body = _named(chain(head[at + 1 :], filled), header, head[at][1], columns, f"{name}, {unit}")
    return Table(name, unit, chain(titles, body), header)


def find_header(rows: Sequence[Sequence[Any]], columns: Columns) -> int:
    """The first row that names a text column and is as wide as the table. A title such as `Comments` is not."""
    names = [[cell for cell in row if isinstance(cell, str)] for row in rows]
    widths = [sum(not _is_blank(cell) for cell in row) for row in rows]
    for at, row in enumerate(names):
        if any(map(columns.is_text, row)):
            usual = median_low(widths[at + 1 :] or [1])
            if columns.count_known(row) > 1 or widths[at] >= max(usual - 1, min(usual, 2)):
                return at
    return max(range(len(rows)), key=lambda at: columns.count_known(names[at]))


def _filled(lines: Iterable[Line], name: str, unit: str) -> Iterator[Line]:
    for number, cells in lines:
        if len(cells) > MAX_COLUMNS:
            raise InputError(f"{name}, {unit} {number}: it has over {MAX_COLUMNS:,} columns. Export fewer.")
        if not all(map(_is_blank, cells)):
            yield number, cells


def _numbered(header: list[str], columns: Columns, place: str) -> list[str]:
    """A repeated name gets a number, so that --column can tell the two apart."""
    seen: Counter[str] = Counter()
    unique = []
    for name in header:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}.{seen[name]}")
        if seen[name] > 1 and "text" not in columns.chosen and columns.is_text(name):
            name = plain_name(name)
            raise InputError(
                f"{place}: two columns are called {name}. Choose with --column text={name} or --column text={name}.2."
            )
    return unique


def _named(
    lines: Iterable[Line], header: list[str], header_cells: Sequence[Any], columns: Columns, where: str
) -> Iterator[Row]:
    width = len(header)
    text_at = next((at for at, name in enumerate(header) if columns.is_text(name)), 0)
    short = None  # harmless as a footer; inside the table it is the rest of a post that lost its quotes
    for number, cells in lines:
        if len(cells) > width and not all(map(_is_blank, cells[width:])):
            raise InputError(
                f"{where} {number}: it has {len(cells)} cells but the header has {width}. "
                "Put quotes around text that holds the separator, or export the file again."
            )
        if len(cells) <= text_at:
            short = short or number
            yield number, "with too few cells to hold a text"
        elif short:
            raise InputError(
                f"{where} {short}: it has fewer cells than the header's {width}. "
                "Put quotes around text that holds a line break, or export the file again."
            )
        elif width > 1 and cells[1:] == header_cells[1:] and _restarts(cells, header):
            yield number, "repeating the header"
        else:
            yield number, dict(zip(header, chain(cells, [None] * (width - len(cells))), strict=False))


def _restarts(cells: Sequence[Any], header: list[str]) -> bool:
    """Files that were joined may each bring a byte-order mark."""
    return plain_name(text_of(cells[0])) == plain_name(header[0])


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
