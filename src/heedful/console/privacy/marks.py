"""Hashes by which an erased person or post is recognised, should it come again."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, false, insert, select

from heedful.console.store.site_tables import erasures
from heedful.records import Post, composed


def mark(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def digest(post: Post) -> str:
    return mark(post.id, post.title, post.text)


def person_marks(account: str | None, name: str | None) -> list[str]:
    """The surest first."""
    return [*([mark("account", account)] if account else []), *(mark("name", form) for form in forms_of(name))]


def forms_of(name: str | None) -> list[str]:
    """A name as given, and with its accents as part of their letters or after them."""
    return list(dict.fromkeys([name, composed(name), unicodedata.normalize("NFD", name)])) if name else []


def store_marks(connection: Connection, marks: Mapping[str, datetime]) -> None:
    connection.execute(delete(erasures).where(erasures.c.mark == bindparam("own")), [{"own": own} for own in marks])
    connection.execute(insert(erasures), [{"mark": own, "at": at} for own, at in marks.items()])


def was_erased(connection: Connection, words: str, writer: Iterable[str], written: datetime | None) -> bool:
    """This very text, or any post that its writer began before their erasure, however it was edited since."""
    earlier = erasures.c.mark.in_(writer) & (erasures.c.at >= written) if written else false()
    return connection.scalar(select(erasures.c.at).where((erasures.c.mark == words) | earlier).limit(1)) is not None
