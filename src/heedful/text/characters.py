"""One spelling for every way of typing a character."""

import re
import unicodedata
from functools import cache
from typing import Any

from heedful.text.mapped import MappedText
from heedful.text.memo import Memo

# Bodies of character classes.
HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
EMOJI = "\u231a-\u23ff\u2600-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
HAN_CHARACTER = re.compile(f"[{HAN}]")

_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼʻ´′", "'"),
    **dict.fromkeys("“”„‟″«»「」『』", '"'),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\u2800\u3164\u1160", " "),  # blanks that Unicode calls symbols or letters
    "\n": "\n",
    "İ": "i",
    "ı": "i",
    "妳": "你",
}
_STYLED_LETTER = re.compile(r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER) ([A-Z])")
_VARIATION_SELECTOR = re.compile("[\u034f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_CRLF = re.compile(r"\r\n")
_ASCII_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")
_WITH_MARKS = re.compile(r"(?s).[\u0300-\u036f\u0489\u3099\u309a]+")
_LOOSE_MARK = re.compile(r"[\u0300-\u036f\u0489]")
# Taiwan writes the particle 着 as 著, which opencc leaves alone because of words like 著名.
_PARTICLE_ZHE = re.compile("(?<![显名原土巨专编卓])著(?![名作称])")


def fold(mapped: MappedText) -> MappedText:
    """Lower-case plain forms, simplified Chinese, no invisible characters, and only " " and "\\n" as whitespace."""
    if mapped.text.isascii() and not _ASCII_CONTROL.search(mapped.text):
        return mapped.swap(mapped.text.lower())
    mapped = mapped.replace(_CRLF, "\n")
    forms = list(map(_FOLDED.__getitem__, mapped.text))
    folded = "".join(forms)
    if len(folded) != len(forms) or not all(forms):
        mapped = mapped.edit((index, index + 1, form) for index, form in enumerate(forms) if len(form) != 1)
    mapped = mapped.swap(_PARTICLE_ZHE.sub("着", folded) if "著" in folded else folded)
    if unicodedata.is_normalized("NFC", mapped.text) and not _LOOSE_MARK.search(mapped.text):
        return mapped
    return mapped.edit((*match.span(), _compose(match[0])) for match in _WITH_MARKS.finditer(mapped.text))


def _compose(marked: str) -> str:
    """Join a letter to its accents. Marks that join nothing are decoration, such as a strike-through."""
    return unicodedata.normalize("NFC", marked[:3])[0]


def _fold_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if character.isspace():
        return " "
    if unicodedata.category(character) in ("Cc", "Cf", "Cs") or _VARIATION_SELECTOR.match(character):
        return ""
    if styled := _STYLED_LETTER.fullmatch(unicodedata.name(character, "")):
        return styled[1].lower()
    plain = unicodedata.normalize("NFKC", character).casefold()
    if HAN_CHARACTER.match(plain):
        # One character at a time: by phrase, the result would depend on the markup and script around it.
        plain = _simplifier().convert(plain)
    return "".join(_PLAIN.get(part, part) for part in plain)


_FOLDED = Memo(_fold_character)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")
