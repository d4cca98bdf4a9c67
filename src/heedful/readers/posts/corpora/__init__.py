"""Folders whose files only make sense together. Each module finds its own, and says which files it reads."""

from collections.abc import Iterable
from dataclasses import dataclass

from heedful.readers.files.folders import File
from heedful.readers.tables.table import Table


@dataclass(frozen=True)
class Corpus:
    files: list[File]
    tables: Iterable[Table]
