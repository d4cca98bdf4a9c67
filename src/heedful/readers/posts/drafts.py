"""From a table's rows to drafts: match the columns, and let the platform say what they mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from heedful.errors import InputError
from heedful.readers.posts.platforms import discord, discourse, reddit
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import FLAGS, Columns, plain_name
from heedful.readers.tables.table import Cells, Draft, Table
from heedful.readers.tables.values import is_set, name_of, text_of

_PLATFORMS = {"discord": discord.recognises, "discourse": discourse.recognises, "reddit": reddit.recognises}
_NESTED_COLUMNS = ("author", "user", "speaker", "sender", "from", "reference", "meta", "_meta")
_REPLY_COLUMNS = ("replies", "comments", "children", "posts", "messages")
_TEXT_SEARCH_ROWS = 1000
_LAYOUTS_KEPT = 1000
_CLOCK = re.compile(r"\D{0,3}\d\d?:\d\d")


@dataclass(frozen=True, slots=True)
class _Layout:
    """All that follows from a row's column names, worked out once."""

    columns: dict[str, list[str]]
    plain_names: list[str]
    platform: str | None
    kept: dict[str, str]  # by the name that the caller asked for


class Drafter:
    def __init__(self, columns: Columns, keep: tuple[str, ...], report: ReadReport) -> None:
        self._columns = columns
        self._keep = keep
        self._report = report
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._topics = discourse.Topics()

    def drafts(self, table: Table) -> Iterator[Draft]:
        for platform, drafts in groupby(self._matched(table), key=lambda draft: draft.platform):
            if platform == "discord":
                yield from discord.adjust(drafts)
            elif platform == "discourse":
                yield from self._topics.adjust(drafts, table.name)
            elif platform == "reddit":
                yield from reddit.adjust(drafts)
            else:
                yield from drafts

    def _matched(self, table: Table) -> Iterator[Draft]:
        header = list(table.header or [])
        seen = set(self._columns.match(header, table.name))
        if header:
            self._columns.require([*seen, *self._nested_choices()], header, table.name)
        waiting: list[Draft] = []  # until some row shows that the table has a text column
        for number, row in table.rows:
            if isinstance(row, str):
                self._report.skip(row, table.place(number))
                continue
            pending: list[tuple[Cells, Any]] = [(row, None)]
            while pending:
                row, parent = pending.pop()
                cells = _flattened(row)
                layout = self._layout(cells, table, number)
                header = header or list(map(str, cells))
                seen.update(layout.columns)
                waiting.append(draft := self._draft(number, cells, layout))
                if parent is not None:
                    draft.fields.setdefault("parent", parent)
                pending += [(reply, draft.fields.get("id")) for reply in reversed(_replies(row))]
            if "text" in seen:
                yield from waiting
                waiting.clear()
            elif len(waiting) > _TEXT_SEARCH_ROWS:
                break
        if header:
            self._columns.require(seen, header, table.name)

    def _nested_choices(self) -> list[str]:
        """A name such as meta.risk is in no header, and shows only in the rows."""
        return [field for field, column in self._columns.chosen.items() if "." in column]

    def _layout(self, cells: Cells, table: Table, number: int) -> _Layout:
        key = tuple(cells)
        if (layout := self._layouts.get(key)) is None:
            if not all(isinstance(name, str) for name in key):
                raise InputError(f"{table.place(number)}: a column's name is not a string. Give every column a name.")
            if len(self._layouts) >= _LAYOUTS_KEPT:
                self._layouts.clear()
            names = [plain_name(name) for name in key]
            platform = next((name for name, recognises in _PLATFORMS.items() if recognises(set(names))), None)
            kept = {name: key[names.index(plain_name(name))] for name in self._keep if plain_name(name) in names}
            layout = self._layouts[key] = _Layout(self._columns.match(key, table.place(number)), names, platform, kept)
            if "text" in layout.columns:
                for field, columns in layout.columns.items():
                    self._report.columns[field, columns[0][:60]] = None
                if table.header and not platform:
                    self._note_unused(table.header, layout)
        return layout

    def _note_unused(self, header: Sequence[str], layout: _Layout) -> None:
        """One of them may hold the titles or the authors, under a name that nobody foresaw."""
        used = {*layout.kept.values(), *(column for columns in layout.columns.values() for column in columns)}
        self._report.unused_columns |= {column: None for column in self._columns.showable(header) if column not in used}

    def _draft(self, number: int, cells: Cells, layout: _Layout) -> Draft:
        fields: dict[str, Any] = {}
        for field, columns in layout.columns.items():
            if field in FLAGS:
                fields[field] = any(is_set(cells[column]) for column in columns)
            elif len(columns) == 1 or field not in ("text", "time"):
                fields[field] = cells[columns[0]]
            else:
                values = [cells[column] for column in columns if name_of(cells[column])]
                fields[field] = _date_and_clock(values) if field == "time" else next(iter(values), "")
        by_name = dict(zip(layout.plain_names, cells.values(), strict=True)) if layout.platform else {}
        extra = {name: cells[column] for name, column in layout.kept.items()}
        return Draft(number, by_name, fields, extra, layout.platform)


def _flattened(row: Cells) -> Cells:
    """{"author": {"id": 7}} becomes {"author.id": 7}. Lists of replies are rows of their own."""
    for key in _NESTED_COLUMNS:
        if isinstance(inner := row.get(key), dict):
            row = {**row, **{f"{key}.{name}": value for name, value in inner.items()}}
            if key not in ("meta", "_meta"):
                del row[key]
    if lists := [key for key in _REPLY_COLUMNS if isinstance(row.get(key), list)]:
        row = {key: value for key, value in row.items() if key not in lists}
    return row


def _replies(row: Cells) -> list[Cells]:
    lists = [replies for key in _REPLY_COLUMNS if isinstance(replies := row.get(key), list)]
    return [reply for replies in lists for reply in replies if isinstance(reply, dict)]


def _date_and_clock(values: list[Any]) -> Any:
    """Spreadsheets often have a Date column and a Time column."""
    if len(values) > 1 and _CLOCK.match(clock := text_of(values[0])):
        return f"{text_of(values[-1]).removesuffix(' 00:00:00')} {clock}"
    return values[0] if values else None
