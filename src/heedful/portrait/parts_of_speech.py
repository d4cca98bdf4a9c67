"""Parts of speech, from word tables: TextBlob's for English, corrected by the word before, and jieba's for Chinese."""

import re
import tomllib
from functools import cache
from pathlib import Path

from heedful.text.memo import Memo
from heedful.text.package_data import data_file
from heedful.text.terms.inflections import kinds_of
from heedful.text.tokens import HAN_RUN, is_word, tokens_of, unglued

_TAGS = tomllib.loads(Path(__file__).with_name("tags.toml").read_text(encoding="utf-8"))
PARTS_OF_SPEECH = tuple(_TAGS)

_ENDINGS = {"ly": "adverb", "ing": "verb", "ed": "verb", "ful": "adjective", "less": "adjective", "ish": "adjective"}
_BEFORE_VERB = re.compile(r"i|we|they|he|she|to|can|could|will|would|should|must|might|gonna|wanna|\w+(?:n't|'ll|'d)")
_LEADS_TO_VERB = Memo(_BEFORE_VERB.fullmatch)
_BEFORE_NOUN = frozenset({"a", "an", "the", "my", "your", "his", "our", "their", "some", "any", "no", "of", "for"})


def parts_of_speech(text: str) -> list[str]:
    """One for each word of a normalised sentence. A contraction is one word: "i'm" a pronoun, "can't" an auxiliary."""
    parts = []
    for index, run in enumerate(HAN_RUN.split(text)):
        parts += _chinese(run) if index % 2 else _english(tokens_of(run))
    return parts


def _chinese(run: str) -> list[str]:
    import rjieba

    words, tags = _listed("zh", "words"), _listed("zh", "tags")
    tagged = (pair for piece in unglued(run) for pair in rjieba.tag(piece, False))
    return [words.get(word) or tags.get(tag, "other") for word, tag in tagged]


def _english(tokens: list[str]) -> list[str]:
    parts = []
    for before, word, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if not (part := _USUAL[word]):
            continue
        if part == "verb" and before in _BEFORE_NOUN and "noun" in kinds_of(word):
            part = "noun"
        elif word == "to" and after and (_USUAL[after] == "auxiliary" or "verb" in kinds_of(after)):
            part = "particle"
        elif (part in ("noun", "adjective") or word == "like") and _LEADS_TO_VERB[before]:
            part = "verb" if "verb" in kinds_of(word) else part
        parts.append(part)
    return parts


def _usual(word: str) -> str:
    """Empty for a token that is no word."""
    if not is_word(word):
        return ""
    if word[0].isdigit():
        return "numeral"
    if part := _english_words().get(word) or _english_words().get(word.partition("'")[0]):
        return part
    return next((part for ending, part in _ENDINGS.items() if word.endswith(ending)), "noun")


_USUAL = Memo(_usual)


@cache
def _english_words() -> dict[str, str]:
    """Each word's commonest part of speech."""
    table = data_file("textblob", "en/en-lexicon.txt").read_text(encoding="utf-8")
    tags = _listed("en", "tags")
    rows = [(word, tags.get(tag, "other")) for word, tag in re.findall(r"(?m)^(\w\S*) ([A-Z$]+)", table)]
    # Our text is in lower case, so a capitalised entry counts only where there is no other.
    return {word.lower(): part for word, part in rows} | dict(rows) | _listed("en", "words")


@cache
def _listed(language: str, kind: str) -> dict[str, str]:
    return {item: part for part, lists in _TAGS.items() for item in lists.get(language, {}).get(kind, "").split()}
