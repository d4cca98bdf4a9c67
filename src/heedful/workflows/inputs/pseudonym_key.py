"""The secret behind pseudonyms. No message quotes it."""

import codecs
import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

from heedful.errors import InputError

_SHORTEST, _LONGEST = 16, 4096  # bytes
_log = logging.getLogger(__name__)


def find_key(file: Path | None) -> tuple[bytes, Path | None]:
    """The key, and the file that holds it: `file`, else HEEDFUL_KEY, else the user's own, made on first use."""
    if file is None and (given := os.environ.get("HEEDFUL_KEY")) is not None:
        return _checked(os.fsencode(given), "HEEDFUL_KEY"), None
    path = file or user_config_path("heedful") / "pseudonyms.key"
    try:
        if file is None:
            _make_once(path)
        with path.open("rb") as opened:
            return _checked(opened.read(_LONGEST + 1), str(path)), path
    except OSError as error:
        raise InputError(f"Cannot use the key {path}: {error.strerror}. Name another with --key-file.") from None


def _make_once(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Never replaced, not even by a run beside this one: earlier results could no longer be joined.
    with suppress(FileExistsError), os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(secrets.token_hex(32).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
        _log.info("Made a key for pseudonyms in %s. Keep it secret, and keep it to join later runs.", path)


def _checked(stored: bytes, place: str) -> bytes:
    """However an editor saved it, the same words are the same key."""
    key = stored.removeprefix(codecs.BOM_UTF8)
    if key.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with suppress(UnicodeError):
            key = key.decode("utf-16").encode()
    if len(key := key.strip()) < _SHORTEST or len(stored) > _LONGEST:
        raise InputError(
            f"{place}: a key takes {_SHORTEST} to {_LONGEST:,} bytes, since a short one can be guessed. "
            "Make one with `openssl rand -hex 32`."
        )
    return key
