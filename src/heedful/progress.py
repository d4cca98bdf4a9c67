"""Progress bars, drawn on stderr when it is a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_drawing = threading.Lock()
_CHUNK_BYTES = 150_000  # about 2,000 sentences: enough to batch those of equal length on every core


@contextmanager
def bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves the bar on by a number of steps."""
    if not sys.stderr.isatty() or _drawing.locked():  # an outer bar is enough
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with _drawing, Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=total, completed=done)
        yield lambda steps: progress.advance(task, steps)


def in_chunks(label: str, items: Sequence[Item], text: Callable[[Item], str]) -> Iterator[Sequence[Item]]:
    """The items, a bounded amount of text at a time, behind a bar."""
    start = size = 0
    with bar(label, len(items)) as advance:
        for end, item in enumerate(items, start=1):
            size += len(text(item).encode()) + 1
            if size >= _CHUNK_BYTES or end == len(items):
                yield items[start:end]
                advance(end - start)
                start, size = end, 0
