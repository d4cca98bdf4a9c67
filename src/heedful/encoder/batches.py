"""Spreading work over the cores, in batches that need no padding."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from numpy.typing import NDArray

from heedful.encoder.hardware import usable_cores

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")
Outputs = tuple[NDArray[Any], ...]  # a graph's, for one item


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) < 2 or (cores := usable_cores()) == 1:
        return list(map(work, items))
    pool = ThreadPoolExecutor(cores)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def in_batches(
    run: Callable[[list[Key]], Sequence[NDArray[Any]]],
    items: Iterable[Key],
    lengths: Callable[[Key], tuple[int, ...]],
    steps: int,
) -> dict[Key, Outputs]:
    """Each distinct item's outputs. A batch holds items of equal `lengths`, about `steps` in all."""
    alike: dict[tuple[int, ...], list[Key]] = defaultdict(list)
    for item in dict.fromkeys(items):
        alike[lengths(item)].append(item)
    batches = []
    for shape, own in sorted(alike.items(), reverse=True):
        count = min(len(own), -(-len(own) * shape[0] // steps))
        batches += [own[start::count] for start in range(count)]
    found: dict[Key, Outputs] = {}
    for batch, outputs in zip(batches, on_all_cores(run, batches), strict=True):
        found.update(zip(batch, zip(*outputs, strict=True), strict=True))
    return found
