"""Text with no columns."""

from collections.abc import Iterable

from heedful.readers.files.decoding import lines_of
from heedful.readers.tables.table import Table
from heedful.records import MAX_POST_CHARACTERS


def post_per_line(chunks: Iterable[str], name: str) -> Table:
    lines = enumerate(lines_of(chunks, name), 1)
    return Table(name, "line", ((number, {"text": line.rstrip("\r\n")}) for number, line in lines if line.strip()))


def post_per_file(chunks: Iterable[str], name: str) -> Table:
    text = ""
    for chunk in chunks:
        text += chunk
        if len(text) > MAX_POST_CHARACTERS:
            break
    return Table(name, "line", [(1, {"text": text})])
