"""Dividing any job's examples: for validation, and into folds that are each predicted from the others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from heedful.errors import InputError
from heedful.evaluation.splits import assign_folds, hold_out

Folds = NDArray[np.int64]

TEST_FOLD = "test"
NEVER_TESTED = -1
VALIDATION_SHARE = 0.15


class Placed(Protocol):
    @property
    def person(self) -> str: ...
    @property
    def level(self) -> int: ...  # a class to stratify by
    @property
    def fold(self) -> str | None: ...


Example = TypeVar("Example", bound=Placed)


def check_folds(places: Iterable[tuple[str, str | None]]) -> None:
    """Given the person and the fold of each row."""
    folds: dict[str, set[str | None]] = defaultdict(set)
    for person, fold in places:
        folds[person].add(fold)
    for person, own in folds.items() if any(map(any, folds.values())) else ():
        if None in own or len(own) > 1:
            cause = "has a post without a fold" if None in own else "is in more than one fold"
            raise InputError(f"The {person} {cause}. Give all of a person's posts one fold, or remove the fold column.")


def folds_of(examples: Sequence[Placed], count: int, seed: int) -> Folds:
    """The data's own folds, or else `count` of them by person."""
    if not examples[0].fold:
        return assign_folds([e.person for e in examples], [e.level for e in examples], count, seed)
    names = sorted({example.fold or "" for example in examples}, key=lambda name: (len(name), name))
    if len(names) > 1 and TEST_FOLD in names:  # a published split, to be kept as it is
        return np.array([0 if example.fold == TEST_FOLD else NEVER_TESTED for example in examples])
    if len(names) < 2:
        raise InputError("The fold column holds one value. Give it two or more, or remove it.")
    return np.array([names.index(example.fold or "") for example in examples])


def baseline_folds(examples: Sequence[Placed]) -> Folds:
    """For the baselines beside a finished model, which have only the evaluation data to learn from."""
    people = [example.person for example in examples]
    return assign_folds(people, [example.level for example in examples], min(5, max(len(set(people)), 2)), seed=0)


def parted(examples: Sequence[Example], held: NDArray[np.bool_]) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and those that are `held`."""
    return list(compress(examples, ~held)), list(compress(examples, held))


def held_out(
    examples: Sequence[Example], strata: Sequence[int], seed: int, share: float = VALIDATION_SHARE
) -> tuple[list[Example], list[Example]]:
    """Training and validation examples, with each person kept whole and each stratum in proportion."""
    return parted(examples, hold_out([example.person for example in examples], strata, share, seed))


def tested(examples: Sequence[Example], folds: Folds) -> list[Example]:
    return list(compress(examples, folds != NEVER_TESTED))


def out_of_fold(
    examples: Sequence[Example], folds: Folds, predict: Callable[[list[Example], list[Example]], NDArray[Any]]
) -> NDArray[Any]:
    """A row for each tested example. `predict` learns from its first examples and answers for its second."""
    tests = [folds == fold for fold in np.unique(folds[folds != NEVER_TESTED])]
    found = [predict(*parted(examples, test)) for test in tests]
    return np.concatenate(found)[np.concatenate([np.flatnonzero(test) for test in tests]).argsort()]
