"""People who were erased from an index. It keeps hashes of their names, so that no export brings them back."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from heedful.files import write_atomically
from heedful.replies.bank.entries import Content, Entry, rows_by
from heedful.replies.bank.links import still_answered

_FILE = ".heedful-erased"  # apart from the manifest and the editions, so that it outlasts --rebuild


def record_erased(index: Path, names: Iterable[str]) -> None:
    write_atomically(index / _FILE, b"\n".join(sorted(_recorded(index) | set(map(_hashed, names)))) + b"\n")


def never_erased(index: Path, names: Iterable[str]) -> set[str]:
    recorded = _recorded(index)
    return {name for name in names if _hashed(name) not in recorded}


def erased_rows(index: Path, entries: Sequence[Entry]) -> set[int]:
    if not (recorded := _recorded(index)):
        return set()
    by_author = rows_by(entries, lambda entry: entry.author)
    return {row for name, rows in by_author.items() if _hashed(name) in recorded for row in rows}


def without(entries: Sequence[Entry], rows: set[int]) -> list[Entry]:
    answered = {row for row in still_answered(entries, rows) if entries[row].is_reply}
    return [
        _place_of(entry) if row in answered else entry
        for row, entry in enumerate(entries)
        if row in answered or row not in rows
    ]


def _place_of(reply: Entry) -> Entry:
    """Only what keeps the answers to it in their thread."""
    return replace(reply, digest=b"", author=None, time=None, url=None, content=Content("deleted"))


def _recorded(index: Path) -> set[bytes]:
    return set((index / _FILE).read_bytes().split()) if (index / _FILE).exists() else set()


def _hashed(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest().encode()
