"""One kind of result, in every format."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from heedful.files import write_atomically
from heedful.reports.destination import deliver
from heedful.reports.formats.parquet import Schema, write_parquet
from heedful.reports.formats.terminal import Terminal
from heedful.reports.language import Language, interface_words, language_of_results
from heedful.reports.output import Format
from heedful.reports.unread_files import ALL_READ, UnreadFiles

Result = TypeVar("Result")


@dataclass(frozen=True)
class Report(Generic[Result]):
    json_lines: Callable[[Sequence[Result]], Iterator[str]]
    csv: Callable[[Sequence[Result], Language], Iterator[str]]
    table: Callable[[Sequence[Result], Language, Terminal], Iterator[str]]  # its lines
    page: Callable[[Sequence[Result], Language, UnreadFiles], str]
    schema: Schema | None = None  # of the JSON Lines rows, if they can be written as Parquet

    def __call__(
        self,
        results: Sequence[Result],
        format: Format,
        path: Path | None,
        language: Language | None = None,
        unread_files: UnreadFiles = ALL_READ,
    ) -> None:
        """Write the results, to stdout when `path` is None, by default in the language of most of their text."""
        if format == Format.JSONL:
            deliver(self.json_lines(results), path)
            return
        if format == Format.PARQUET:
            assert self.schema and path
            lines = map(str.encode, self.json_lines(results))
            write_parquet(lines, self.schema, file := io.BytesIO())
            write_atomically(path, file.getvalue())
            return
        language = language or language_of_results(results)
        if format == Format.TABLE:
            terminal = Terminal.at(path)
            language = language if terminal.can_show(str(interface_words(language))) else "en"
            table = list(self.table(results, language, terminal))
            if terminal.lost_characters:
                table += terminal.indented(interface_words(language)["common"]["unprintable"])
            deliver("".join(line + "\n" for line in table), path, terminal.encoding)
        elif format == Format.CSV:
            deliver(self.csv(results, language), path)
        else:
            deliver(self.page(results, language, unread_files), path)
