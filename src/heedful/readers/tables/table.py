"""What passes from a format's module, through a platform's, to the step that makes posts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heedful.errors import InputError

Cells = Mapping[str, Any]
Row = tuple[int, Cells | str]  # its place, and its cells or the reason to skip it


class NoPostsError(InputError):
    """It is not a table of posts. In a folder or workbook that is counted; alone it is an error."""


@dataclass(frozen=True, slots=True)
class Table:
    name: str  # for messages
    unit: str  # what a row's place counts: line, row or record
    rows: Iterable[Row]
    header: Sequence[str] | None = None  # None where each row names its own columns

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


@dataclass(slots=True)
class Draft:
    """A row on its way to being a post."""

    number: int
    cells: dict[str, Any]  # by column name, in lower case without punctuation
    fields: dict[str, Any]  # by field of a post
    extra: dict[str, Any]
    platform: str | None = None
    skip: str | None = None  # why it is not a post
