"""One server or one restore at a time for a data folder, and for a database. The locks end with their process."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import Connection, exc

from heedful.console.errors import StoreUnavailable
from heedful.console.store.engine import DATABASE_FILE, Store
from heedful.errors import InputError

_SERVERS_LOCK = 0x68656565
# Without these, PostgreSQL would hold the lock of a machine that lost power for two hours.
_NOTICE_DEATH = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"


class SoleUse:
    def __init__(self, store: Store) -> None:
        self._store, self._held = store, ExitStack()
        self._session: Connection | None = None

    def __enter__(self) -> Self:
        folder, file = self._store.folder.resolve(), self._store.file and self._store.file.resolve()
        with ExitStack() as held:
            _lock_file(held, folder / "console.lock", f"in {folder}")
            if file and file != folder / DATABASE_FILE:
                own = "console.lock" if file.name == DATABASE_FILE else f"{file.name}.lock"
                _lock_file(held, file.with_name(own), f"from {file}")
            held.callback(self._end_session)
            self.keep()
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def keep(self) -> None:
        """PostgreSQL's lock ends with its connection, so after a restart of the database it is taken again."""
        if self._store.file:
            return
        if self._session:
            try:
                self._session.exec_driver_sql("SELECT 1")
                return
            except exc.DBAPIError:
                self._end_session()
        self._session = self._store.connect_apart()
        try:
            # The short wait is for the session of a server that has just been killed.
            self._session.exec_driver_sql(f"{_NOTICE_DEATH}; SET lock_timeout = '2s'")
            self._session.exec_driver_sql(f"SELECT pg_advisory_lock({_SERVERS_LOCK})")
        except exc.DBAPIError as error:
            self._end_session()
            if getattr(error.orig, "sqlstate", None) == "55P03":  # lock_not_available
                raise _in_use("from this database") from None
            raise StoreUnavailable("the database cannot be locked") from None

    def _end_session(self) -> None:
        if session := self._session:
            self._session = None
            session.invalidate()
            session.close()


def _lock_file(held: ExitStack, file: Path, place: str) -> None:
    try:
        held.enter_context(FileLock(file, mode=0o600).acquire(timeout=0))
    except Timeout:
        raise _in_use(place) from None
    except OSError as error:
        raise InputError(f"Cannot lock {file.parent}: {error.strerror}. Check its rights and the free space.") from None


def _in_use(place: str) -> InputError:
    return InputError(f"Another console is being served or restored {place}. Stop it first.")
