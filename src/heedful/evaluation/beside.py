"""A model's yes-or-no answers beside those of baselines, which learn from the same folds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from heedful.evaluation.baselines import base_rates, one_number, tfidf_answers
from heedful.evaluation.folds import NEVER_TESTED, Folds, out_of_fold, tested
from heedful.evaluation.yes_no import Answered, Table, YesNoEvaluation, truth_of

Example = TypeVar("Example", bound=Answered)
Baseline = Callable[[Sequence[Example], Sequence[Example]], Table]  # learns from the first and answers for the second


def by_words(text: Callable[[Example], str]) -> Baseline[Example]:
    return lambda known, new: tfidf_answers(list(map(text, known)), truth_of(known), list(map(text, new)))


def by_count(count: Callable[[Example], int]) -> Baseline[Example]:
    return lambda known, new: one_number(list(map(count, known)), truth_of(known), list(map(count, new)))


def compared(
    examples: Sequence[Example],
    labels: Sequence[str],
    folds: Folds,
    systems: Mapping[str, Table],
    record: dict[str, Any],
    shortcuts: Mapping[str, Baseline[Example]] | None = None,
) -> YesNoEvaluation:
    """`systems` have answered for the tested examples. `shortcuts` are the job's own baselines."""
    baselines: dict[str, Baseline[Example]] = {
        "TF-IDF": by_words(lambda example: example.text),
        **(shortcuts or {}),
        "majority": lambda known, new: base_rates(truth_of(known), len(new)),
    }
    scored = tested(examples, folds)
    return YesNoEvaluation(
        labels=labels,
        ids=[example.id for example in scored],
        groups=[example.person for example in scored],
        texts=[example.text for example in scored],
        truth=truth_of(scored),
        folds=folds[folds != NEVER_TESTED].tolist(),
        systems={**systems, **{name: out_of_fold(examples, folds, own) for name, own in baselines.items()}},
        record=record,
    )
