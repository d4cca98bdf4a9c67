"""`Client - ...` for `Client: ...`. Speech is full of dashes, so the whole transcript decides."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from heedful.readers.transcripts.cast import looks_like_name
from heedful.readers.transcripts.cues import Cue
from heedful.readers.transcripts.labels import label_of
from heedful.readers.transcripts.roles import is_stock_name, key_of, roles_of

_DASHED = re.compile(r"(?P<name>[^\W\d_][\w .']{0,30}?)(?:\s?[-–—]{1,2}\s|\s[-–—]|[–—]{1,2})(?P<rest>.*)", re.DOTALL)


def with_colons(lines: Sequence[Cue]) -> Sequence[Cue]:
    """Dashes end names where an interviewer and someone else each have several, and few lines have another label."""
    dashed = {at: found for at, line in enumerate(lines) if (found := _dashed_name(line))}
    counts = Counter(key_of(found["name"]) for found in dashed.values() if any(map(str.isalpha, found["rest"])))
    roles = set(roles_of(key for key, count in counts.items() if count > 1).values())
    others = [line for at, line in enumerate(lines) if at not in dashed and (line.speaker or label_of(line.text))]
    if "interviewer" not in roles or len(roles) < 2 or len(others) >= len(dashed):
        return lines
    return [
        replace(line, text=f"{found['name']}: {found['rest']}") if (found := dashed.get(at)) else line
        for at, line in enumerate(lines)
    ]


def _dashed_name(line: Cue) -> re.Match[str] | None:
    found = None if line.speaker else _DASHED.match(line.text)
    return found if found and (is_stock_name(key_of(found["name"])) or looks_like_name(found["name"])) else None
