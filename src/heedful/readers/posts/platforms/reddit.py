"""Reddit dumps: comments and submissions."""

import re
from collections.abc import Iterable, Iterator, Set

from heedful.readers.tables.table import Draft
from heedful.readers.tables.values import is_set, name_of

_KIND_PREFIX = re.compile(r"^t[13]_")


def recognises(names: Set[str]) -> bool:
    return not names.isdisjoint({"createdutc", "linkid", "selftext"})


def adjust(drafts: Iterable[Draft]) -> Iterator[Draft]:
    for draft in drafts:
        cells, fields = draft.cells, draft.fields
        for field in ("id", "parent", "thread"):
            if name := name_of(fields.get(field)):
                fields[field] = _KIND_PREFIX.sub("", name)
        if "selftext" in cells and not name_of(fields.get("thread")):
            fields["thread"] = fields.get("id")
        if link := name_of(cells.get("permalink")):  # a submission's `url` is what it links to
            fields["url"] = f"https://www.reddit.com{link}" if link.startswith("/") else link
        if name_of(cells.get("isself")) and not is_set(cells["isself"]):
            fields["attachment"] = True
        if name_of(cells.get("removedbycategory")) in ("deleted", "author"):
            fields["withdrawn"] = True
        if name_of(fields.get("author")) == "AutoModerator":
            fields["relayed"] = True
        yield draft
