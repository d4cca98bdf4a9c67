"""Taking steps over many posts."""

from collections.abc import Sequence
from typing import Any

from heedful.progress import in_chunks
from heedful.records import Post
from heedful.text.lines import Line, Split, lines_of
from heedful.workflows.steps import Item, Step


def take_steps(steps: Sequence[Step[Item, Any]], items: Sequence[Item]) -> list[list[Any]]:
    """For each step, its result for each item. Steps take turns on a chunk, to share its sentences and their states."""
    found: list[list[Any]] = [[] for _ in steps]
    for chunk in in_chunks("Reading posts", items, lambda item: "".join(p.title + p.text for p in _posts(item))):
        split = _splitting_once()
        for step, results in zip(steps, found, strict=True):
            results += step.read(chunk, split)
    return found


def _posts(item: Post | Sequence[Post]) -> Sequence[Post]:
    return (item,) if isinstance(item, Post) else item


def _splitting_once() -> Split:
    known: dict[int, list[Line]] = {}
    return lambda post: known[id(post)] if id(post) in known else known.setdefault(id(post), lines_of(post))
