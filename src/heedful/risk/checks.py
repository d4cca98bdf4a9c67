"""Looking over labelled data before anything is fitted or measured."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace

from heedful.errors import InputError
from heedful.evaluation.folds import check_folds
from heedful.readers.report import counted
from heedful.risk.examples import Dataset, Example

_FEW = 10
_log = logging.getLogger(__name__)


def describe(data: Dataset) -> None:
    counts = Counter(example.level for example in data.examples)
    _log.info(
        "Labels, one per %s: %s. Urgent from %r.%s",
        data.unit,
        ", ".join(f"{label!r} {counts[level]:,}" for level, label in enumerate(data.labels)),
        data.labels[data.urgent_from],
        "".join(f" Left out {counted(count, 'post')} {reason}." for reason, count in data.left_out.items()),
    )


def check_counts(data: Dataset) -> None:
    for level, label in enumerate(data.labels):
        people = len({example.person for example in data.examples if example.level == level})
        if people < 2:
            raise InputError(
                f"Only {people} person has the label {label!r}, and learning it takes at least two. "
                "Add examples, or merge it with a neighbouring label."
            )
        if people < _FEW:
            _log.warning("Only %d people have the label %r, so expect it to be learnt poorly.", people, label)


def checked(data: Dataset) -> Dataset:
    """Fit to train on."""
    check_folds((example.person, post.fold) for example in data.examples for post in example.posts)
    data = without_duplicates(data)
    check_counts(data)
    return data


def without_duplicates(data: Dataset) -> Dataset:
    """Keep one copy of a repeated text, so that it cannot lie on both sides of a split: the highest labelled."""
    copies: dict[str, list[Example]] = defaultdict(list)
    for example in data.examples:
        copies[example.text].append(example)
    if repeats := len(data.examples) - len(copies):
        _log.info("Left out %d duplicates of other examples.", repeats)
    if conflicts := [same for same in copies.values() if len({example.level for example in same}) > 1]:
        _log.warning(
            "%d texts appear with conflicting labels, such as %s. Each keeps its highest label.",
            len(conflicts),
            " and ".join(repr(example.id) for example in conflicts[0][:2]),
        )
    return replace(data, examples=[max(same, key=lambda example: example.level) for same in copies.values()])
