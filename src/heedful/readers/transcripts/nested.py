"""JSON records that hold a whole interview, as in {"id": "amy", "phq9": 12, "turns": [...]}."""

from collections.abc import Iterator, Mapping
from typing import Any

from heedful.readers.tables.columns import Columns
from heedful.readers.tables.json_records import has_text, is_record_list
from heedful.readers.tables.table import Cells

_TURN_LISTS = ("turns", "utterances", "messages", "dialogue", "conversation", "transcript")
_MAX_DEPTH = 4


def lists_in(record: Cells, columns: Columns, depth: int = 0) -> dict[str, list[Any]]:
    """A record's lists of turns, or of records that hold them, by key."""
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    if usual := next((key for key in _TURN_LISTS if key in lists and (lists[key] or key == "turns")), None):
        return {usual: lists[usual]}
    if depth > _MAX_DEPTH or has_text(record, columns):
        return {}
    return {
        key: items
        for key, items in lists.items()
        if is_record_list(items) and (has_text(items[0], columns) or lists_in(items[0], columns, depth + 1))
    }


def rows_in(items: list[Any], columns: Columns) -> Iterator[Cells | str]:
    """An empty list gives an empty row, so that its interview is still reported."""
    for item in items or [""]:
        if isinstance(item, str):
            yield {columns.chosen.get("text", "text"): item}
        else:
            yield item if isinstance(item, Mapping) else "not a record"
