"""Batches with almost no padding."""

import random
from collections.abc import Sequence

Batch = list[int]  # places in the list of sentences


def by_length(lengths: Sequence[int], tokens: int) -> list[Batch]:
    """At most `tokens` to a batch, padding included. Longest first, so that the cores finish together."""
    batches: list[Batch] = []
    for place in sorted(range(len(lengths)), key=lambda place: -lengths[place]):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > tokens:
            batches.append([])
        batches[-1].append(place)
    return batches


def sampled(batches: Sequence[Batch], count: int) -> list[Batch]:
    """One at random from each of `count` runs of lengths. A sample of sentences would need more padding."""
    count, shuffler = min(count, len(batches)), random.Random(0)
    edges = [len(batches) * run // count for run in range(count + 1)]
    return [shuffler.choice(batches[start:end]) for start, end in zip(edges, edges[1:], strict=False)]
