"""Which post of an export is which post of the bank, and which of the bank's are gone."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from heedful.records import Post, oldest_first
from heedful.replies.bank.entries import Content, Entry, rows_by
from heedful.replies.results import LeftOut

_ROW_NUMBER = re.compile(r"(?:.*:)?row-\d+")


@dataclass(frozen=True)
class Export:
    """The posts of one file, whose ids are unique among them."""

    file: str  # a hash of its path. Empty for records and stdin
    posts: Sequence[Post]
    threaded: bool  # it has a column for parents or threads, even an empty one
    withdrawn: dict[str, LeftOut]  # by id, the posts that are deleted or hidden

    def entries(self, batch: int, is_list: bool) -> list[tuple[Entry, Post]]:
        entries = [Entry.of(post, is_list or post.parent is not None) for post in self.posts]
        for entry in entries:
            entry.file, entry.batch, entry.content = self.file, batch, Content(self.withdrawn.get(entry.id))
        return list(zip(entries, self.posts, strict=True))


def with_parents(export: Export, stored: Sequence[Entry]) -> Export:
    """Many forums give only a thread. Its oldest post, here or in the bank, is then the parent of the others."""
    if any(post.parent for post in export.posts):
        return export
    openers = rows_by(stored, lambda entry: None if entry.is_reply else entry.thread)
    here = {(post.thread, Entry.of(post, False).digest) for post in export.posts}
    by_time = sorted(export.posts, key=lambda post: oldest_first(post)[0])  # without times, the file's order
    first = {post.thread: post.id for post in reversed(by_time)}
    first |= {
        thread: stored[row].id for thread, (row, *_) in openers.items() if (thread, stored[row].digest) not in here
    }
    first |= {post.thread: post.id for post in export.posts if post.id == post.thread}
    channels = {thread for thread, rows in openers.items() if len(rows) > 1}  # where anyone may ask at any time

    def parent(post: Post) -> str | None:
        opens = post.thread is None or post.thread in channels or first[post.thread] == post.id
        return None if opens else first[post.thread]

    return replace(export, posts=[replace(post, parent=parent(post)) for post in export.posts])


def is_list_of_replies(export: Export, stored: Sequence[Entry], exports: Sequence[Export]) -> bool:
    """A file with no parents is a list of replies, unless something shows that its posts begin threads."""
    if any(post.parent or (post.thread and (post.title or post.thread == post.id)) for post in export.posts):
        return False
    if export.threaded and any(entry.parent for entry in stored):  # a day on which nobody answered
        return False
    answered = {entry.parent for row, entry in enumerate(stored) if entry.top == row}
    for other in exports:
        answered |= {post.parent for post in other.posts} - {post.id for post in other.posts}
    asked = {entry.digest for entry in stored if not entry.is_reply}
    return not any(post.id in answered or Entry.of(post, False).digest in asked for post in export.posts)


def _is_numbered(entry: Entry) -> bool:
    return bool(_ROW_NUMBER.fullmatch(entry.id))


def _name(entry: Entry) -> Hashable:
    """A row's number changes when rows are added, so a post without an id is known by its words."""
    return (entry.digest, entry.author) if _is_numbered(entry) else entry.id


def matching_rows(stored: Sequence[Entry], new: Sequence[Entry]) -> dict[int, int]:
    """The stored row of each new entry that has one. An id alone proves nothing, since every forum has a post 1."""
    ids, digests = {entry.id for entry in new}, {entry.digest for entry in new}
    by_name = rows_by(stored, lambda old: _name(old) if old.id in ids or old.digest in digests else None)
    rivals = {at: rows for at, entry in enumerate(new) if (rows := by_name.get(_name(entry)))}
    found: dict[int, int] = {}
    for at, rows in rivals.items():
        if same := [row for row in rows if stored[row].digest == new[at].digest]:
            found[at] = same[0]
            rows.remove(same[0])
    changed = {at: rows for at, rows in rivals.items() if rows and at not in found}
    # With no post in common, other words under a help post's id show another forum, not an edit.
    other_forum = not found and any(new[at].parent is None and not new[at].withdrawn for at in changed)
    for at, rows in changed.items():
        entry = new[at]
        for row in sorted(rows, key=lambda row: (stored[row].file != entry.file, -stored[row].batch)):
            old = stored[row]
            vouched = (entry.file and old.file == entry.file) or (entry.time and old.time) or not other_forum
            if vouched and not old.contradicts(entry):
                found[at] = row
                break
    return found | _given_ids(stored, new, found)


def _given_ids(stored: Sequence[Entry], new: Sequence[Entry], found: dict[int, int]) -> dict[int, int]:
    """Posts that their file had given without ids, as it does before --column id=NAME is added."""
    taken, numbered = set(found.values()), rows_by(stored, lambda old: _post(old) if _is_numbered(old) else None)
    free = {post: (row for row in rows if row not in taken) for post, rows in numbered.items()}
    rows = {at: next(free.get(_post(entry), iter(())), None) for at, entry in enumerate(new) if at not in found}
    return {at: row for at, row in rows.items() if row is not None}


def _post(entry: Entry) -> Hashable:
    return entry.file, entry.digest, entry.author, entry.time


def missing_rows(stored: Sequence[Entry], new: Sequence[Entry], matches: dict[int, int]) -> set[int]:
    """Many forums leave deleted posts out. So a file replaces its earlier self, and the threads that it repeats."""
    rows = set(matches.values())
    files = {stored[row].file for at, row in matches.items() if stored[row].file == new[at].file} - {""}
    repeats = any(new[at].is_reply and new[at].digest == stored[row].digest for at, row in matches.items())
    threads = {(row, stored[row].batch) for row in rows if repeats and not stored[row].is_reply}
    return {row for row, old in enumerate(stored) if old.file in files or (old.top, old.batch) in threads} - rows
