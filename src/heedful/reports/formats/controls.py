"""Characters that act on a terminal, a page or a spreadsheet instead of being shown."""

import re

# The body of a character class: C0 and C1 controls, line separators, direction controls and lone surrogates.
CONTROLS = r"\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"

_CONTROL = re.compile(rf"\r\n|(?!\n)[{CONTROLS}]")
_STAND_INS = {
    "\t": " ",
    **dict.fromkeys(["\r\n", *"\r\v\f\x85\u2028\u2029"], "\n"),
    **dict.fromkeys("\u061c\u200e\u200f", ""),  # phones put these direction marks into ordinary text
}


def inert(text: str) -> str:
    """The text with "\\n" as its only control character. The others leave a replacement mark."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda control: _STAND_INS.get(control[0], "\ufffd"), text)
