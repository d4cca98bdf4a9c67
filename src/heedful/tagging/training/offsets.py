"""What to add to a label's log-odds, so that deciding at 0.5 does what was asked on the validation examples."""

import numpy as np

from heedful.evaluation.yes_no import Table

_OFFSETS = np.linspace(-2, 2, 41)


def best_f1_offset(logits: Table, truth: Table) -> float:
    """F1 is counted softly, and a move must earn its size, so that a few examples cannot drag the threshold."""
    logits, truth = logits[~np.isnan(truth)], truth[~np.isnan(truth)]
    said = 1 / (1 + np.exp(-3 * (logits + _OFFSETS[:, None])))
    f1 = 2 * said @ truth / (said.sum(axis=1) + truth.sum() + 1e-9)
    return round(float(_OFFSETS[(f1 - 0.5 * _OFFSETS**2 / (truth.sum() + 1)).argmax()]), 2)


def recalling_offset(recall: float, logits: Table, truth: Table) -> float:
    found = logits[truth == 1]
    return round(float(np.clip(-np.quantile(found, 1 - recall), 0, _OFFSETS[-1])), 2) if len(found) else 0.0
