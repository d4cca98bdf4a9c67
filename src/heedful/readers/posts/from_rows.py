"""The one step from any table's rows to posts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from heedful.errors import InputError
from heedful.readers.limits import too_deep
from heedful.readers.options import DateOrder, ReadOptions
from heedful.readers.posts.drafts import Drafter
from heedful.readers.posts.identity import Authors, PostIds, ShortNames
from heedful.readers.posts.times import parse_time, with_date_order
from heedful.readers.report import ReadReport
from heedful.readers.tables.columns import Columns
from heedful.readers.tables.table import Draft, Table
from heedful.readers.tables.values import class_of, name_of, text_of, unless_null, without_point
from heedful.records import MAX_POST_CHARACTERS, Post, composed

_DELETION_NOTICE = re.compile(
    r"\s*+(?:\[(?:deleted|removed|deleted by user| Removed by (?:Reddit|moderator) )\]"
    r"|(?:<p>)?\((?:post|topic) (?:deleted|withdrawn) by author"
    r"(?:, will be automatically deleted in \d+ hours? unless flagged)?\)(?:</p>)?)\s*"
)


class PostMaker:
    """Lives for one call, so that ids and authors agree across its files."""

    def __init__(self, options: ReadOptions, report: ReadReport) -> None:
        if options.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order {options.date_order} is unknown. Use dmy or mdy.")
        self.columns = Columns(options.columns)
        self._date_order = options.date_order
        self._report = report
        self._drafter = Drafter(self.columns, options.keep, report)
        self._authors = Authors()
        self._ids = PostIds(report)
        self._short_names = ShortNames()
        self._has_post_zero = False

    def posts(self, table: Table, *, among_others: bool) -> Iterator[Post]:
        self._authors.start_table()
        self._ids.start_table(table)
        prefix = f"{self._short_name(table.name)}:" if among_others else ""
        dated = with_date_order(self._drafter.drafts(table), self._date_order, table)
        try:
            for count, (draft, order) in enumerate(dated, 1):
                if post := self._post(draft, table, f"{prefix}row-{count}", order):
                    yield post
        except RecursionError:
            raise too_deep(table.name) from None

    def adopt(self, posts: Iterator[tuple[int, Post]], table: Table) -> Iterator[Post]:
        """Posts that the caller built get the guarantees of those read from a file."""
        self._ids.start_table(table)
        for number, post in posts:
            author = post.author and composed(post.author)
            words = hash((post.text, post.title, author))
            if (unique := self._ids.claim(post.id, words, hash((post.label, post.withdrawn)), number)) is None:
                continue
            post = replace(
                post,
                id=unique,
                author=author,
                text=text_of(post.text[:MAX_POST_CHARACTERS]),
                title=text_of(post.title[:MAX_POST_CHARACTERS]),
                time=post.time and post.time.replace(tzinfo=post.time.tzinfo or UTC),
                truncated=post.truncated or max(len(post.text), len(post.title)) > MAX_POST_CHARACTERS,
            )
            yield self._counted(post, table, number)

    def _post(self, draft: Draft, table: Table, row_id: str, order: DateOrder | None) -> Post | None:
        get = draft.fields.get
        if isinstance(get("text"), dict | list):
            raise InputError(
                f"{table.place(draft.number)}: the text column holds a list or an object. "
                "Name a column of plain text with --column text=NAME."
            )
        text, title = text_of(get("text")), text_of(get("title"))
        erased = bool(_DELETION_NOTICE.fullmatch(text))
        if reason := draft.skip or _nothing_to_read(draft, text, title, erased):
            self._report.skip(reason, table.place(draft.number))
            if not draft.skip:
                self._note_gone(draft)
            return None
        relayed, label = bool(get("relayed")), class_of(get("label"))
        withdrawn = erased or bool(get("withdrawn"))
        author = None if relayed else self._authors.resolve(name_of(get("author")), name_of(get("author_id")))
        wanted = name_of(get("id")) or row_id
        self._has_post_zero |= wanted == "0"
        unique = self._ids.claim(wanted, hash((text, title, author)), hash((label, withdrawn)), draft.number)
        if unique is None:
            if withdrawn:
                self._note_gone(draft)
            if draft.extra:
                self._report.repeats.append(Post(wanted, text[:MAX_POST_CHARACTERS], author, extra=draft.extra))
            return None
        post = Post(
            id=unique,
            text=text[:MAX_POST_CHARACTERS],
            author=author,
            title=title[:MAX_POST_CHARACTERS],
            time=self._time(draft, table, order),
            thread=unless_null(get("thread")),
            parent=self._parent(get("parent"), wanted),
            url=unless_null(get("url")),
            label=label,
            fold=class_of(get("fold")),
            withdrawn=withdrawn,
            relayed=relayed,
            attachment=bool(get("attachment")),
            truncated=max(len(text), len(title)) > MAX_POST_CHARACTERS,
            extra=draft.extra,
        )
        return self._counted(post, table, draft.number)

    def _note_gone(self, draft: Draft) -> None:
        get = draft.fields.get
        if gone := name_of(get("id")):
            thread, parent = unless_null(get("thread")), self._parent(get("parent"), gone)
            self._report.gone.append(Post(gone, "", thread=thread, parent=parent, withdrawn=True))

    def _time(self, draft: Draft, table: Table, order: DateOrder | None) -> datetime | None:
        value = draft.fields.get("time")
        if unless_null(value) is None:
            return None
        time = parse_time(value, order)
        if time is None:
            self._report.note("with a time that could not be read", table.place(draft.number))
        return time

    def _parent(self, value: object, own_id: str) -> str | None:
        parent = unless_null(value)
        if parent and "." not in own_id:
            parent = without_point(parent)
        no_parent = parent in (own_id, "-1") or (parent == "0" and not self._has_post_zero)
        return None if no_parent else parent

    def _counted(self, post: Post, table: Table, number: int) -> Post:
        report = self._report
        report.posts += 1
        if post.author is not None:
            report.authors.add(post.author)
        if post.withdrawn:
            report.note("withdrawn")
        if post.relayed:
            report.note("posted by a bot")
        if post.truncated:
            report.note(f"cut at {MAX_POST_CHARACTERS:,} characters", table.place(number))
        return post

    def _short_name(self, name: str) -> str:
        return self._short_names(name)


def _nothing_to_read(draft: Draft, text: str, title: str, erased: bool) -> str | None:
    """An empty post by someone is kept: it may have been a picture, and its writer must not pass as read."""
    if erased:
        return None if title.strip() and not _DELETION_NOTICE.fullmatch(title) else "deleted with no text left"
    get = draft.fields.get
    if text.strip() or title.strip() or get("attachment") or name_of(get("author")) or name_of(get("author_id")):
        return None
    return "with no text"
