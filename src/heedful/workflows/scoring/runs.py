"""Taking steps over many posts, reading each distinct one once."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from heedful.progress import in_chunks
from heedful.records import Post
from heedful.text.lines import Line, Split, lines_of
from heedful.workflows.cache.keys import content_digest
from heedful.workflows.cache.store import Cache
from heedful.workflows.scoring.steps import Found, Item, Step

Posts = TypeVar("Posts", bound=Post | Sequence[Post])

_NO_CACHE = Cache()
_log = logging.getLogger(__name__)


def take_steps(steps: Sequence[Step[Posts, Any]], items: Sequence[Posts], cache: Cache = _NO_CACHE) -> list[list[Any]]:
    """For each step, its result for each item. Steps take turns on a chunk, to share its sentences and their states."""
    digests = [content_digest(*_posts(item)) for item in items]
    distinct = dict(zip(digests, items, strict=True))
    found = [cache.get(step.key, step.kind, list(distinct)) for step in steps]
    new = [digest for digest in distinct if not all(digest in known for known in found)]
    if len(new) < len(distinct):
        _log.info("%s", f"{len(distinct) - len(new):,} of {len(distinct):,} distinct texts were already scored.")
    for chunk in in_chunks("Reading posts", new, lambda new: "".join(p.title + p.text for p in _posts(distinct[new]))):
        split = splitting_once()
        for step, known in zip(steps, found, strict=True):
            known |= take_step(step, {new: distinct[new] for new in chunk if new not in known}, split, cache)
    return [[known[digest] for digest in digests] for known in found]


def take_step(step: Step[Item, Found], items: Mapping[bytes, Item], split: Split, cache: Cache) -> dict[bytes, Found]:
    """Over one chunk, by digest. Another process may have read some of it by now."""
    known = cache.get(step.key, step.kind, list(items))
    if missing := [digest for digest in items if digest not in known]:
        results = dict(zip(missing, step.read([items[digest] for digest in missing], split), strict=True))
        cache.put(step.key, results)
        known |= results
    return known


def splitting_once() -> Split:
    known: dict[int, tuple[Post, list[Line]]] = {}  # holding the post keeps its id from being reused

    def split(post: Post) -> list[Line]:
        if id(post) not in known:
            known[id(post)] = post, lines_of(post)
        return known[id(post)][1]

    return split


def _posts(item: Post | Sequence[Post]) -> Sequence[Post]:
    return (item,) if isinstance(item, Post) else item
