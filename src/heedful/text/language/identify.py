"""Which language a normalised sentence is in. "other" sends its writer to a human, so it needs real words."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

from heedful.text.characters import HAN, HAN_CHARACTER
from heedful.text.language.foreign_words import is_foreign

Language = Literal["en", "zh", "other"]

_KANA = re.compile("[ぁ-ゖァ-ヺ]")
# Chinese writers borrow の, and kaomoji borrow つ and single kana.
_JAPANESE_WORD = re.compile(f"[{HAN}](?![のつっ])[ぁ-ゖ]|[ぁ-ゖァ-ヺ]{{3}}")
_BEYOND_LATIN = re.compile("[\u0370-\u1cff\u1f00-\u1fff\u2d00-\u2dff\u3040-\u30ff\ua000-\ud7ff][^a-z]*+")


def language_of(sentence: str) -> Language:
    if not sentence.isascii():
        if han := len(HAN_CHARACTER.findall(sentence)):
            is_japanese = _JAPANESE_WORD.search(sentence) and 4 * len(_KANA.findall(sentence)) >= han
            return "other" if is_japanese else "zh"
        if any(map(_has_words, _BEYOND_LATIN.findall(sentence))):
            return "other"
    return "other" if is_foreign(sentence) else "en"


def _has_words(stretch: str) -> bool:
    """Kaomoji mix scripts and mirror their letters. Words put several different letters of one script together."""
    for script, run in groupby(stretch.replace(" ", ""), _script):
        letters = set(run)
        needed = 2 if script == "HANGUL SYLLABLE" else 3
        if script and len(letters) >= needed:
            return True
    return False


def _script(character: str) -> str:
    name = unicodedata.name(character, "")
    if unicodedata.category(character)[0] not in "LM" or name.startswith(("LATIN", "MODIFIER", "COMBINING")):
        return ""
    if name.startswith("HANGUL"):
        return "HANGUL SYLLABLE" if "SYLLABLE" in name else ""  # lone jamo are emoticons
    return name.partition(" ")[0]
