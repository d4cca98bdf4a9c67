"""From bytes to text, and from text to lines, as a stream."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from heedful.errors import InputError
from heedful.readers.limits import MAX_ROW_CHARACTERS, row_too_large

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "cp1252"]
_ASCII = bytes(range(0x80))
_ASCII_LINE = re.compile(rb"^[^\0\n\x80-\xff]*+\n", re.MULTILINE)


def decode(blocks: Iterator[bytes], encoding: str | None, name: str) -> Iterator[str]:
    line = 1
    for block in blocks:
        # ASCII reads the same in all of them, so the choice waits for the first block that can tell them apart.
        if encoding or not block.isascii() or (line == 1 and b"\0" in block):
            block += next(blocks, b"")
            yield from _decode_rest(chain([block], blocks), encoding or _detect(block), name, line)
            return
        line += block.count(b"\n")
        yield block.decode("ascii")


def lines_of(chunks: Iterable[str], name: str) -> Iterator[str]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    unfinished: list[str] = []
    size = count = 0
    for chunk in chunks:
        unfinished.append(chunk)
        size += len(chunk)
        if "\n" in chunk or "\r" in chunk:
            *lines, last = re.findall(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++", "".join(unfinished))
            unfinished, size, count = [last], len(last), count + len(lines)
            yield from lines
        if size > MAX_ROW_CHARACTERS:
            raise row_too_large(f"{name}, line {count + 1}")
    yield from io.StringIO("".join(unfinished), newline="")


def _detect(sample: bytes) -> str:
    sample = _ASCII_LINE.sub(b"", sample)  # they would outvote the few lines that tell
    if _is_mostly_utf8(sample):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return (found["encoding"] or "utf-8").lower()


def _is_mostly_utf8(sample: bytes) -> bool:
    """UTF-8 with a damaged byte also fits the other encodings, as nonsense. It must be refused, not garbled."""
    valid = sample.decode(errors="ignore").encode()
    return b"\0" not in sample and len(valid.translate(None, _ASCII)) >= 0.75 * len(sample.translate(None, _ASCII))


def _decode_rest(blocks: Iterable[bytes], encoding: str, name: str, line: int) -> Iterator[str]:
    try:
        "".encode(encoding)  # refuses codecs that are not for text, such as zlib
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, utf-16, gb18030 or cp1252.") from None
    for index, block in enumerate(chain(blocks, [b""])):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{name}, line {line}: this is not valid {encoding.replace('_', '-')} text. "
                "Name the file's encoding with --encoding, or export it again as UTF-8."
            ) from None
        line += text.count("\n")
        yield text if index else text.removeprefix("\ufeff")
