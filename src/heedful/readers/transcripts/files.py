"""Which module reads which transcript."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import PurePath

from heedful.readers.files.decoding import lines_of
from heedful.readers.files.folders import File, Folder
from heedful.readers.files.walk import (
    CAPTIONS,
    DELIMITED,
    OTHER_DOCUMENTS,
    PLAIN,
    WORD_BODY,
    FileReader,
    is_json,
    suffix_of,
)
from heedful.readers.options import ReadOptions
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.delimited import delimited_table, sniff_header
from heedful.readers.tables.json_records import json_table
from heedful.readers.tables.table import NoPostsError, Table
from heedful.readers.tables.values import text_of
from heedful.readers.transcripts import daic, daic_folder
from heedful.readers.transcripts.captions import are_captions, caption_cues
from heedful.readers.transcripts.columns import TURNS
from heedful.readers.transcripts.cues import Cue, held, turns_of
from heedful.readers.transcripts.drafts import Draft
from heedful.readers.transcripts.register import Register
from heedful.readers.transcripts.turn_tables import TurnTable, short_name
from heedful.readers.transcripts.typed import typed_cues
from heedful.readers.transcripts.word import word_lines
from heedful.records import Interview

_RECORDINGS = (".wav", ".mp3", ".m4a", ".mp4", ".mov", ".ogg", ".flac", ".webm")
_LONGEST_COLUMN_NAME = 30


class TranscriptFiles(FileReader[Interview]):
    record = Interview
    remedy = "Save the transcript as .docx, .txt, WebVTT or SRT, or as a table with a row for each turn."
    suffixes = (*FileReader.suffixes, *CAPTIONS, ".docx")

    def __init__(self, options: ReadOptions, report: ReadReport) -> None:
        super().__init__(Columns(options.columns, TURNS), options.encoding, report)
        self._register = Register(report)

    def adopt(self, records: Iterator[tuple[int, Interview]], table: Table) -> Iterator[Interview]:
        for number, interview in records:
            draft = Draft(interview.id)
            draft.add((replace(turn, text=text_of(turn.text)) for turn in interview.turns), table.place(number))
            yield from self._register.accepted([replace(interview, turns=tuple(draft.turns))], table.place(number))

    def read_table(self, table: Table, among_others: bool) -> Iterator[Interview]:
        return self._register.accepted(TurnTable(table, self.columns, self.report).interviews(), table.name)

    def read_file(self, file: File, *, among_others: bool, in_folder: bool = False) -> Iterator[Interview]:
        if suffix_of(file.name) in _RECORDINGS:
            raise NoPostsError(f"{file.name}: recordings are not read. Transcribe it first, as with Whisper.")
        if suffix_of(file.name) in OTHER_DOCUMENTS:
            raise NoPostsError(f"{file.name}: this kind of file cannot be read. {self.remedy}")
        if file.path and daic_folder.PARTICIPANT_ARCHIVE.fullmatch(file.path.name):
            self.report.files.append(file.path)
            return self._register.from_daic([daic_folder.participant_in(file, self.report)], file.name)
        return super().read_file(file, among_others=among_others, in_folder=in_folder)

    def _find_corpus(self, folder: Folder) -> tuple[list[File], Iterator[Interview]] | None:
        corpus = daic_folder.find(folder, self.report)
        return corpus and (corpus[0], self._register.from_daic(corpus[1], str(PurePath(corpus[0][0].name).parent)))

    def _read_archive(self, folder: Folder, name: str) -> Iterator[Interview]:
        if WORD_BODY not in folder:
            return super()._read_archive(folder, name)
        return self._read_lines(word_lines(folder, name, self.columns, self.report), name)

    def _read_text(
        self, head: str, rest: Iterator[str], name: str, among_others: bool, in_folder: bool
    ) -> Iterator[Interview]:
        suffix = suffix_of(name)
        if daic.is_transcript(head, name):
            return self._register.from_daic([daic.daic_interview(head, rest, name, self.report)], name)
        if is_json(head, name):
            return self.read_table(json_table(chain([head], rest), name, self.columns, keep_nested=True), among_others)
        if suffix in DELIMITED or self._has_header(head):
            return self.read_table(delimited_table(head, rest, name, self.columns), among_others)
        if head.startswith("{\\rtf") or (suffix and suffix not in (*PLAIN, *CAPTIONS)):
            raise NoPostsError(f"{name}: no transcript was found in it. {self.remedy}")
        lines = enumerate(lines_of(chain([head], rest), name), 1)
        return self._read_lines((Cue(number, line) for number, line in lines), name)

    def _has_header(self, head: str) -> bool:
        header = sniff_header(head, self.columns)[1]
        named = any(map(self.columns.is_text, header)) and self.columns.count_known(header) > max(1, len(header) / 4)
        return named and all(len(name) <= _LONGEST_COLUMN_NAME for name in header)

    def _read_lines(self, lines: Iterable[Cue], name: str) -> Iterator[Interview]:
        whole = held(lines, name)
        cues = (caption_cues if are_captions(whole) else typed_cues)(whole, name, self.report)
        return self._register.accepted([Interview(short_name(name), turns_of(cues))], name)
