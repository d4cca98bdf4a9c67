"""Tables and records with a row for each turn."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from heedful.errors import InputError
from heedful.readers.limits import too_deep
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.json_records import has_text
from heedful.readers.tables.table import Cells, Table
from heedful.readers.tables.values import name_of, text_of, unless_null
from heedful.readers.transcripts import nested, whisper
from heedful.readers.transcripts.clock import seconds_of
from heedful.readers.transcripts.columns import Matcher
from heedful.readers.transcripts.cues import turns_of
from heedful.readers.transcripts.drafts import Draft
from heedful.records import Interview, Turn

_SHEET = re.compile(r"(.*\.\w+) \[(?:(?:Sheet|工作表)1?|(.*))\]")


def short_name(name: str) -> str:
    """What an interview is called when nothing in its file names it: `amy` for `march/amy.csv.gz`."""
    sheet = _SHEET.fullmatch(name)
    stem = PurePath(re.sub(r"\.(?:gz|zst)$", "", sheet[1] if sheet else name)).stem
    return f"{stem} [{sheet[2]}]" if sheet and sheet[2] else stem


class TurnTable:
    """Reads one table. Its rows are held until the last, since an interview's rows need not be together."""

    def __init__(self, table: Table, columns: Columns, report: ReadReport) -> None:
        self._table = table
        self._columns = columns
        self._report = report
        self._matcher = Matcher(columns, report)
        self._drafts: dict[object, Draft] = {}
        self._previous = ""
        self._count = 0

    def interviews(self) -> list[Interview]:
        table, header = self._table, list(self._table.header or [])
        if header:
            self._columns.require(self._matcher.layout(header, table.name), header, table.name)
        whole = Draft(short_name(table.name))
        try:
            for number, row in table.rows:
                header = header or ([] if isinstance(row, str) else list(map(str, row)))
                self._add(row, whole, table.place(number))
        except RecursionError:
            raise too_deep(table.name) from None
        if not header:
            return []
        self._columns.require(self._matcher.seen, header, table.name)
        return [draft.finished() for draft in self._drafts.values() or [whole]]

    def _add(self, row: Cells | str, around: Draft, place: str) -> None:
        if isinstance(row, str):
            self._report.skip(row, place)
        elif segments := whisper.segments_in(row):
            self._matcher.seen.add("text")
            draft = self._holder(row, None, place)
            self._drafts.setdefault(id(draft), draft).add(turns_of(whisper.whisper_cues(segments, place)), place)
        elif lists := nested.lists_in(row, self._columns):
            if has_text(row, self._columns):
                self._report.note("with both a text and a list of turns, the list read", place)
            for key, items in lists.items():
                draft = self._holder(row, key if len(lists) > 1 else None, place)
                for item in nested.rows_in(items, self._columns):
                    self._add(item, draft, place)
        else:
            cells = self._matcher.cells(row, place)
            draft = self._draft(cells, around, place)
            draft.describe(cells, place)
            draft.add(self._turns(cells, place), place)

    def _holder(self, row: Cells, key: str | None, place: str) -> Draft:
        """The interview of a record that holds its turns. The record's `id` is then the interview's."""
        cells = self._matcher.cells({k: v for k, v in row.items() if not self._columns.is_text(str(k))}, place)
        unnamed = short_name(self._table.name) + (f"-{len(self._drafts) + 1}" if self._drafts else "")
        draft = Draft(cells.get("interview") or name_of(cells.get("id")) or key or unnamed)
        draft.describe(cells, place)
        return draft

    def _draft(self, cells: dict[str, Any], around: Draft, place: str) -> Draft:
        if "interview" not in cells and not self._previous:
            return self._drafts.setdefault(id(around), around)
        if name := cells.get("interview"):
            self._previous = name
        elif self._previous and self._table.header:  # merged cells
            self._report.note("with no interview, taken to continue the one above", place)
        else:
            raise InputError(f"{place}: it does not say which interview it belongs to. Fill that in.")
        return self._drafts.setdefault(self._previous, Draft(self._previous, facts=dict(around.facts)))

    def _turns(self, cells: dict[str, Any], place: str) -> Iterator[Turn]:
        if isinstance(cells.get("text"), dict | list):
            raise InputError(
                f"{place}: the text column holds a list or an object. "
                "Name a column of plain text with --column text=NAME."
            )
        self._count += 1
        turn_id, speaker = name_of(cells.get("id")) or f"row-{self._count}", name_of(cells.get("speaker"))
        start = self._start(cells.get("start"), place)
        if "question" in cells and "speaker" not in cells:
            speaker = "Answer"
            if name_of(cells["question"]):
                yield Turn(f"{turn_id}-question", text_of(cells["question"]), "Question", start)
        if name_of(cells.get("text")):
            yield Turn(turn_id, text_of(cells["text"]), speaker, start)
        else:
            self._report.skip("with no text", place)

    def _start(self, value: object, place: str) -> float | None:
        start = whisper.tsv_seconds(value) if whisper.is_tsv(self._table) else seconds_of(value)
        if start is None and unless_null(value):
            self._report.note("with a time that could not be read", place)
        return start
