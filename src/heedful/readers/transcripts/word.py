"""Word documents as lines. A table with a header is read as turns; any other is read row by row, as if typed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from heedful.errors import InputError
from heedful.readers.files.folders import Folder
from heedful.readers.files.safe_xml import parse_xml
from heedful.readers.files.walk import WORD_BODY
from heedful.readers.limits import too_deep
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.grid import grid_table
from heedful.readers.transcripts.cues import Cue
from heedful.readers.transcripts.turn_tables import TurnTable

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Formatting, tracked deletions, a drawing's second copy, and pronunciation guides.
_UNSEEN = frozenset({"pPr", "rPr", "del", "moveFrom", "Fallback", "rt"})
_MARGINS = ("comments", "footnotes", "endnotes", "header", "footer")


def word_lines(document: Folder, name: str, columns: Columns, report: ReadReport) -> Iterator[Cue]:
    try:
        for path, part in document.items():
            if path.suffix == ".xml" and path.name.startswith(_MARGINS) and _text(parse_xml(part)).strip():
                report.note("comments, footnotes or page headers not read", part.name)
        lines = _lines(parse_xml(document[WORD_BODY]), name, columns, report)
        yield from (replace(line, line=number) for number, line in enumerate(lines, 1))
    except RecursionError:
        raise too_deep(name) from None


def _lines(body: Any, name: str, columns: Columns, report: ReadReport) -> Iterator[Cue]:
    for block in _within(body, "p", "tbl"):
        if _tag(block) == "p":
            yield from _typed(_text(block))
            continue
        rows = [[_text(cell).strip() for cell in _within(row, "tc")] for row in _within(block, "tr")]
        if rows and any(map(columns.is_text, rows[0])) and columns.count_known(rows[0]) > 1:
            interviews = TurnTable(
                grid_table(enumerate(rows, 1), name, "table row", columns), columns, report
            ).interviews()
            if len(interviews) > 1:
                raise InputError(f"{name}: a table in it holds several interviews. Save that table as xlsx or CSV.")
            yield from (Cue(0, turn.text, turn.speaker, turn.start) for turn in interviews[0].turns)
        else:
            for row in rows:
                yield from _typed("\t".join(filter(None, row)) + "\n")


def _typed(paragraph: str) -> Iterator[Cue]:
    """A paragraph's own line break gives the blank line after it."""
    return (Cue(0, line) for line in paragraph.split("\n"))


def _text(element: Any) -> str:
    tag = _tag(element)
    if tag == "t":
        return element.text or ""
    inner = "".join(_text(child) for child in element if _tag(child) not in _UNSEEN)
    return f"{inner}\n" if tag == "p" else _CHARACTERS.get(tag, inner)


def _within(element: Any, *tags: str) -> Iterator[Any]:
    for child in element:
        if _tag(child) in tags:
            yield child
        elif _tag(child) not in _UNSEEN:
            yield from _within(child, *tags)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
