"""Connecting to SQLite or PostgreSQL, set up so that both keep what they acknowledge."""

import sqlite3
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url

from heedful.console.store.turns import WAIT_SECONDS
from heedful.errors import InputError

_POOL: dict[str, Any] = {"pool_size": 10, "max_overflow": 50, "pool_timeout": WAIT_SECONDS, "hide_parameters": True}


def address_of(url: str) -> URL:
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        address = URL.create("unknown")
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.drivername == "sqlite" and address.database not in (None, "", ":memory:"):
        return address
    raise InputError("--database must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def sqlite_engine(address: URL) -> Engine:
    engine = create_engine(address, connect_args={"timeout": WAIT_SECONDS, "isolation_level": None}, **_POOL)

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def postgresql_engine(address: URL) -> Engine:
    engine = create_engine(
        address,
        connect_args={
            "connect_timeout": 5,
            "tcp_user_timeout": 30_000,
            "keepalives_idle": 15,
            "client_encoding": "utf8",
        },
        isolation_level="READ COMMITTED",  # a writer must see what was committed while it waited for its turn
        pool_pre_ping=True,
        **_POOL,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: object) -> None:
        if connection.info.parameter_status("server_encoding") != "UTF8":
            raise InputError("The database cannot hold all text. Create it with: createdb -E UTF8 -T template0 NAME")
        connection.execute(f"SET synchronous_commit = on; SET lock_timeout = '{WAIT_SECONDS}s'; SET jit = off")
        connection.commit()

    return engine
