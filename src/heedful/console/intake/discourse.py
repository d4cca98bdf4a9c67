"""Discourse's webhook, and its posts as the webhook and the API both give them."""

import hmac
import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, update

from heedful.console.intake.people import discourse_account
from heedful.console.intake.posts import Incoming, Outcome, store_post
from heedful.console.intake.sources import heard_from
from heedful.console.privacy.marks import digest
from heedful.console.store.post_tables import people, posts
from heedful.console.store.settings import SiteSettings, load_settings
from heedful.errors import InputError
from heedful.readers.posts.times import parse_time
from heedful.readers.tables.values import name_of, text_of
from heedful.records import Post

_SYSTEM_TYPES, _WHISPER = (2, 3), 4
_LAST_WORDS = timedelta(days=1)


def is_signed(body: bytes, signature: str | None, secret: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), (signature or "").encode(errors="replace"))


def receive_webhook(connection: Connection, body: bytes, event: str | None, now: datetime) -> Outcome:
    """For a signed body. The event's name is not signed, so nothing is lost or erased on its word."""
    try:
        payload = json.loads(body)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InputError("The webhook's body is not a JSON object. Set its content type to application/json.")
    if event == "user_destroyed" and isinstance(user := payload.get("user"), dict):
        theirs = people.c.account == discourse_account(user.get("id"))
        connection.execute(update(people).where(theirs).values(left_at=now))
    if "ping" in payload or "post" in payload:  # other events would hide that posts have stopped
        heard_from(connection, "discourse", now)
    settings = load_settings(connection)
    if "post" not in payload or (incoming := incoming_of(payload["post"], settings, event)) is None:
        return "ignored"
    if incoming.post.withdrawn and incoming.account is None:  # a deleted account's posts come without their author
        same = posts.c.external_id == incoming.post.id, posts.c.digest == digest(incoming.post)
        if connection.execute(update(posts).where(*same).values(withdrawn=True)).rowcount:
            return "repeat"
        if now - (incoming.post.time or now) > _LAST_WORDS:  # history, which may be an erased person's
            return "ignored"
    return store_post(connection, incoming, settings, now, source="discourse")


def incoming_of(given: object, settings: SiteSettings, event: str | None = None) -> Incoming | None:
    """None for a notice such as "closed this topic". An odd value in a minor field never costs the post."""
    if not isinstance(given, dict) or (post_id := _number(given, "id")) is None:
        raise InputError("Discourse sent a post without an id. Check that the address is a Discourse site's.")
    if given.get("post_type") in _SYSTEM_TYPES:
        return None
    user, topic, number = _number(given, "user_id"), _number(given, "topic_id"), _number(given, "post_number")
    answers = _number(given, "reply_to_post_number") or (1 if number not in (None, 1) else None)
    relayed = user is not None and user < 0  # the system and bots, which may post for someone
    post = Post(
        id=str(post_id),
        text=text_of(given.get("raw") or given.get("cooked")),
        author=None if relayed else name_of(given.get("username")),
        title="" if answers else text_of(given.get("topic_title")),  # only the first post's writer wrote it
        time=parse_time(given.get("created_at"), None),
        thread=name_of(topic),
        parent=f"{topic}/{answers}" if answers else None,
        url=f"{settings.discourse_url.rstrip('/')}/p/{post_id}" if settings.discourse_url else None,
        withdrawn=event == "post_destroyed" or any(map(given.get, ("deleted_at", "user_deleted", "hidden"))),
        relayed=relayed,
    )
    return Incoming(
        post,
        account=None if user is None or relayed else discourse_account(user),
        version=_number(given, "version") or 0,
        edited_at=parse_time(given.get("updated_at"), None),
        alias=f"{topic}/{number}",
        private=given.get("topic_archetype") == "private_message" or given.get("post_type") == _WHISPER,
        recovered=event == "post_recovered",
    )


def _number(given: Mapping[str, Any], field: str) -> int | None:
    try:
        return int(given[field])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
