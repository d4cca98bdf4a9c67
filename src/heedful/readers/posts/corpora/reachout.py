"""The ReachOut forum as CLPsych 2016 and 2017 distributed it: an XML file for each post, and labels.tsv."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from heedful.errors import InputError
from heedful.readers.files.decoding import lines_of
from heedful.readers.files.folders import File, Folder
from heedful.readers.files.safe_xml import parse_xml
from heedful.readers.posts.corpora import Corpus
from heedful.readers.tables.table import Cells, Row, Table

_POST_FILE = re.compile(r"post-\d+\.xml")
_NO_LABEL: Cells = {"label": None, "fine_label": None, "fold": None}


def find(folder: Folder) -> Corpus | None:
    posts = [file for path, file in folder.items() if _POST_FILE.fullmatch(path.name)]
    if not posts:
        return None
    label_files = {path: file for path, file in folder.items() if path.name == "labels.tsv"}
    labels = {post: cells for path, file in label_files.items() for post, cells in _labels(path, file)}
    return Corpus([*posts, *label_files.values()], (Table(file.name, "line", [_row(file, labels)]) for file in posts))


def _labels(path: PurePosixPath, file: File) -> Iterator[tuple[str, Cells]]:
    fold = next((fold for fold in ("test", "train") if fold in str(path.parent).lower()), None)
    for number, line in enumerate(lines_of(file.chunks(), file.name), 1):
        cells = line.strip().split("\t")
        if len(cells) > 1:
            yield cells[0], {"label": cells[1], "fine_label": cells[2] if len(cells) > 2 else None, "fold": fold}
        elif cells[0]:
            raise InputError(f"{file.name}, line {number}: a post id, a tab and a label belong here. Restore the file.")


def _row(file: File, labels: dict[str, Cells]) -> Row:
    message = next(parse_xml(file).iter("message"), None)
    if message is None or message.find("id") is None:
        return 1, "with no message"
    post_id, subject = message.findtext("id").strip(), message.findtext("subject") or ""
    parent = _linked_id(message, "parent")
    return 1, {
        "id": post_id,
        "body": "".join(part for body in message.findall("body") for part in body.itertext()),
        "subject": "" if parent and subject.startswith("Re:") else subject,  # the thread starter's words
        "post_time": message.findtext("post_time"),
        "author": _linked_id(message, "author"),
        "thread": _linked_id(message, "thread") or _linked_id(message, "root"),
        "parent": parent,
        **labels.get(post_id, _NO_LABEL),
    }


def _linked_id(message: Any, tag: str) -> str | None:
    element = message.find(tag)
    return None if element is None else element.get("href", "").rpartition("/")[2] or None
