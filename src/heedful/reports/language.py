"""The language of a report, and its interface words from words/."""

import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from heedful.records import Post, Turn
from heedful.text.characters import HAN_CHARACTER

Language = Literal["en", "zh"]


@cache
def interface_words(language: Language) -> dict[str, Any]:
    return tomllib.loads((files("heedful.reports") / "words" / f"{language}.toml").read_text("utf-8"))


def language_of_most(texts: Iterable[str]) -> Language:
    lead = sum(1 if HAN_CHARACTER.search(text) else -1 for text in texts)
    return "zh" if lead > 0 else "en"


def language_of_results(results: Iterable[object]) -> Language:
    """That of most of the posts or turns that the results hold."""
    return language_of_most(text for result in results for text in _texts_in(result))


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, Post):
        yield value.text or value.title
    elif isinstance(value, Turn):
        yield value.text
    elif held := getattr(value, "post", None) or getattr(value, "posts", None):  # nothing else there holds one
        yield from _texts_in(held)
    elif is_dataclass(value):
        for field in fields(value):
            yield from _texts_in(getattr(value, field.name))
    elif isinstance(value, tuple | list) and value and is_dataclass(value[0]):
        for item in value:
            yield from _texts_in(item)
