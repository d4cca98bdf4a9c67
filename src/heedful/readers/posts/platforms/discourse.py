"""Discourse: Data Explorer results, posts from its API and a member's own archive."""

import re
from collections.abc import Iterable, Iterator, Set
from itertools import islice

from heedful.readers.tables.table import Draft
from heedful.readers.tables.values import class_of, name_of, unless_null

_PAGE = 10_000  # Data Explorer's cap, so a reply finds its parent in whatever order a page is sorted
_SYSTEM_TYPES = ("2", "3", "moderator_action", "small_action")
_POST_URL = re.compile(r"/t/[^/]++/(\d++)(?:/(\d++))?")
_ARCHIVE_NAME = re.compile(r"user_archive-([^/\\]+?)-\d{6}-\d{6}")


def recognises(names: Set[str]) -> bool:
    if "topicid" in names and not names.isdisjoint({"raw", "cooked", "posttype"}):
        return True
    return "replytopostnumber" in names or "postraw" in names or names >= {"postnumber", "topicid"}


class Topics:
    """Replies name their parent by its number in the topic, which may be on an earlier page of the export."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}  # "topic/number" -> post id
        self._titled: set[str | None] = set()

    def adjust(self, drafts: Iterable[Draft], file_name: str) -> Iterator[Draft]:
        drafts = iter(drafts)
        while page := list(islice(drafts, _PAGE)):
            for draft in page:
                if "postraw" in draft.cells and "ispm" in draft.cells:
                    _adjust_archived(draft, file_name)
                if post_id := name_of(draft.fields.get("id")):
                    self._ids[_key(draft, _number(draft, "postnumber"))] = post_id
            for draft in page:
                self._adjust(draft)
                yield draft

    def _adjust(self, draft: Draft) -> None:
        cells, fields = draft.cells, draft.fields
        if _number(draft, "posttype") in _SYSTEM_TYPES:
            draft.skip = "from the system"
        if (_number(draft, "userid") or "").startswith("-"):  # system, discobot and plugins that post for someone
            fields["relayed"] = True
        number, topic = _number(draft, "postnumber"), name_of(fields.get("thread"))
        answers = _number(draft, "replytopostnumber") or ("1" if number not in (None, "1") else None)
        if answers and not unless_null(fields.get("parent")):
            fields["parent"] = self._ids.get(_key(draft, answers), _key(draft, answers))
        # Every row repeats the topic's title, but only the first post's writer wrote it.
        if answers or (number is None and topic in self._titled):
            fields["title"] = None
        else:
            fields.setdefault("title", cells.get("topictitle"))
            if topic:
                self._titled.add(topic)


def _adjust_archived(draft: Draft, file_name: str) -> None:
    """The archive is one member's, and only its file name says whose."""
    owner = _ARCHIVE_NAME.search(file_name)
    draft.fields.setdefault("author", owner[1] if owner else file_name)
    if url := _POST_URL.search(name_of(draft.fields.get("url")) or ""):
        draft.fields["thread"], draft.cells["postnumber"] = url[1], url[2] or "1"
        draft.fields.setdefault("id", _key(draft, url[2] or "1"))


def _number(draft: Draft, column: str) -> str | None:
    return class_of(unless_null(draft.cells.get(column)))


def _key(draft: Draft, number: str | None) -> str:
    return f"{class_of(draft.fields.get('thread')) or 'topic'}/{number}"
