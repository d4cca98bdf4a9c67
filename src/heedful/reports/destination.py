"""Sending a report, whole or line by line, to a file or to stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path

from heedful.files import writing


def deliver(report: str | Iterable[str], path: Path | None, encoding: str = "utf-8") -> None:
    """Write to stdout when `path` is None. The locale changes neither the encoding nor the line ends."""
    parts = [report] if isinstance(report, str) else report
    if path is not None:
        with writing(path) as file:
            file.writelines(part.encode(encoding) for part in parts)
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.writelines(part.encode(encoding, "backslashreplace") for part in parts)
        sys.stdout.buffer.flush()
    else:  # a notebook's stdout takes only text
        sys.stdout.write("".join(parts))
