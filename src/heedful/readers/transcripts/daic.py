"""One transcript of DAIC-WOZ or E-DAIC."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.delimited import delimited_table, sniff_header
from heedful.readers.transcripts.columns import TURNS
from heedful.readers.transcripts.turn_tables import TurnTable
from heedful.records import Interview, Turn

TRANSCRIPT_FILE = re.compile(r"(\d{3})_transcript\.csv", re.IGNORECASE)

_COLUMNS = Columns({}, TURNS)
_WOZ_HEADER = ["start_time", "stop_time", "speaker", "value"]
_EXTENDED_HEADER = ["Start_Time", "End_Time", "Text", "Confidence"]
# A bracket that is never closed takes one word, and not the speech after it.
_ANNOTATION = re.compile(
    r"<[^<>]{0,40}>|\[[^\[\]]{0,40}\]|[<\[](?:clears throat|deep breath|\w*+)|[>\]]|\b(?:x{3,}+|scrubbed_entry)\b"
)
_PROMPT = re.compile(r"\w+ ?\(([^()]*)\)?\s*")  # how_doing (how are you doing)
_SPELLED = re.compile(r"(?<=\b[a-z])_(?=[a-z](?:\b|_))|(?<=_[a-z])_(?=[a-z](?:\b|_))")  # p_t_s_d


def is_transcript(head: str, name: str) -> bool:
    """Other speech recognisers may write E-DAIC's header, with both voices, so the file's name must fit too."""
    named = TRANSCRIPT_FILE.fullmatch(PurePath(name).name)
    return bool(named) and sniff_header(head, _COLUMNS)[1] in (_WOZ_HEADER, _EXTENDED_HEADER)


def daic_interview(head: str, rest: Iterator[str], name: str, report: ReadReport) -> Interview:
    """Rows stay turns: the text has no punctuation, so the pauses between them are its only boundaries."""
    table = delimited_table(head, rest, name, _COLUMNS)
    (interview,) = TurnTable(table, _COLUMNS, report).interviews()
    turns = []
    for turn in interview.turns:
        if text := _spoken(turn):
            turns.append(replace(turn, text=text))
        else:
            report.skip("with only an annotation", f"{name}, {turn.id}")
    return Interview(PurePath(name).name[:3], tuple(turns), participant_only=table.header == _EXTENDED_HEADER)


def _spoken(turn: Turn) -> str:
    prompt = _PROMPT.fullmatch(turn.text) if turn.speaker == "Ellie" else None
    return " ".join(_SPELLED.sub("", _ANNOTATION.sub(" ", prompt[1] if prompt else turn.text)).split())
