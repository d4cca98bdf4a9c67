"""A token or password that has been withdrawn stays so, even in a backup that was made while it worked."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlalchemy import Connection, select

from heedful.console.accounts import team
from heedful.console.accounts.tokens import revoke_token
from heedful.console.privacy.ledger import write_down
from heedful.console.privacy.marks import mark, store_marks
from heedful.console.store import audit
from heedful.console.store.account_tables import accounts, tokens
from heedful.console.store.engine import Store


@contextmanager
def changing_access(store: Store, now: datetime) -> Iterator[Connection]:
    """A transaction that records, among the erasures, each way in that it ends."""
    with store.write() as connection:
        before = _ways_in(connection)
        yield connection
        if ended := before - _ways_in(connection):
            write_down(store.folder, ended, now)
            store_marks(connection, dict.fromkeys(ended, now))


def revoke_again(connection: Connection, ended: Collection[str], now: datetime) -> list[str]:
    """The names of the accounts that are left without a password."""
    for own, token_id in _tokens(connection).items():
        if own in ended:
            revoke_token(connection, token_id, audit.SYSTEM, now)
    shut = [account for own, account in _accounts(connection).items() if own in ended]
    for account in shut:
        team.change(connection, account.id, password_hash=None, totp_secret=None)
        team.shut_out(connection, account.id)
        audit.record(connection, audit.SYSTEM, "reset_account", account.name, now)
    return sorted(account.name for account in shut)


def _ways_in(connection: Connection) -> set[str]:
    return {*_tokens(connection), *_accounts(connection)}


def _tokens(connection: Connection) -> dict[str, int]:
    live = connection.execute(select(tokens).where(tokens.c.revoked_at.is_(None)))
    return {mark("token", row.digest): row.id for row in live}


def _accounts(connection: Connection) -> dict[str, team.Account]:
    live = connection.execute(select(accounts).where(~accounts.c.disabled, accounts.c.password_hash.is_not(None)))
    return {mark("sign-in", row.password_hash, row.totp_secret, row.role): team.Account.of(row) for row in live}
