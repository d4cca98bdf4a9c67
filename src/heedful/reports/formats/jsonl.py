"""JSON Lines that lose nothing and are safe to print."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping

from heedful.records import Evidence
from heedful.reports.formats.controls import CONTROLS

_CONTROL = re.compile(f"[{CONTROLS}]")
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def json_lines(rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    return (_CONTROL.sub(_escape, _ENCODER.encode(row)) + "\n" for row in rows)


def evidence_item(e: Evidence) -> dict[str, object]:
    return {"post": e.post, "field": e.field, "start": e.start, "end": e.end, "text": e.text, "weight": e.weight}


def _escape(control: re.Match[str]) -> str:
    return f"\\u{ord(control[0]):04x}"
