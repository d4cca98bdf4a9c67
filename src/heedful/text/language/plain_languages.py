"""A plain text's parts by language, for callers that cannot afford to find and identify every sentence."""

# ruff: noqa: SIM905
import re
from collections.abc import Iterator

from heedful.text.boundaries import sentence_spans
from heedful.text.language.identify import Language, language_of
from heedful.text.tokens import has_han, tokens_of

# Common in English and in no other language with its letters, and the reverse.
PLAINLY_ENGLISH = frozenset("about and because been but from it not she that the they this what with you".split())
_PLAINLY_FOREIGN = frozenset(
    """aku ako ang aqui avec bir che ei ein el en est esta estoy et eu ich ik ist jag je jeg ko las les mais meu mi
    muy nao nicht nie niet och og pas por que saya sie sono tidak uma una und une voy yang""".split()
)
_SHORT = 40  # tokens; longer English always has a common word
_BEYOND_LATIN = re.compile(r"[^\W\x00-\u024f]")
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]")


def parts_by_language(text: str, thorough: bool) -> Iterator[tuple[str, list[str], Language]]:
    """Each part of a normalised text, with its tokens. Unless `thorough`, what looks like English is taken for it."""
    if not thorough and _is_latin(text) and _looks_english(text, tokens := tokens_of(text)):
        yield text, tokens, "en"
        return
    for paragraph in text.split("\n\n"):
        for start, end in sentence_spans(paragraph):
            tokens = tokens_of(sentence := paragraph[start:end])
            is_english = not thorough and not has_han(sentence) and _looks_english(sentence, tokens)
            yield sentence, tokens, "en" if is_english else language_of(sentence)


def _looks_english(text: str, tokens: list[str]) -> bool:
    if not PLAINLY_ENGLISH.isdisjoint(tokens):
        return True
    is_unaccented = text.isascii() or not _OTHER_LETTER.search(text)
    return len(tokens) < _SHORT and is_unaccented and _PLAINLY_FOREIGN.isdisjoint(tokens)


def _is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_LATIN.search(text)
