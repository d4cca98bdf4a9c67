"""Looking over labelled texts before anything is fitted."""

import logging

from heedful.errors import InputError
from heedful.evaluation.yes_no import truth_of
from heedful.tagging.examples import TagData

_FEWEST_POSITIVES, _FEW = 5, 30
_log = logging.getLogger(__name__)


def checked(data: TagData, drop_unused: bool) -> TagData:
    """Refuses a label with too few examples. A set of emotions may cover only some of the eight."""
    truth = truth_of(data.examples)
    used = [column for column in range(len(data.labels)) if (truth[:, column] == 1).any() or not drop_unused]
    for column in used:
        label, (absent, present) = data.labels[column], ((truth[:, column] == value).sum() for value in (0, 1))
        if min(absent, present) < _FEWEST_POSITIVES:
            raise InputError(
                f"Texts with {label!r}: {present}; without it: {absent}. Learning takes {_FEWEST_POSITIVES} of each. "
                "Add text or keywords, check the label's spelling, or leave it out."
            )
        if present < _FEW:
            _log.warning("Only %d texts show %r, so expect it to be learnt poorly.", present, label)
    return data.only(used)
