"""Opening the database, and its two kinds of transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import URL, Connection, exc

from heedful.console.errors import BeingRewritten, StoreUnavailable
from heedful.console.store.databases import address_of, postgresql_engine, sqlite_engine
from heedful.console.store.models import ensure_model
from heedful.console.store.schema import migrate
from heedful.console.store.turns import Turns
from heedful.errors import InputError

DATABASE_FILE = "console.db"

_WRITERS_LOCK = 0x68656564


class Store:
    """A database, SQLite in `folder` unless `url` names another. The folder also holds the record of erasures."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        self.folder = folder
        self.refusals = 0  # transactions that the database could not serve
        self.turns = Turns()
        address = address_of(url) if url else URL.create("sqlite", database=str(folder / DATABASE_FILE))
        self.file = Path(address.database or "") if address.drivername == "sqlite" else None
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.file and not self.file.exists():
                self.file.touch(mode=0o600)
            if self.file and self.file.is_file():
                with suppress(PermissionError):  # then it is for its owner to decide
                    self.file.chmod(self.file.stat().st_mode & 0o700)  # as a copy may have lost its mode
        except OSError as error:
            raise InputError(f"Cannot write {error.filename}: {error.strerror}. Choose another place.") from None
        self._engine = sqlite_engine(address) if self.file else postgresql_engine(address)
        try:
            with self.migration() as connection:
                migrate(connection)
                ensure_model(connection, datetime.now(UTC))
        except (StoreUnavailable, exc.DatabaseError) as error:
            self.close()
            cause = error if isinstance(error, StoreUnavailable) else _first_line(error)
            raise InputError(f"Cannot open {self.file or address}: {cause}. Check its address and rights.") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view. It waits for no writer."""
        with self.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self, *, patient: bool = True) -> Iterator[Connection]:
        """On disk when the block ends. Writers take turns, so what one has read stays true until it commits."""
        with self._counting_refusals(), self.turns.take(patient), self._engine.connect() as connection:
            lock = "BEGIN IMMEDIATE" if self.file else f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
            connection.exec_driver_sql(lock)
            yield connection
            connection.commit()

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """SQLite alters a table by dropping it, which with foreign keys on would delete all that refers to it."""
        if not self.file:
            with self.write() as connection:
                yield connection
            return
        with self.connect() as connection:
            try:
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")  # which does nothing within a transaction
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                changed = connection.exec_driver_sql("SELECT total_changes()").scalar()
                if changed and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise InputError(f"Upgrading {self.file} would leave broken references. Nothing was changed.")
                connection.commit()
            finally:
                connection.invalidate()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """For upkeep that cannot run inside a transaction."""
        with self._counting_refusals(), self._engine.connect() as connection:
            yield connection

    def connect_apart(self) -> Connection:
        """One that stays open, outside any transaction, until the caller ends it."""
        with self._counting_refusals():
            return self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _counting_refusals(self) -> Iterator[None]:
        try:
            yield
        except BeingRewritten:
            raise
        except (StoreUnavailable, exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            self.refusals += 1
            raise StoreUnavailable(_first_line(error)) from None


def _first_line(error: Exception) -> str:
    """Later lines may quote a row."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
