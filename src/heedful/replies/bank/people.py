"""The people behind the bank: who may be asked to answer, and the histories that make their portraits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from heedful.records import Post
from heedful.replies.bank.entries import Entry, rows_by
from heedful.replies.bank.search import Bank
from heedful.replies.messages import PostFeatures
from heedful.replies.results import PastReply, Supporter
from heedful.replies.threads import Histories

_SUPPORTERS, _REPLIES_COUNTED = 5, 3
_HARMFUL = ("hidden", "contact", "doses", "self-harm", "abusive")
_MOST_HARMFUL = 0.25  # of someone's replies. Not none, since the tagger errs on a few of anyone's


class People:
    def __init__(
        self, bank: Bank, given: Sequence[Entry], is_well: Callable[[str], bool], approved: Collection[str] | None
    ) -> None:
        """`given` are the posts that came with the help posts, linked among themselves."""
        self._bank, self._given, self._is_well, self._approved = bank, given, is_well, approved
        self._given_by = rows_by(given, lambda entry: entry.author)
        self._may_ask: dict[str | None, bool] = {None: False}
        self._histories: dict[str, tuple[Histories, dict[str, Entry]]] = {}

    def may_ask(self, author: str | None) -> bool:
        if author is not None and author not in self._may_ask:
            bank = self._bank
            replies = [bank.reasons[row] for row in bank.by_author[author] if bank.entries[row].is_reply]
            self._may_ask[author] = (
                (self._approved is None or author in self._approved)
                and sum(reason in _HARMFUL for reason in replies) <= _MOST_HARMFUL * len(replies)
                and self._is_well(author)
            )
        return self._may_ask[author]

    def supporters(self, fitting: Iterable[tuple[Entry, float]]) -> tuple[Supporter, ...]:
        """Given replies, best first. A second and third that fit count for less, so that volume alone cannot win."""
        own: dict[str, dict[bytes, PastReply]] = defaultdict(dict)  # by their words, so that copies count once
        for reply, score in fitting:
            if reply.author is not None and self.may_ask(reply.author):
                own[reply.author].setdefault(reply.digest, PastReply(reply.id, round(score, 4)))
        best = {name: tuple(past.values())[:_REPLIES_COUNTED] for name, past in own.items()}
        found = [Supporter(name, past[0].score, past) for name, past in best.items()]
        found.sort(key=lambda one: -sum(past.score / 4**place for place, past in enumerate(one.replies)))
        return tuple(found[:_SUPPORTERS])

    def history(self, writer: Entry, thread: str, asked: Post, count: int) -> list[PostFeatures]:
        """Of the writer of a post in `thread`. The id of `asked` names the help post's thread."""
        if not count or writer.author is None:
            return []
        if writer.author not in self._histories:
            self._histories[writer.author] = self._written(writer.author)
        histories, entries = self._histories[writer.author]
        return [
            entries[post.id].content.portrait for post in histories.of(Post(thread, "", writer.author), asked, count)
        ]

    def thread_of(self, given: Entry) -> str:
        """One name for a thread, whether the bank holds it or not."""
        return str(min(self._bank.own_threads.of(self._given[given.top]), default=f"given {given.top}"))

    def _written(self, author: str) -> tuple[Histories, dict[str, Entry]]:
        stored = [self._bank.entries[row] for row in self._bank.by_author.get(author, ())]
        known = {entry.digest for entry in stored}
        given = [self._given[row] for row in self._given_by.get(author, ()) if self._given[row].digest not in known]
        threads = [*(str(entry.top) for entry in stored), *map(self.thread_of, given)]
        entries = {f"post {at}": entry for at, entry in enumerate([*stored, *given])}
        posts = [
            Post(key, "", author, time=entry.time, parent=thread)
            for (key, entry), thread in zip(entries.items(), threads, strict=True)
            if entry.content.features
        ]
        return Histories(posts), entries
