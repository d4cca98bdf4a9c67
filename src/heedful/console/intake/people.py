"""Finding the person behind a post."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, insert, select, true, update

from heedful.console.privacy.marks import forms_of
from heedful.console.store.post_tables import people


def find_person(connection: Connection, account: str | None, name: str | None) -> int | None:
    """By account, or else by name, so that an upload and a webhook agree. Two accounts are never one person."""
    if account and (found := connection.scalar(select(people.c.id).where(people.c.account == account))):
        return int(found)
    named = select(people.c.id).where(people.c.name.in_(forms_of(name))).order_by(people.c.id.desc()).limit(1)
    return connection.scalar(named.where(people.c.account.is_(None)) if account else named) if name else None


def candidates(connection: Connection, account: str | None, name: str | None) -> list[int]:
    """Everyone whom a request from the site may mean. Discourse's ids may coincide with another source's."""
    named: ColumnElement[bool] = people.c.name.in_(forms_of(name))
    if account:
        on_discourse = (people.c.account == discourse_account(account)) & (named if name else true())
        if found := connection.scalars(select(people.c.id).where((people.c.account == account) | on_discourse)).all():
            return list(found)
        named &= people.c.account.is_(None)
    return list(connection.scalars(select(people.c.id).where(named))) if name else []


def discourse_account(user_id: object) -> str:
    return f"discourse {user_id}"


def save_person(
    connection: Connection, person_id: int | None, account: str | None, name: str | None, now: datetime
) -> int:
    if person_id is None:
        added = insert(people).returning(people.c.id)
        return int(connection.execute(added, {"account": account, "name": name, "created_at": now}).scalar_one())
    if account and name:
        connection.execute(update(people).where(people.c.id == person_id).values(account=account, name=name))
    return person_id
