"""What Whisper, WhisperX and whisper.cpp write as JSON, and Whisper as TSV."""

from collections.abc import Iterator
from typing import Any

from heedful.errors import InputError
from heedful.readers.tables.json_records import is_record_list
from heedful.readers.tables.table import Cells, Table
from heedful.readers.tables.values import name_of, text_of
from heedful.readers.transcripts.clock import seconds_of
from heedful.readers.transcripts.cues import Cue, joined


def segments_in(record: Cells) -> list[Any] | None:
    return next((record[key] for key in ("segments", "transcription") if is_record_list(record.get(key))), None)


def is_tsv(table: Table) -> bool:
    return table.header == ["start", "end", "text"] and table.name.endswith(".tsv")


def tsv_seconds(value: object) -> float | None:
    """Its whole numbers are milliseconds."""
    time = text_of(value)
    return int(time) / 1000 if time.isdecimal() and len(time) < 10 else seconds_of(time)


def whisper_cues(segments: list[Any], place: str) -> Iterator[Cue]:
    return joined(_cue(number, segment, place) for number, segment in enumerate(segments, 1))


def _cue(number: int, segment: Any, place: str) -> Cue:
    if not isinstance(segment, dict) or not isinstance(segment.get("text"), str):
        raise InputError(f'{place}: segment {number} has no "text". Export it again, or as a table of turns.')
    times = segment.get("timestamps")
    start = times.get("from") if isinstance(times, dict) else segment.get("start")
    return Cue(number, text_of(segment["text"]), name_of(segment.get("speaker")), seconds_of(start))
