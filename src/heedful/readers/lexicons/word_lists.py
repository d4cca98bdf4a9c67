"""Named lists of terms from any of their formats: checked, joined by name, and with the lists that they include."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from heedful.errors import InputError
from heedful.readers.lexicons.dictionary_text import MAX_LISTS, MAX_TERM_CHARACTERS
from heedful.readers.lexicons.list_formats import SEPARATOR, entries_in
from heedful.readers.report import printable
from heedful.text.terms.lists import spellings_of
from heedful.text.tokens import normalise

MAX_TERMS = 1_000_000  # counted once for each list that holds or includes them

_WRAPPING = re.compile(r"""^(?:[-*•] +|\d{1,3}[.)] +)?[\["“'‘]*|[\]"”'’]+$""")


def read_word_lists(path: str | os.PathLike[str], encoding: str | None = None) -> dict[str, list[str]]:
    """The lists in a file, or in the .txt files of a folder, with every `@other` replaced by that list's terms."""
    path = Path(path)
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".txt" and file.name[0] != ".")
    lists: dict[str, dict[str, str]] = {}  # each term with its place
    places: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for place, name, written in (entry for file in files for entry in entries_in(file, encoding)):
        name = printable(name.strip().strip("\"'"))
        name = spellings.setdefault(_plain(name), name)  # "Sleep" and "sleep" are one list
        places.setdefault(name, place)
        lists.setdefault(name, {}).update(dict.fromkeys(_terms(written, place), place))
        if len(lists) > MAX_LISTS:
            raise InputError(f"{place}: there are over {MAX_LISTS:,} lists. Check that lists' names come first.")
    if not lists:
        raise InputError(f"{printable(str(path))}: it holds no word list. Write [name] in a .txt file, then its terms.")
    whole, size = {}, 0
    for name in lists:
        whole[name] = _with_included(name, lists, spellings)
        if not whole[name]:
            raise InputError(f"{places[name]}: the list {name!r} has no terms. Add some, or remove the list.")
        if (size := size + len(whole[name])) > MAX_TERMS:
            raise InputError(f"{places[name]}: the lists hold over {MAX_TERMS:,} terms. Use fewer.")
    return whole


def _plain(name: str) -> str:
    return normalise(name).strip(" .")


def _terms(written: str, place: str) -> Iterator[str]:
    for cell in SEPARATOR.split(written):
        term = cell.strip()
        if len(term) > MAX_TERM_CHARACTERS:
            raise InputError(f"{place}: a term is over {MAX_TERM_CHARACTERS} characters. Put commas between terms.")
        if not (term.isascii() and term.removeprefix("=").isalnum()):
            term = _WRAPPING.sub("", term).strip()
            if term and (term[0] == "*" or not spellings_of(term)):
                raise InputError(f"{place}: a term can match nothing. Write words or emoji, and any * at a word's end.")
        if term:
            yield term


def _with_included(name: str, lists: dict[str, dict[str, str]], spellings: dict[str, str]) -> list[str]:
    terms: dict[str, None] = {}
    names, seen = [name], {name}
    for current in names:
        for term, place in lists[current].items():
            if term[0] != "@":
                terms[term] = None
            elif (other := spellings.get(_plain(term[1:]))) is None:
                raise InputError(f"{place}: no list is named {printable(term[1:])!r}. Check the name after the @.")
            elif other not in seen:
                seen.add(other)
                names.append(other)
    return list(terms)
