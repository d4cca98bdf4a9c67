"""Erasing a person or a transcript, for good."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, select

from heedful.console.alerts.outbox import call
from heedful.console.errors import Refused
from heedful.console.privacy.ledger import read_ledger, write_down
from heedful.console.privacy.marks import mark, person_marks, store_marks
from heedful.console.privacy.revocation import revoke_again
from heedful.console.privacy.scrub import note_erasure, scrub
from heedful.console.review.cases import OPEN, close, sum_up
from heedful.console.review.people import AT_RISK
from heedful.console.review.transcripts import own_transcript
from heedful.console.store import audit
from heedful.console.store.account_tables import accounts
from heedful.console.store.case_tables import cases, notes
from heedful.console.store.engine import Store
from heedful.console.store.post_tables import people, posts, transcripts
from heedful.console.store.site_tables import erasures

AT_ONCE = 500


def erase_person(store: Store, person_id: int, by: str, now: datetime, force: bool = False) -> bool:
    """Their posts, scores, cases, notes and suggestions. False if the files are still to be rewritten; upkeep will.

    Closing an account can be part of a crisis, so someone who may be at risk is erased only by force, with an alert.
    """
    with store.write() as connection:
        if (person := connection.execute(select(people).where(people.c.id == person_id)).first()) is None:
            raise Refused("not_found")
        if connection.scalar(select(people.c.id).where(people.c.id == person_id, AT_RISK)):
            if not force:
                raise Refused("at_risk")
            call(connection, "erased_at_risk", now)
        texts = connection.scalars(select(posts.c.digest).where(posts.c.person_id == person_id))
        _record(connection, store.folder, [*person_marks(person.account, person.name), *texts], now)
        connection.execute(delete(people).where(people.c.id == person_id))
        audit.record(connection, by, "erase_person", f"person {person_id}", now)
    return scrub(store)


def erase_transcript(store: Store, transcript_id: int, by: str, now: datetime) -> bool:
    with store.write() as connection:
        _record(connection, store.folder, [_transcript_mark(own_transcript(connection, transcript_id, by))], now)
        connection.execute(delete(transcripts).where(transcripts.c.id == transcript_id))
        audit.record(connection, by, "erase_transcript", f"transcript {transcript_id}", now)
    return scrub(store)


def erase_transcripts_of(store: Store, account_id: int, by: str, now: datetime) -> bool:
    """For an admin, unread, once the counsellor's account is disabled and they can no longer do it."""
    with store.write() as connection:
        disabled = select(accounts.c.name).where(accounts.c.id == account_id, accounts.c.disabled)
        if (name := connection.scalar(disabled)) is None:
            raise Refused("not_found")
        theirs = delete(transcripts).where(transcripts.c.counsellor == name)
        if gone := connection.execute(theirs.returning(*transcripts.c["id", "uploaded_at"])).all():
            _record(connection, store.folder, list(map(_transcript_mark, gone)), now)
        audit.record(connection, by, "erase_transcripts", f"{name}, {len(gone)}", now)
    return scrub(store)


def reapply(connection: Connection, recorded: Mapping[str, datetime], now: datetime) -> None:
    """Carry out the erasures that this database has not seen. What arrived after an erasure stays."""
    if not (missed := unseen(connection, recorded)):
        return
    for person in connection.execute(select(people)).all():
        # Only their surest mark, since two accounts may have had one name.
        if at := missed.get(person_marks(person.account, person.name)[0]):
            theirs = notes.c.case_id.in_(select(cases.c.id).where(cases.c.person_id == person.id))
            connection.execute(delete(notes).where(theirs, notes.c.at <= at))
            old = select(posts.c.id).where(posts.c.person_id == person.id, posts.c.received_at <= at)
            delete_posts(connection, connection.scalars(old).all(), now)
    texts = connection.execute(select(*posts.c["id", "digest"]))  # these find someone who was renamed meanwhile
    delete_posts(connection, [row.id for row in texts if row.digest in missed], now)
    for row in connection.execute(select(*transcripts.c["id", "uploaded_at"])).all():
        if _transcript_mark(row) in missed:
            connection.execute(delete(transcripts).where(transcripts.c.id == row.id))
    store_marks(connection, missed)
    note_erasure(connection)


def finish_erasures(store: Store, now: datetime) -> None:
    """After a crash, or after the database was restored by other means."""
    with store.write() as connection:
        recorded = read_ledger(store.folder)
        revoke_again(connection, unseen(connection, recorded), now)
        reapply(connection, recorded, now)


def known_erasures(connection: Connection) -> dict[str, datetime]:
    return {row.mark: row.at for row in connection.execute(select(erasures))}


def unseen(connection: Connection, recorded: Mapping[str, datetime]) -> dict[str, datetime]:
    seen = known_erasures(connection)
    return {own: at for own, at in recorded.items() if own not in seen or seen[own] < at}


def delete_posts(connection: Connection, ids: Sequence[int], now: datetime) -> None:
    """With whoever has no post left, and closing any case that has nothing left to read."""
    for start in range(0, len(ids), AT_ONCE):
        gone = delete(posts).where(posts.c.id.in_(ids[start : start + AT_ONCE])).returning(posts.c.person_id)
        writers = set(connection.scalars(gone))
        connection.execute(
            delete(people).where(people.c.id.in_(writers), ~exists().where(posts.c.person_id == people.c.id))
        )
        for case_id in connection.scalars(select(cases.c.id).where(cases.c.person_id.in_(writers), OPEN)).all():
            if not sum_up(connection, case_id, now):
                close(connection, case_id, "expired", audit.SYSTEM, now)


def _transcript_mark(row: Row[Any]) -> str:
    return mark("transcript", str(row.id), row.uploaded_at.isoformat())


def _record(connection: Connection, folder: Path, marks: Sequence[str], now: datetime) -> None:
    write_down(folder, marks, now)
    store_marks(connection, dict.fromkeys(marks, now))
    note_erasure(connection)
