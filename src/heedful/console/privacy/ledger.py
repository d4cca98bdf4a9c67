"""Hashes of what was erased or revoked. It is a file beside the database, so that a restore cannot undo it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from heedful.console.errors import StoreUnavailable

LEDGER = "erasures.jsonl"


def write_down(folder: Path, marks: Iterable[str], at: datetime) -> None:
    try:
        with open(folder / LEDGER, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(b"\n" + msgspec.json.encode((at, list(marks))))  # a line torn by a crash spoils no later one
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise StoreUnavailable(f"{LEDGER} cannot be written: {error.strerror}") from None


def read_ledger(folder: Path) -> dict[str, datetime]:
    found: dict[str, datetime] = {}
    with suppress(FileNotFoundError), (folder / LEDGER).open("rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError):  # torn, so that erasure was never confirmed
                at, marks = msgspec.json.decode(line, type=tuple[datetime, list[str]])
                found |= {own: max(at, found.get(own, at)) for own in marks}
    return found
