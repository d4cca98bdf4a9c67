"""Sending a finished report to a file or to stdout."""

import sys
from pathlib import Path

from heedful.files import write_atomically


def deliver(report: str, path: Path | None, encoding: str = "utf-8") -> None:
    """Write to stdout when `path` is None. The locale changes neither the encoding nor the line ends."""
    if path is not None:
        write_atomically(path, report.encode(encoding))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(report.encode(encoding, "backslashreplace"))
        sys.stdout.buffer.flush()
    else:  # a notebook's stdout takes only text
        sys.stdout.write(report)
