"""What `--cache` saves: across jobs, and on an export that has grown."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.speed.inputs import forum, threads
from benchmarks.speed.timer import Timer

JOBS = ("triage", "traits", "portrait", "index")
THREADS = {"en": 60, "zh": 120}
OLD, NEW = 5000, 1000


def together(data: Path, timer: Timer) -> Iterator[Figure]:
    for language in ("en", "zh"):
        given, cache = threads(data, language, THREADS[language]), timer.new_path()
        alone = {job: timer.command(job, given).seconds for job in JOBS}
        shared = sum(timer.command(job, given, "--cache", cache).seconds for job in JOBS)
        row = f"{given.name}, {len(given.rows):,} posts"
        yield from (Figure(f"{row}: {job} alone", seconds) for job, seconds in alone.items())
        yield Figure(f"{row}: all four, one cache", shared)
        yield Figure(f"{row}: times the slowest alone", shared / max(alone.values()))


def grown(data: Path, timer: Timer) -> Iterator[Figure]:
    for language in ("en", "zh"):
        given, cache = forum(data, language, OLD + NEW), timer.new_path()
        first = timer.command("triage", given.first(OLD), "--cache", cache).seconds
        second = timer.command("triage", given, "--cache", cache).seconds
        alone = timer.command("triage", given, "--cache", timer.new_path(), rows=given.rows[OLD:]).seconds
        row = f"{given.name}, {OLD:,} posts and {NEW:,} more"
        yield Figure(f"{row}: first run", first)
        yield Figure(f"{row}: second run", second)
        yield Figure(f"{row}: the new posts alone", alone)
        yield Figure(f"{row}: share of the first run paid again", (second - alone) / first)
