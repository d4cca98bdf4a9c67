"""From a stream to its bytes, out of gzip or zstd if need be."""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO, Any

from heedful.errors import InputError
from heedful.readers.limits import EXPANSION_ALLOWANCE, MAX_EXPANSION, expands_too_far

BLOCK = 2**18
_PIECE = 1024  # zstd can turn this much into 32 MB in one call
_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # pzstd starts with a frame to skip


def blocks_of(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Every block but the last holds at least BLOCK bytes."""
    blocks = _filled(iter(partial(stream.read, BLOCK), b""))
    first = next(blocks, b"")
    whole = chain([first], blocks)
    if first.startswith(_GZIP):
        return _filled(_unpack(whole, partial(zlib.decompressobj, wbits=31), zlib.error, name))
    if first.startswith(_ZSTD):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        reddit_window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        return _filled(_unpack(whole, partial(zstd.ZstdDecompressor, options=reddit_window), zstd.ZstdError, name))
    return whole


def _unpack(blocks: Iterable[bytes], start: Callable[[], Any], damage: type[Exception], name: str) -> Iterator[bytes]:
    """Output is held back while the ratio is too high, so a bomb is refused before anything parses it."""
    frame = start()
    held: list[bytes] = []
    taken = made = released = 0
    for piece in (block[at : at + _PIECE] for block in blocks for at in range(0, len(block), _PIECE)):
        taken += len(piece)
        while piece:
            if frame.eof:
                frame = start()
            try:
                held.append(frame.decompress(piece))
            except damage:
                raise InputError(f"{name}: the archive is damaged near byte {taken:,}. Download it again.") from None
            made += len(held[-1])
            piece = frame.unused_data if frame.eof else b""
        if made <= MAX_EXPANSION * taken:
            yield from held
            held, released = [], made
        elif made - released > EXPANSION_ALLOWANCE:
            raise expands_too_far(name)
    if not frame.eof:
        raise InputError(f"{name}: the archive is truncated; it breaks off at byte {taken:,}. Download it again.")
    yield from held


def _filled(pieces: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for piece in pieces:
        block += piece
        if len(block) >= BLOCK:
            yield bytes(block)
            block.clear()
    if block:
        yield bytes(block)
