"""ConvoKit corpora. Their pickles are never opened."""

from collections.abc import Iterator

from heedful.readers.files.folders import File, Folder
from heedful.readers.posts.corpora import Corpus
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.json_records import json_table
from heedful.readers.tables.json_stream import JsonStream
from heedful.readers.tables.table import Row, Table
from heedful.readers.tables.values import name_of


def find(folder: Folder, columns: Columns) -> Corpus | None:
    pairs = [
        (file, folder.get(path.with_name("conversations.json")))
        for path, file in folder.items()
        if path.name in ("utterances.jsonl", "utterances.json")
    ]
    tables = (Table(pair[0].name, "line", _rows(*pair, columns)) for pair in pairs)
    return Corpus([file for pair in pairs for file in pair if file], tables) if pairs else None


def _rows(utterances: File, conversations: File | None, columns: Columns) -> Iterator[Row]:
    titles = dict(_titles(conversations)) if conversations else {}
    for number, row in json_table(utterances.chunks(), utterances.name, columns).rows:
        title = None if isinstance(row, str) else titles.get(name_of(row.get("id")) or "")
        yield number, row if isinstance(row, str) or not title else {"title": title, **row}


def _titles(conversations: File) -> Iterator[tuple[str, object]]:
    """A conversation has the id of its first post, and holds that post's title."""
    stream = JsonStream(conversations.chunks(), conversations.name)
    for conversation in stream.keys():  # noqa: SIM118
        about = stream.value()
        if isinstance(about, dict) and isinstance(meta := about.get("meta", about), dict):
            yield conversation, meta.get("title")
