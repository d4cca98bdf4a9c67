"""The first stage: each shard is streamed into parts of a bounded size."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from msgspec import Struct

from heedful.cluster.spool import Spool, batches
from heedful.cluster.stages import Stage, run_stage
from heedful.errors import InputError
from heedful.readers import ReadOptions, ReadReport
from heedful.readers.posts.identity import ShortNames
from heedful.readers.posts.shards import Claim, Shard, ShardReader, find_shards
from heedful.readers.sources import StrPath
from heedful.readers.tables.table import NoPostsError

Paths = StrPath | Sequence[StrPath]
Stamp = tuple[int, int, int]

_TASK_BYTES = 8 * 2**20  # small files share a task
_FEWEST_TASKS = 8
_PART_CHARACTERS = 2**21
_POST_CHARACTERS = 100  # what a post takes besides its words


@dataclass(frozen=True)
class Source:
    paths: Sequence[StrPath]
    options: ReadOptions
    shards: list[tuple[Shard, list[Stamp]]]

    @classmethod
    def of(cls, posts: Paths, options: ReadOptions) -> "Source":
        paths = posts if isinstance(posts, list | tuple) else [posts]
        given = [path for path in paths if isinstance(path, str | os.PathLike)]
        if len(given) < len(paths):
            raise InputError(
                "Ray reads only files and folders. Save the posts first, and pass a path or a list of them."
            )
        return cls(given, options, [(shard, stamps(shard)) for shard in find_shards(given, options, ReadReport())])

    def key(self) -> object:
        return ascii((self.options, self.shards))


@dataclass(frozen=True)
class Part:
    stage: Stage
    task: int
    segment: int
    size: int
    short_names: dict[str, str]

    def claims(self) -> Iterator[Claim]:
        for claim in self.stage.segment(self.task, self.segment, Claim):
            if claim.needs_prefix:
                claim.post = replace(claim.post, id=self.short_names[claim.table[1]] + claim.post.id)
            yield claim


class Tally(Struct):
    """The small part of a `ReadReport`."""

    files: list[bytes]
    posts: int
    columns: list[tuple[str, str]]
    skipped: dict[str, int]
    notes: dict[str, int]
    places: dict[str, list[str]]
    unused_columns: list[str]
    refusals: list[str]

    @classmethod
    def of(cls, report: ReadReport) -> "Tally":
        counts = dict(report.skipped), dict(report.notes), dict(report.places)
        left_out = list(report.unused_columns), report.refusals
        return cls(list(map(os.fsencode, report.files)), report.posts, list(report.columns), *counts, *left_out)

    def add_to(self, report: ReadReport) -> None:
        report.files += [Path(os.fsdecode(file)) for file in self.files]
        report.posts += self.posts
        report.columns |= dict.fromkeys(self.columns)
        report.unused_columns |= dict.fromkeys(self.unused_columns)
        report.refusals += self.refusals
        report.skipped.update(self.skipped)
        report.notes.update(self.notes)
        for kind, places in self.places.items():
            for place in places:
                report.remember(kind, place)


class _Read(Struct):
    tally: Tally
    sizes: list[int]  # of its parts
    prefixed: list[tuple[int, str]]  # tables that need a short name, each after its shard's number
    refused: list[int]  # files in a folder that hold no posts
    saw_topics: bool


def stamps(shard: Shard) -> list[Stamp]:
    """These change when a file does."""
    try:
        found = [path.stat() for _, path in shard.files.values()]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Every machine must have it at that path.") from None
    return [(own.st_size, own.st_mtime_ns, own.st_ctime_ns) for own in found]


def read_shards(source: Source, work: Path, report: ReadReport) -> tuple[list[Part], list[Stage]]:
    def size(stamped: tuple[Shard, list[Stamp]]) -> int:
        return sum(stamp[0] for stamp in stamped[1])

    tasks = list(batches(source.shards, size, min(_TASK_BYTES, sum(map(size, source.shards)) / _FEWEST_TASKS)))
    read = partial(_read, source.options)
    first, notes = run_stage(work / "reading", tasks, read, _Read)
    # Discourse's pages are read again by one reader, since only the first post of a topic keeps its title.
    linked = [task for task, note in enumerate(notes) if note.saw_topics]
    together = [[shard for task in linked for shard in tasks[task]]] if len(linked) > 1 else []
    second, more = run_stage(work / "rereading", together, read, _Read)
    kept = [(first, task, note) for task, note in enumerate(notes) if not (together and note.saw_topics)]
    kept += [(second, 0, note) for note in more]

    find_shards(source.paths, source.options, report, {number for *_, note in kept for number in note.refused})
    short_name = ShortNames()
    for _, name in sorted((table for *_, note in kept for table in note.prefixed), key=lambda table: table[0]):
        short_name(name)
    parts = []
    for stage, task, note in kept:
        note.tally.add_to(report)
        short_names = {name: short_name(name) for _, name in note.prefixed}
        parts += [Part(stage, task, segment, size, short_names) for segment, size in enumerate(note.sizes)]
    return parts, [first, second]


def _read(options: ReadOptions, shards: Sequence[tuple[Shard, list[Stamp]]], out: Spool) -> _Read:
    reader = ShardReader(options, ReadReport())
    prefixed, refused = list[tuple[int, str]](), []

    def claims() -> Iterator[Claim]:
        for shard, expected in shards:
            try:
                yield from reader.claims(shard)
            except NoPostsError:
                if not shard.in_folder:
                    raise
                refused.append(shard.number)
            prefixed.extend((shard.number, name) for name in reader.maker.prefixed[len(prefixed) :])
            for (name, _), now, before in zip(shard.files.values(), stamps(shard), expected, strict=True):
                if now != before:
                    raise InputError(f"{name}: it changed during the run, or differs between machines. Run again.")

    for part in batches(claims(), lambda c: len(c.post.text) + len(c.post.title) + _POST_CHARACTERS, _PART_CHARACTERS):
        out.add(part)
    return _Read(Tally.of(reader.report), list(out.sizes), prefixed, refused, reader.maker.saw_topics)
