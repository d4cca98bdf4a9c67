"""A task's output: one file of compressed segments, any of which can be read alone."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from msgspec import Raw, msgpack

Item = TypeVar("Item")

_OFFSET = struct.Struct("<Q")


class Spool:
    """The segments are followed by where each starts and ends, and then by their number."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = [0]
        self.sizes: list[int] = []  # of each segment, before compression

    def add(self, items: object) -> None:
        content = msgpack.encode(items)
        self._offsets.append(self._offsets[-1] + self._file.write(zlib.compress(content, 1)))
        self.sizes.append(len(content))

    def deal(self, addressed: Iterable[tuple[int, object]], buckets: int) -> None:
        """A segment for each bucket, with the items that are addressed to it."""
        segments: list[list[Raw]] = [[] for _ in range(buckets)]
        for bucket, item in addressed:
            segments[bucket].append(Raw(msgpack.encode(item)))
        for segment in segments:
            self.add(segment)

    def finish(self) -> None:
        self._file.writelines(map(_OFFSET.pack, [*self._offsets, len(self.sizes)]))


def read_segment(path: Path, number: int, kind: Any) -> Any:
    """A negative number counts from the end."""
    with path.open("rb") as file:
        file.seek(-_OFFSET.size, 2)
        (count,) = _OFFSET.unpack(file.read(_OFFSET.size))
        file.seek(-_OFFSET.size * (count + 2 - number % count), 2)
        (start,), (end,) = _OFFSET.iter_unpack(file.read(2 * _OFFSET.size))
        file.seek(start)
        return msgpack.decode(zlib.decompress(file.read(end - start)), type=kind)


def bucket_of(key: str, buckets: int) -> int:
    """The same on every machine, as `hash` is not."""
    return zlib.crc32(key.encode()) % buckets


def batches(items: Iterable[Item], size_of: Callable[[Item], int], enough: float) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item)) >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
