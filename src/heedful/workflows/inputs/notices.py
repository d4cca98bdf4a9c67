"""Saying what was read: in the log, and to a caller who will write a report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from heedful.readers import ReadReport

_unread: ContextVar[list[str]] = ContextVar("unread")
_log = logging.getLogger(__name__)


def announce(report: ReadReport) -> None:
    _log.log(report.log_level, "%s", report.summary())
    _unread.get([]).extend(report.unread)


@contextmanager
def unread_files() -> Iterator[list[str]]:
    """Fills with the files and sheets that workflows leave unread inside the block. Their results cannot show these."""
    token = _unread.set(names := list[str]())
    try:
        yield names
    finally:
        _unread.reset(token)
