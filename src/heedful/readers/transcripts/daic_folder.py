"""DAIC-WOZ and E-DAIC as distributed: an archive or folder for each participant, and lists of scores."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from heedful.errors import InputError
from heedful.readers.files.folders import File, Folder, folder_in
from heedful.readers.limits import MAX_INTERVIEW_CHARACTERS, interview_too_long
from heedful.readers.report import ReadReport, printable
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.delimited import delimited_table
from heedful.readers.transcripts.columns import TURNS, Matcher
from heedful.readers.transcripts.daic import TRANSCRIPT_FILE, daic_interview, is_transcript
from heedful.readers.transcripts.drafts import score_of
from heedful.records import Interview

PARTICIPANT_ARCHIVE = re.compile(r"\d{3}_P\.(?:zip|tar\.gz)")

_SPLIT_FILE = re.compile(r"(full_)?(train|dev|test)_split(_Depression_AVEC2017)?\.csv", re.IGNORECASE)
_SPLIT_ARCHIVE = "labels2019.tar.gz"
_SPLIT_COLUMNS = Columns({"text": "Participant_ID"}, TURNS)
_POSITIVE_SCORE = 10

Splits = dict[tuple[str, bool], tuple[float | None, str]]  # (participant, in E-DAIC's lists) -> (score, fold)


def find(folder: Folder, report: ReadReport) -> tuple[list[File], Iterator[Interview]] | None:
    people = [file for path, file in folder.items() if PARTICIPANT_ARCHIVE.fullmatch(path.name) or _is_daic(file)]
    lists = [file for path, file in folder.items() if _SPLIT_FILE.fullmatch(path.name) or path.name == _SPLIT_ARCHIVE]
    return ([*people, *lists], _interviews(people, lists, report)) if people else None


def participant_in(file: File, report: ReadReport) -> Interview:
    for transcript in _unpacked(file, TRANSCRIPT_FILE):
        chunks = transcript.chunks()
        if is_transcript(head := next(chunks, ""), transcript.name):
            return daic_interview(head, chunks, transcript.name, report)
    raise InputError(f"{file.name}: it holds no transcript as DAIC distributes them. Download it again, or remove it.")


def _is_daic(file: File) -> bool:
    named = TRANSCRIPT_FILE.fullmatch(PurePath(file.name).name)
    return bool(named) and is_transcript(next(file.chunks(), ""), file.name)


def _interviews(people: list[File], lists: list[File], report: ReadReport) -> Iterator[Interview]:
    splits, read = _splits(lists, report), set()
    for file in sorted(people, key=_order):
        if (person := _order(file)[0]) in read:
            report.skip("with a participant already read", file.name)
            continue
        read.add(person)
        interview = participant_in(file, report)
        extended = interview.participant_only
        score, fold = splits.get((person, extended)) or splits.get((person, not extended)) or (None, None)
        if score is None and splits:
            report.note("with no score", file.name)
        label = None if score is None else str(int(score >= _POSITIVE_SCORE))  # one given label contradicts its score
        yield replace(interview, label=label, score=score, fold=fold)
    for person in sorted({person for person, _ in splits} - read):
        report.note("listed but with no transcript", person)


def _order(file: File) -> tuple[str, bool, bool]:
    """By participant. DAIC-WOZ's transcripts were typed by people, so they come before E-DAIC's automatic ones."""
    name = PurePath(file.name).name
    return name[:3], not name.endswith(("TRANSCRIPT.csv", ".zip")), not name.endswith(".csv")


def _splits(lists: list[File], report: ReadReport) -> Splits:
    splits: Splits = {}
    for file in (member for archive in lists for member in _unpacked(archive, _SPLIT_FILE)):
        named = _SPLIT_FILE.fullmatch(PurePath(file.name).name)
        assert named
        chunks, matcher = file.chunks(), Matcher(_SPLIT_COLUMNS, ReadReport())
        table = delimited_table(next(chunks, ""), chunks, file.name, _SPLIT_COLUMNS)
        if "text" not in matcher.layout(list(table.header or []), file.name):
            raise InputError(f"{file.name}: it has no Participant_ID column. Restore the file as distributed.")
        for number, row in table.rows:
            if isinstance(row, str):
                report.skip(row, table.place(number))
                continue
            cells = matcher.cells(row, table.place(number))
            key = cells["text"].strip(), not (named[1] or named[3])
            score = score_of(cells.get("score"), table.place(number))
            if score is not None or key not in splits:  # the first list of test participants had no scores
                splits[key] = score, named[2].lower()
    return splits


def _unpacked(file: File, wanted: re.Pattern[str]) -> Iterator[File]:
    """The file itself, or those in it whose names fit. The recordings beside them are never unpacked to disk."""
    if not file.name.endswith((".zip", ".tar.gz")):
        yield file
        return
    with file.opened() as stream:
        if file.name.endswith(".zip"):
            with zipfile.ZipFile(stream) as archive:
                yield from (part for path, part in folder_in(archive, file.name).items() if wanted.fullmatch(path.name))
            return
        try:
            with tarfile.open(fileobj=stream, mode="r|gz") as tar:
                for member in tar:
                    if member.isfile() and wanted.fullmatch(PurePath(member.name).name):
                        name, content = f"{file.name}/{printable(member.name)}", tar.extractfile(member)
                        if content is None or member.size > MAX_INTERVIEW_CHARACTERS:
                            raise interview_too_long(name)
                        yield File(name, partial(io.BytesIO, content.read()))
        except tarfile.TarError:
            raise zipfile.BadZipFile from None  # `opened` words the message
