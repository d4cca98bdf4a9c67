"""A cache that lasts only until a long run has written its output, so that an interrupted one resumes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from heedful.errors import InputError
from heedful.workflows.cache.store import FILE, CachePath

_WORTH_RESUMING = 100_000  # bytes or characters: less takes a few seconds
_log = logging.getLogger(__name__)


@contextmanager
def working_cache(given: CachePath, folder: Path, size: float) -> Iterator[CachePath]:
    """Yield the user's own cache or else, for a large input, `folder`. That goes when the block succeeds."""
    is_resumed = given is None and (folder / FILE).exists()
    if is_resumed:
        _log.info("Resuming an interrupted run from %s", folder)
    try:
        yield folder if is_resumed or (given is None and size >= _WORTH_RESUMING) else given
    except BaseException:
        with suppress(OSError):
            if not (folder / FILE).stat().st_size:  # as when the input was refused
                _discard(folder)
        raise
    if given is None or Path(given).resolve() != folder.resolve():
        _discard(folder)


def erase_cache(folder: Path) -> bool:
    """Whether there was one. Its folder goes too, unless it holds anything else."""
    try:
        files = [file for file in folder.iterdir() if file.name.startswith(FILE)]
        for file in files:
            file.unlink(missing_ok=True)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"Cannot erase the cache in {folder}: {error.strerror}. Delete it yourself.") from None
    if files:
        with suppress(OSError):
            folder.rmdir()
    return bool(files)


def _discard(folder: Path) -> None:
    with suppress(InputError):  # one that stays behind is no reason to fail a run
        erase_cache(folder)
