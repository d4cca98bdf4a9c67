"""The UMD Reddit Suicidality Dataset as CLPsych 2019 distributed it: task A, with one label for each person."""

from collections.abc import Iterator

from heedful.errors import InputError
from heedful.readers.files.folders import File, Folder
from heedful.readers.posts.corpora import Corpus
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.delimited import delimited_table
from heedful.readers.tables.table import Cells, Row, Table
from heedful.readers.tables.values import name_of

# The posts, the labels, and the list of task A's posts.
_SPLITS = {
    "train": ("shared_task_posts.csv", "crowd_train.csv", "task_A_train.posts.csv"),
    "test": ("shared_task_posts_test.csv", "crowd_test_A.csv", "task_A_test.posts.csv"),
}


def find(folder: Folder) -> Corpus | None:
    files, tables = [], []
    for fold, names in _SPLITS.items():
        for path in (path for path in folder if path.name == names[0]):
            if missing := [name for name in names if path.with_name(name) not in folder]:
                raise InputError(
                    f"{folder[path].name}: {missing[0]} should lie beside it. "
                    "Restore it, or name the file of posts itself to read it without labels."
                )
            posts, labels, task = (folder[path.with_name(name)] for name in names)
            files += [posts, labels, task]
            tables.append(Table(posts.name, "line", _labelled(posts, labels, task, fold)))
    return Corpus(files, tables) if tables else None


def _labelled(posts: File, labels: File, task: File, fold: str) -> Iterator[Row]:
    label_of = {row["user_id"]: _label(row, labels) for _, row in _rows(labels, "user_id")}
    in_task = {row["post_id"] for _, row in _rows(task, "post_id")}
    for number, row in _rows(posts, "post_id", "user_id", "post_body"):
        if row["post_id"] in in_task:
            yield number, {**row, "label": label_of.get(row["user_id"]), "fold": fold}
        else:
            yield number, "outside task A"


def _label(row: Cells, file: File) -> str | None:
    if "label" not in row and "raw_label" not in row:
        raise InputError(f"{file.name}: it has no label or raw_label column. Restore the file as distributed.")
    return name_of(row.get("label", row.get("raw_label")))


def _rows(file: File, *needed: str) -> Iterator[tuple[int, Cells]]:
    chunks = file.chunks()
    table = delimited_table(next(chunks, ""), chunks, file.name, Columns({"text": needed[0]}))
    if missing := [name for name in needed if name not in (table.header or [])]:
        raise InputError(f"{file.name}: it has no {missing[0]} column. Restore the file as distributed.")
    for number, row in table.rows:
        if isinstance(row, str):
            raise InputError(f"{table.place(number)}: a row is {row}. Restore the file as distributed.")
        yield number, row
