"""Folders and zip archives as one thing: files by their relative paths."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from heedful.errors import InputError
from heedful.readers.files.compression import blocks_of
from heedful.readers.files.decoding import decode
from heedful.readers.limits import EXPANSION_ALLOWANCE, MAX_EXPANSION, expands_too_far
from heedful.readers.report import ReadReport, printable

ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class File:
    name: str  # for messages
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None  # None for stdin and inside an archive

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(printable(str(path)), lambda: path.open("rb"), path)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as stream:
                yield stream
        except ZIP_DAMAGE:
            raise InputError(f"{self.name}: the archive is damaged or truncated. Download it again.") from None
        except OSError as error:
            raise InputError(f"{self.name}: it cannot be read ({error.strerror}). Check its permissions.") from None

    def chunks(self, encoding: str | None = None) -> Iterator[str]:
        with self.opened() as stream:
            yield from decode(blocks_of(stream, self.name), encoding, self.name)


Folder = dict[PurePosixPath, File]


def folder_at(root: Path, report: ReadReport) -> Folder:
    def refuse(error: OSError) -> None:
        raise InputError(f"{printable(str(error.filename))}: the folder cannot be listed. Check its permissions.")

    files: Folder = {}
    for parent, folders, names in os.walk(root, onerror=refuse):
        folders.sort()
        left_out = {name for name in folders if name.startswith(".") or Path(parent, name).is_symlink()}
        folders[:] = [name for name in folders if name not in left_out]
        for path in (Path(parent, name) for name in sorted([*names, *left_out])):
            if path.is_file():
                files[PurePosixPath(path.relative_to(root).as_posix())] = File.at(path)
            else:
                note_unread(printable(str(path)), report, is_clutter=path.name.startswith("."))
    return files


def folder_in(archive: zipfile.ZipFile, name: str) -> Folder:
    """zipfile never returns more than the size that a member declares, so the declared sizes can be trusted."""
    members = sorted((member for member in archive.infolist() if not member.is_dir()), key=lambda m: m.filename)
    packed = sum(member.compress_size for member in members)
    if sum(member.file_size for member in members) > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * packed):
        raise expands_too_far(name)
    files = {
        PurePosixPath(member.filename): File(f"{name}/{printable(member.filename)}", partial(archive.open, member))
        for member in members
    }
    plain = all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not m.flag_bits & 1 for m in members)
    if not plain or len(files) < len(members):
        raise InputError(f"{name}: the archive has a password, repeated names or unusual compression. Unpack it first.")
    return files


def note_unread(name: str, report: ReadReport, is_clutter: bool = False) -> None:
    report.note("files or sheets not read", name)
    if not is_clutter:
        report.unread.append(name)
