"""JSON and JSON Lines: find the records, however they are wrapped."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from heedful.errors import InputError
from heedful.readers.limits import MAX_COLUMNS
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.grid import grid_table
from heedful.readers.tables.json_stream import JsonStream
from heedful.readers.tables.table import Cells, Row, Table

_LIST_KEYS = frozenset({"messages", "posts", "comments", "submissions", "data", "rows", "records", "items", "children"})
_WRAPPER_KEYS = ("post", "data", "post_stream")
_MAX_WRAPPERS = 8


def json_table(chunks: Iterable[str], name: str, columns: Columns, *, keep_nested: bool = False) -> Table:
    """With `keep_nested`, an object that holds a list of records is one row, so that its other values are not lost."""
    return Table(name, "line", _rows(JsonStream(chunks, name), columns, keep_nested))


def unwrap(record: Cells, columns: Columns) -> Iterator[Cells]:
    """One object as its records. Most are one; pandas writes a table as {column: values} or {id: record}."""
    for key in _WRAPPER_KEYS:
        if isinstance(record.get(key), dict) and not has_text(record, columns):
            record = record[key]
    values = record.values()
    if not values or not all(isinstance(value, dict | list) for value in values):
        yield record
    elif any(columns.is_text(str(key)) and not is_record_list(value) for key, value in record.items()):
        cells = {key: dict(enumerate(value)) if isinstance(value, list) else value for key, value in record.items()}
        rows: dict[Any, dict[str, Any]] = {}
        for key, column in cells.items():
            for index, cell in column.items():
                rows.setdefault(index, {})[key] = cell
        yield from rows.values()
    elif all(isinstance(value, dict) for value in values) and any(has_text(value, columns) for value in values):
        yield from ({"id": key} | value for key, value in record.items())
    else:
        yield record


def is_record_list(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:1])


def _rows(stream: JsonStream, columns: Columns, keep_nested: bool) -> Iterator[Row]:
    wrapped = True  # once the first object proves to be a plain record, the rest take the fast way
    while opening := stream.peek():
        if opening == "[":
            yield from _list_rows(stream.items(), {}, stream.name, columns)
        elif opening == "{" and keep_nested:
            line, value = stream.line, stream.value()
            if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
                yield from _list_rows(((line, row) for row in value["data"]), value, stream.name, columns)
            else:
                yield from _records(line, value, stream.name, columns)
        elif opening == "{" and wrapped:
            line = stream.line
            stream.release()
            wrapped, rest = yield from _object_rows(stream, columns, depth=0)
            if not wrapped or has_text(rest, columns):
                yield from _records(line, rest, stream.name, columns)
        else:
            yield from _records(stream.line, stream.value(), stream.name, columns)


def _object_rows(stream: JsonStream, columns: Columns, depth: int) -> Generator[Row, None, tuple[bool, dict[str, Any]]]:
    """Stream the lists of posts in an object. Return whether there were any, and the object's other values."""
    rest: dict[str, Any] = {}
    wrapped = is_post = False
    for key in stream.keys():  # noqa: SIM118
        if stream.peek() == "[" and not is_post and _holds_posts(key, stream.first_item(), rest, columns):
            wrapped = True
            yield from _list_rows(stream.items(), rest, stream.name, columns)
        elif stream.peek() == "{" and key in _WRAPPER_KEYS and not is_post and depth < _MAX_WRAPPERS:
            inner_wrapped, rest[key] = yield from _object_rows(stream, columns, depth + 1)
            wrapped |= inner_wrapped
        else:
            rest[key] = stream.held_value()
            is_post |= isinstance(rest[key], str) and columns.is_text(key) and key not in ("message", "description")
    return wrapped, rest


def _holds_posts(key: str, first: Any, before: Cells, columns: Columns) -> bool:
    if isinstance(first, dict):
        return key in _LIST_KEYS or (key != "attachments" and has_text(first, columns))
    return key in _LIST_KEYS and (isinstance(first, list) or (first is None and "channel" in before))


def _list_rows(items: Iterator[tuple[int, Any]], around: Cells, name: str, columns: Columns) -> Iterator[Row]:
    for line, first in items:
        if isinstance(first, list):  # rows of cells, under "columns" or under their own first row
            header = [(line, around["columns"])] if isinstance(around.get("columns"), list) else []
            rows = chain(header, [(line, first)], items)
            cells = ((number, row if isinstance(row, list) else [row]) for number, row in rows)
            yield from grid_table(cells, name, "line", columns).rows
        elif isinstance(first, dict) and "channel" in around:  # Discord names the channel once, above its messages
            yield line, first | {"channel": around["channel"], "guild": around.get("guild")}
        else:
            yield from _records(line, first, name, columns)


def _records(line: int, value: Any, name: str, columns: Columns) -> Iterator[Row]:
    if isinstance(value, str):
        yield line, {columns.chosen.get("text", "text"): value}
    elif not isinstance(value, dict):
        yield line, "not a record"
    else:
        for record in unwrap(value, columns):
            if len(record) > MAX_COLUMNS:
                raise InputError(f"{name}, line {line}: it has over {MAX_COLUMNS:,} columns. Export fewer.")
            yield line, record


def has_text(record: Mapping[Any, Any], columns: Columns) -> bool:
    return any(isinstance(value, str) and columns.is_text(str(key)) for key, value in record.items())
