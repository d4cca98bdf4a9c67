"""Posts from the site's own code."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Request
from msgspec import Meta, Struct

from heedful.console.intake.posts import Incoming, receive
from heedful.console.store.columns import storable
from heedful.console.web.access import token_holder
from heedful.console.web.api.bodies import body_of, name_in, parsed
from heedful.console.web.limits import JSON_BYTES, POSTS_A_REQUEST
from heedful.console.web.visit import Visit
from heedful.readers.posts.identity import Authors
from heedful.readers.posts.times import parse_time
from heedful.records import Post

router = APIRouter(max_body_size=JSON_BYTES, dependencies=[token_holder("posts")])


class SentPost(Struct, forbid_unknown_fields=True):  # or the words under a misspelt name would go unread
    id: Annotated[str, Meta(min_length=1)] | int
    text: str
    title: str | None = None
    author: str | int | None = None
    author_id: str | int | None = None
    time: datetime | float | None = None
    edited_at: datetime | float | None = None
    version: int = 0
    thread: str | int | None = None
    parent: str | int | None = None
    url: str | None = None
    withdrawn: bool = False
    attachment: bool = False
    private: bool = False

    def incoming(self) -> Incoming:
        name, account = name_in(self.author), name_in(self.author_id)
        # As in a file, "Anonymous" and the like are many people, whatever id they share.
        name, account = (name, Authors().resolve(None, account)) if Authors().resolve(name, account) else (None, None)
        post = Post(
            str(self.id),
            self.text,
            name,
            self.title or "",
            parse_time(self.time, None) if self.time else None,
            name_in(self.thread),
            name_in(self.parent),
            self.url,
            withdrawn=self.withdrawn,
            attachment=self.attachment,
        )
        edited_at = parse_time(self.edited_at, None) if self.edited_at else None
        return Incoming(post, account, self.version, edited_at, private=self.private)


_OneOrMany = SentPost | Annotated[list[SentPost], Meta(max_length=POSTS_A_REQUEST)]


@router.post("/api/posts")
def add_posts(request: Request, body: Annotated[bytes, Depends(body_of)]) -> dict[str, list[dict[str, str]]]:
    visit, sent = Visit.of(request), parsed(body, _OneOrMany)
    posts = [each.incoming() for each in (sent if isinstance(sent, list) else [sent])]
    with visit.store.write() as connection:
        outcomes = [receive(connection, incoming, "api", visit.now) for incoming in posts]
    visit.console.background.wake()
    return {"posts": [{"id": storable(i.post.id), "outcome": o} for i, o in zip(posts, outcomes, strict=True)]}
