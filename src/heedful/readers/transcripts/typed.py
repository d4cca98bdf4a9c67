"""Transcripts as people type them, and as meeting tools export them to text or Word."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.readers.report import ReadReport
from heedful.readers.transcripts.cues import Cue
from heedful.readers.transcripts.dashes import with_colons
from heedful.readers.transcripts.labels import without_stamp
from heedful.readers.transcripts.speech import with_speakers

_TEAMS_NOTICE = re.compile(r"(?:[A-Z(][^\s:]* ){1,5}(?:started|stopped) transcription")


def typed_cues(lines: Sequence[Cue], name: str, report: ReadReport) -> Iterator[Cue]:
    """A turn runs from a name or a time to the next. Where nobody is named, a blank line ends it too."""
    spoken, paragraph_starts = list[Cue](), set()
    for before, line in zip([None, *lines], lines, strict=False):
        if _TEAMS_NOTICE.fullmatch(line.text):
            report.skip("from the system", f"{name}, line {line.line}")
        elif line.text or line.speaker:
            if before and not before.text:
                paragraph_starts.add(len(spoken))
            spoken.append(line)
    turn, parts = Cue(0, ""), list[str]()
    for at, line in enumerate(with_speakers(with_colons(spoken), name, report)):
        start, text = (line.start, line.text) if line.speaker or line.start else without_stamp(line.text)
        if start is None and line.speaker:
            start, text = without_stamp(text)
        if line.speaker or start is not None or (at in paragraph_starts and parts and not turn.speaker):
            yield replace(turn, text="".join(parts))
            waiting = None if parts else turn.start  # a time on a line of its own
            turn, parts = Cue(line.line, "", line.speaker or turn.speaker, waiting if start is None else start), []
        if text:
            parts += ["\n\n" if at in paragraph_starts else "\n", text]
    yield replace(turn, text="".join(parts))
