"""What an index must read again when a release has changed a bundled model."""

import logging
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

from heedful.errors import InputError
from heedful.replies.bank.store import REBUILD

REPLIES, ORIGIN, BUNDLED = "model of replies", "origin of the model of replies", "bundled"

# The first indexes do not give their model's origin.
_FIRST_BUNDLED = "5c37d7b50040895829ce8487645bb0e7455b7ed2be0c6f9817e6e03485423835"
_log = logging.getLogger(__name__)


class Outdated(IntEnum):
    NOTHING = 0
    VERDICTS = 1
    VECTORS = 2  # and verdicts


def outdated(index: Path, stored: Mapping[str, str], current: Mapping[str, str]) -> Outdated:
    """By the models' keys. An index follows the bundled models, but never leaves or takes up a user's own unasked."""
    changed = [name for name, key in current.items() if name != ORIGIN and stored.get(name) != key]
    was_bundled = stored.get(ORIGIN) == BUNDLED or stored.get(REPLIES) == _FIRST_BUNDLED
    if REPLIES in changed and not (was_bundled and current[ORIGIN] == BUNDLED):
        remedy = "Or leave out --model." if was_bundled else "Or name the model that built it with --model."
        raise InputError(f"The index {index} was built with another {REPLIES}. {REBUILD} {remedy}")
    if not changed:
        return Outdated.NOTHING
    _log.warning(
        "The index %s was built with another %s, so its replies are read again. That happens on each run until "
        "`heedful index` has updated it.",
        index,
        " and ".join(changed),
    )
    return Outdated.VECTORS if REPLIES in changed else Outdated.VERDICTS
