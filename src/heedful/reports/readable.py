"""A stored post as its writer meant it to look, in pieces that keep their offsets. Markup is left out, never obeyed."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from heedful.records import Evidence
from heedful.text.mapped import MappedText
from heedful.text.markup.tags import QUOTE_END, QUOTE_START
from heedful.text.markup.visible import visible_text

_LONGEST_EXCERPT = 240
_MAY_HOLD_MARKUP = re.compile(r"[<>\[*`]|&#?\w{1,30};|__|~~|\|\|")
_TOKEN = re.compile(f"[^ \n{QUOTE_START}{QUOTE_END}]++|(?s:.)")
_ENTITY = re.compile(r"&(?:amp;){0,3}(#?\w{1,30};)")
_ADDRESS = re.compile(r"\s*+<?(?:https?://|www\.)", re.IGNORECASE)
_LINE_BREAK = re.compile(r"[\r\n]|<br|\[br", re.IGNORECASE)


class Piece(NamedTuple):
    start: int
    end: int
    text: str  # original[start:end], or what that markup stands for
    quoted: bool


def readable_pieces(original: str) -> Iterator[Piece]:
    """What the model read, in the writer's own case and script."""
    if not _MAY_HOLD_MARKUP.search(original):
        yield Piece(0, len(original), original, False)
        return
    visible = visible_text(original)
    depth = position = 0
    for seen, start, end in _sources(visible):
        if seen in (QUOTE_START, QUOTE_END):
            depth += 1 if seen == QUOTE_START else -1
            continue
        if kept := _kept_of_gap(original[position:start]):
            yield Piece(position, start, kept, depth > 0)
        # One character may be read as several, and the break that ends a quote has no characters of its own.
        start = min(max(start, position), len(original))
        position = min(max(start, end), len(original))
        yield Piece(start, position, _shown(seen, original[start:position]), depth > 0)
    yield Piece(position, len(original), _kept_of_gap(original[position:]), False)


def excerpt(evidence: Evidence) -> str:
    text = "".join(piece.text for piece in readable_pieces(evidence.text)).strip() or evidence.text
    return text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "…"


def _sources(visible: MappedText) -> Iterator[tuple[str, int, int]]:
    """Each word with its place in the original, or each of its characters if markup runs through it."""
    for token in _TOKEN.finditer(visible.text):
        start, end = visible.span(*token.span())
        if end - start == len(token[0]):
            yield token[0], start, end
        else:
            for index in range(*token.span()):
                yield visible.text[index], *visible.span(index, index + 1)


def _shown(seen: str, source: str) -> str:
    if seen.isspace():
        if _ADDRESS.match(source):  # the model skips addresses, but a person may need them
            return source
        return "\n\n" if seen == "\n" else "\n" if _LINE_BREAK.search(source) else " "
    if seen == ":" and seen in source:  # the edge of a Discord emoji
        return seen
    entity = _ENTITY.fullmatch(source)
    return html.unescape(f"&{entity[1]}") if entity else source


def _kept_of_gap(gap: str) -> str:
    """The model also skips line breaks in Chinese and the invisible parts of emoji, which are not markup."""
    if gap.isspace():
        return gap
    return gap if all(unicodedata.category(character) in ("Cf", "Mn") for character in gap) else ""
