"""Seconds and peak memory to read invented posts: python -m benchmarks.speed.reading [SIZE ...]"""

import csv
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from heedful.readers import read_posts

SIZES = (10_000, 100_000, 1_000_000)
LARGEST_JSON_LINES = 100_000
_HEADER = ("id", "author", "created_at", "thread", "parent", "text")
_SENTENCES = (
    "Work was long today, and I came home to a cold flat. ",
    'My sister said "call me any time", so I did. ',
    "I haven’t slept well since the move.\n",
    "今天和朋友去公园走了走，心情好了一些。",
    "Thank you all for listening, it helps more than you know. ",
)


def measure(sizes: Sequence[int] = SIZES) -> dict[str, dict[int, dict[str, float]]]:
    """By format and number of posts. Each is read in a new process, so that its peak memory is its own."""
    results: dict[str, dict[int, dict[str, float]]] = {"csv": {}, "jsonl": {}}
    for kind, by_size in results.items():
        for size in (size for size in sizes if kind == "csv" or size <= LARGEST_JSON_LINES):
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
            ):
                path = Path(folder, f"posts.{kind}")
                _write(path, size)
                by_size[size] = process.submit(_read, path).result()
    return results


def _invented_rows(size: int) -> Iterator[tuple[str, ...]]:
    chance = random.Random(0)
    for number in range(size):
        posted = datetime.fromtimestamp(1_700_000_000 + 30 * number, UTC).isoformat()
        first = number - number % 5
        text = "".join(chance.choices(_SENTENCES, k=chance.randint(1, 12)))
        author = f"member{chance.randrange(size // 10 + 1)}"
        yield f"p{number}", author, posted, f"t{first}", f"p{first}" if number > first else "", text


def _write(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(_HEADER)
            csv.writer(file).writerows(_invented_rows(size))
        else:
            file.writelines(json.dumps(dict(zip(_HEADER, row, strict=True))) + "\n" for row in _invented_rows(size))


def _read(path: Path) -> dict[str, float]:
    started, cpu_started = time.perf_counter(), time.process_time()
    posts = sum(1 for _ in read_posts(path))
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "ms_per_post": 1000 * cpu_seconds / posts, "peak_mb": peak}


def main() -> None:
    print("format      posts  seconds  CPU seconds  CPU ms a post  peak MB")
    for kind, by_size in measure([int(size) for size in sys.argv[1:]] or SIZES).items():
        for size, result in by_size.items():
            print(
                f"{kind:6} {size:10,} {result['seconds']:8.2f} {result['cpu_seconds']:12.2f} "
                f"{result['ms_per_post']:14.3f} {result['peak_mb']:8.0f}"
            )


if __name__ == "__main__":
    main()
