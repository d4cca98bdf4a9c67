"""One SQLite file of results. Whatever goes wrong with it costs time, and never changes a result."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from heedful.encoder.cache import arithmetic
from heedful.errors import InputError
from heedful.workflows.cache.keys import step_digest

CachePath = str | os.PathLike[str] | None
Found = TypeVar("Found")

FILE = ".heedful-cache.sqlite"

_ROWS_AT_ONCE = 900  # under every SQLite's limit on parameters, and so that other processes get their turn
_PATIENCE = 60  # seconds
_SEAL = 8  # bytes
_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")
_log = logging.getLogger(__name__)


class Cache:
    """Without a folder it keeps nothing. `key` names a step and its models, and a digest names what it read."""

    def __init__(self, folder: CachePath = None) -> None:
        self._file = None if folder is None else Path(folder, FILE)
        try:
            self._create()
        except OSError as error:
            cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(f"Cannot keep a cache in {folder}: {cause}. Name another folder with --cache.") from None

    def get(self, key: object, kind: type[Found], digests: Sequence[bytes]) -> dict[bytes, Found]:
        found: dict[bytes, Found] = {}

        def select(database: sqlite3.Connection) -> None:
            step, decode = _as_computed_here(key), msgspec.msgpack.Decoder(kind).decode
            for start in range(0, len(digests), _ROWS_AT_ONCE):
                wanted = {_row_key(step, digest): digest for digest in digests[start : start + _ROWS_AT_ONCE]}
                query = f"SELECT key, value FROM results WHERE key IN ({','.join('?' * len(wanted))})"
                for row, value in database.execute(query, list(wanted)).fetchall():
                    if row in wanted and isinstance(value, bytes) and value == _sealed(row, value[_SEAL:]):
                        found[wanted[row]] = decode(value[_SEAL:])

        if digests:
            self._use(select)
        return found

    def put(self, key: object, results: Mapping[bytes, Any]) -> None:
        """They are committed at once, so that a killed run loses only the chunk in hand."""

        def insert(database: sqlite3.Connection) -> None:
            step = _as_computed_here(key)
            rows = {_row_key(step, digest): msgspec.msgpack.encode(result) for digest, result in results.items()}
            sealed = [(row, _sealed(row, value)) for row, value in rows.items()]
            with database:
                database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", sealed)

        self._use(insert)

    def _create(self) -> None:
        if self._file:
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self._file.touch(mode=0o600, exist_ok=False)  # SQLite gives its journal the same mode

    def _use(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if not self._file:
            return
        try:
            self._create()
            with closing(sqlite3.connect(self._file, timeout=_PATIENCE)) as database:
                database.text_factory = bytes
                database.execute("PRAGMA synchronous = OFF")  # a power cut may damage it, which the seals would show
                database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)")
                work(database)
        except (sqlite3.Error, UnicodeDecodeError, OSError) as error:  # an error may quote a damaged schema
            if not isinstance(error, OSError) and not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                with suppress(OSError):
                    self._file.unlink(missing_ok=True)
                    _log.warning("The cache in %s was damaged, so it starts again.", self._file.parent)
                    return
            _log.warning("The cache in %s cannot be used (%s). This run goes on without it.", self._file.parent, error)
            self._file = None


def _as_computed_here(key: object) -> bytes:
    return step_digest((arithmetic(), key))


def _row_key(step: bytes, digest: bytes) -> bytes:
    return hashlib.sha256(step + digest).digest()[:16]


def _sealed(row: bytes, value: bytes) -> bytes:
    """SQLite does not notice a changed byte in a value, or an index that points to another row."""
    return hashlib.sha256(row + value).digest()[:_SEAL] + value
