"""Merging exports into the bank: new and edited posts wait to be read, and those taken down lose their text."""

from collections.abc import Hashable, Sequence
from itertools import compress

from msgspec.structs import replace

from heedful.records import Post
from heedful.replies.bank.entries import Content, Entry
from heedful.replies.bank.erasure import without
from heedful.replies.bank.identity import Export, is_list_of_replies, matching_rows, missing_rows, with_parents
from heedful.replies.bank.links import still_answered
from heedful.replies.bank.upgrades import Outdated


class Update:
    """Leaves `entries` with their contents, but for those in `unread`, which the models have yet to read."""

    def __init__(
        self, stored: Sequence[Entry], exports: Sequence[Export], outdated: Outdated = Outdated.NOTHING
    ) -> None:
        self.entries = [replace(entry) for entry in stored]
        self._posts: dict[int, Post] = {}
        self._missed: set[int] = set()
        for export in exports:
            export = with_parents(export, self.entries)
            self._merge(export, is_list_of_replies(export, stored, exports))
        known = {(e.digest, e.is_reply): e.content for e in stored if not (e.withdrawn or outdated)}
        verdicts = {entry.digest: entry.content.verdict for entry in stored}
        self.unread: list[tuple[Post, list[Entry]]] = []
        copies: dict[Hashable, list[Entry]] = {}
        for row, post in self._posts.items():
            entry = self.entries[row]
            if entry.withdrawn and (entry.digest in verdicts or not (post.text or post.title)):
                entry.content = replace(entry.content, verdict=entry.content.verdict or verdicts.get(entry.digest))
            elif not entry.withdrawn and (entry.digest, entry.is_reply) in known:
                entry.content = known[entry.digest, entry.is_reply]
            else:
                same = copies.setdefault((entry.digest, entry.is_reply, entry.withdrawn), [])
                self.unread += [] if same else [(post, same)]
                same.append(entry)
        if outdated:
            self._read_again(outdated)
        self.dropped = self._drop(self._missed - self._posts.keys())

    def leave_out(self, rows: set[int]) -> None:
        """Unread, as if they had never been given."""
        gone = {id(self.entries[row]) for row in rows}
        staying = ((post, [own for own in copies if id(own) not in gone]) for post, copies in self.unread)
        self.entries, self.unread = without(self.entries, rows), [item for item in staying if item[1]]

    def _read_again(self, outdated: Outdated) -> None:
        """From the text that is stored, for posts that no export holds. What is left out has none, and stays out."""
        for row, entry in enumerate(self.entries):
            if row in self._posts or row in self._missed:
                continue
            if outdated is Outdated.VECTORS:
                entry.content = replace(entry.content, features=())
            if not entry.content.left_out and (entry.is_reply or outdated is Outdated.VECTORS):
                self.unread.append((Post(entry.id, entry.content.text, title=entry.content.title), [entry]))

    def _merge(self, export: Export, is_list: bool) -> None:
        pairs = export.entries(max((entry.batch for entry in self.entries), default=0) + 1, is_list)
        new = [entry for entry, _ in pairs]
        matches = matching_rows(self.entries, new)
        self._missed |= missing_rows(self.entries, new, matches)
        for at, (entry, post) in enumerate(pairs):
            if (row := matches.get(at)) is None:
                row, entry.top = len(self.entries), len(self.entries)
                self.entries.append(entry)
            else:
                old = self.entries[row]
                if old.withdrawn and old.file != entry.file:  # an older export must not bring it back
                    self._missed.discard(row)
                    continue
                if entry.withdrawn:
                    entry.content = replace(entry.content, verdict=old.content.verdict)
                    entry.author, entry.time = entry.author or old.author, entry.time or old.time
                    entry.is_reply, entry.parent = old.is_reply, old.parent
                entry.is_reply &= old.is_reply or entry.parent is not None
                entry.top, self.entries[row] = old.top, entry
            self._posts[row] = post

    def _drop(self, rows: set[int]) -> int:
        """Someone who deletes an urgent post is urgent still, so its verdict stays."""
        rows = {row for row in rows if not self.entries[row].withdrawn}
        for row in rows:
            verdict = self.entries[row].content.verdict
            self.entries[row].content = Content("deleted", verdict if verdict and verdict.urgent else None)
        gone = rows - still_answered(self.entries, rows)
        stays = (row not in gone or entry.content.verdict for row, entry in enumerate(self.entries))
        self.entries = list(compress(self.entries, stays))
        return len(rows)
