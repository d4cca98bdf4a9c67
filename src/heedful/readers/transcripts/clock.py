"""Times within a recording."""

import re
import unicodedata

from heedful.readers.tables.values import text_of

CLOCK = r"-?\d{1,3}[:：]\d\d?(?:[:：]\d\d?)?(?:[.,]\d{1,9})?"

_TIME = re.compile(
    rf"[\[(]?(?:0 days )?({CLOCK}|-?\d{{1,6}}(?:[.,]\d+)?)(?: ?(?:s|秒))?(?: ?(?:-+>?|–) ?{CLOCK})?[\])]?"
)


def seconds_of(value: object) -> float | None:
    """From 83.5, 1:23.5 or 00:01:23,500. Teams writes negative times for words said as the recording starts."""
    if not (time := _TIME.fullmatch(unicodedata.normalize("NFKC", text_of(value)[:80]).strip())):
        return None
    parts = time[1].replace(",", ".").split(":")
    return 0.0 if time[1][0] == "-" else sum(float(part) * 60.0**at for at, part in enumerate(reversed(parts)))
