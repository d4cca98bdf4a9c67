"""Reading posts for the bank: file by file, since two files may use one id, and with what has been taken down."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from heedful.readers import ReadOptions, ReadReport, Source, read_posts
from heedful.readers.options import checked_options
from heedful.readers.tables.values import class_of, is_set
from heedful.records import Post
from heedful.replies.bank.identity import Export
from heedful.replies.results import LeftOut
from heedful.workflows.inputs.notices import announce
from heedful.workflows.inputs.reading import each_file

_HIDDEN_COLUMNS = ("hidden", "is_hidden", "hidden_at", "is_pm", "private", "is_private", "已隐藏", "是否隐藏", "已屏蔽")
_STATUS_COLUMNS = ("status", "state", "visibility", "archetype", "topic_archetype", "状态")
_STATUSES: dict[str, LeftOut] = {
    **dict.fromkeys(["deleted", "removed", "trash", "已删除"], "deleted"),
    **dict.fromkeys(["hidden", "spam", "rejected", "private", "private_message", "隐藏", "已隐藏", "已屏蔽"], "hidden"),
    **dict.fromkeys(["pending", "draft", "unapproved", "待审核", "草稿"], "hidden"),
}
_WHISPERS = ("4", "whisper")  # Discourse's post_type for a note that only staff may read
_RENAMED = re.compile(r"(.+)~\d+")


def read_exports(source: Source, options: ReadOptions | None) -> list[Export]:
    options = replace(checked_options(options), keep=(*_HIDDEN_COLUMNS, *_STATUS_COLUMNS, "post_type"))
    return [_export(own, options) for own in each_file(source)]


def _export(source: Source, options: ReadOptions) -> Export:
    report = ReadReport()
    posts = _with_own_parents(list(read_posts(source, options, report)))
    announce(report)
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    gone = {post.id: post for post in report.gone}  # in a folder, an older export may still hold their text
    posts = [replace(post, withdrawn=True) if post.id in gone else post for post in posts]
    posts += [gone[name] for name in sorted(gone.keys() - {post.id for post in posts})]
    file = "" if path in (None, "-") else hashlib.sha256(os.fsencode(Path(path).resolve())).hexdigest()[:16]
    threaded = any(field in ("parent", "thread") for field, _ in report.columns)
    later = {_words(post): reason for post in report.repeats if (reason := _taken_down(post))}
    down = {post.id: reason for post in posts if (reason := _taken_down(post) or later.get(_words(post)))}
    return Export(file, posts, threaded, down)


def _words(post: Post) -> tuple[str, str | None, str]:
    return _RENAMED.sub(r"\1", post.id), post.author, post.text


def _taken_down(post: Post) -> LeftOut | None:
    if post.withdrawn:
        return "deleted"
    if any(is_set(post.extra.get(column)) for column in _HIDDEN_COLUMNS):
        return "hidden"
    if class_of(post.extra.get("post_type")) in _WHISPERS:
        return "hidden"
    statuses = (_STATUSES.get(str(post.extra.get(column)).strip().casefold()) for column in _STATUS_COLUMNS)
    return next(filter(None, statuses), None)


def _with_own_parents(posts: Sequence[Post]) -> list[Post]:
    """In a folder, a second post 7 is renamed 7~2, and the replies that follow it are its own."""
    latest: dict[str | None, str] = {}
    found = []
    for post in posts:
        found.append(replace(post, parent=latest[post.parent]) if post.parent in latest else post)
        if renamed := _RENAMED.fullmatch(post.id):
            latest[renamed[1]] = post.id
    return found
