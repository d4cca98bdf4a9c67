"""Calls of the Python API, in a process of their own. Takes them as JSON Lines, and prints the seconds of each."""

import json
import sys
import time
from pathlib import Path

import heedful
from training.corpora import read_rows


def _seconds(job: str, arguments: list[str], options: dict[str, str]) -> float:
    started = time.perf_counter()
    getattr(heedful, job)(*arguments, **options)
    return time.perf_counter() - started


if __name__ == "__main__":
    print(json.dumps([_seconds(**call) for call in read_rows(Path(sys.argv[1]))]))
