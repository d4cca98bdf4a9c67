"""CSV and TSV, with whichever separator the header uses."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from heedful.errors import InputError
from heedful.readers.files.decoding import lines_of
from heedful.readers.limits import MAX_ROW_CHARACTERS, MAX_ROW_SEPARATORS, row_too_large
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.grid import HEADER_SEARCH_ROWS, Line, find_header, grid_table
from heedful.readers.tables.table import Table

_ONE_COLUMN = "\x1f"  # under a header of one name, commas belong to the text
_SEPARATORS = (_ONE_COLUMN, ",", "\t", ";", "|", "，")
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?\s*')


def delimited_table(head: str, rest: Iterable[str], name: str, columns: Columns) -> Table:
    separator, header = sniff_header(head, columns)
    spaced = len(header) > 1 and all(column.startswith(" ") for column in header[1:])
    return grid_table(_rows(lines_of(chain([head], rest), name), separator, spaced, name), name, "line", columns)


def sniff_header(head: str, columns: Columns) -> tuple[str, list[str]]:
    """The separator that shows the most column names, and the header that it shows."""
    if csv.field_size_limit() < MAX_ROW_CHARACTERS:
        csv.field_size_limit(MAX_ROW_CHARACTERS)
    lines = list(lines_of([head[: 2**16]], ""))

    def header(separator: str) -> list[str]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows += islice(filter(any, csv.reader(lines, delimiter=separator)), HEADER_SEARCH_ROWS)
        return rows[find_header(rows, columns)] if rows else []

    def merit(choice: tuple[str, list[str]]) -> tuple[bool, int, int]:
        return any(map(columns.is_text, choice[1])), columns.count_known(choice[1]), len(choice[1])

    return max(((separator, header(separator)) for separator in _SEPARATORS), key=merit)


def _rows(lines: Iterator[str], separator: str, spaced: bool, name: str) -> Iterator[Line]:
    start, size, separators, last = 1, 0, 0, ""

    def measured() -> Iterator[str]:
        nonlocal size, separators, last
        for last in lines:
            size += len(last)
            separators += last.count(separator)
            if size > MAX_ROW_CHARACTERS or separators > MAX_ROW_SEPARATORS:
                raise row_too_large(f"{name}, line {start}")
            yield last

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=spaced, strict=True)
    while True:
        start, size, separators = reader.line_num + 1, 0, 0
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Many programs write TSV with no quoting, so a post there may well open with a quotation.
            if separator not in ("\t", _ONE_COLUMN) or reader.line_num > start or last.count('"') % 2:
                raise InputError(
                    f"{name}, line {start}: a quote opens in this row and is not closed properly. "
                    'Close it, write any quote inside a text as "", or export the file again.'
                ) from None
            cells = last.rstrip("\r\n").split(separator)
        if start > 1 or not _EXCEL_HINT.fullmatch(last):
            yield start, cells
