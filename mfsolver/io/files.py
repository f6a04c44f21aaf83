"""Opens packed or plain files for reading, and writes files all or nothing."""

import errno
import gzip
import io
import os
import secrets
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from mfsolver.errors import InputError, OutputError

MAX_UNPACKED_BYTES = 4 * 2**30  # So that a small archive cannot fill the disk.
SCRATCH_PATTERN = ".mfsolver-*.tmp"
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# What a file of each kind begins with.
_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_PARQUET_MAGIC = b"PAR1"

_SPREADSHEET_MEMBERS = {"[Content_Types].xml", "mimetype"}  # Of .xlsx and .ods, which are zips.
_ENCRYPTED_FLAG = 0x1  # Of a zip's member.
_SNIFF_BYTES = 512  # UTF-16 and binary files have a zero byte within so many.
_PEEK_CHARACTERS = 4096  # Enough for the header of any format.
_MOST_TABLES_LISTED = 5


@contextmanager
def unpacked(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """The bytes of a file, of a gzip's content, or of the one table in a zip archive."""
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(Path(path).open("rb"))
            if _begins_with(stream, _GZIP_MAGIC):
                stream = stack.enter_context(gzip.open(stream))
            elif _begins_with(stream, _ZIP_MAGIC):
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(archive.open(_only_table(path, archive)))
            yield io.BufferedReader(_Limited(path, stream))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError) as error:
        if getattr(error, "errno", None) in _NO_ROOM:
            raise  # Reading needs no room, so the block was writing.
        cause = getattr(error, "strerror", None) or f"the archive is damaged ({error})"
        raise InputError(f"Cannot read {path}: {cause}.") from None


def is_parquet(stream: io.BufferedReader) -> bool:
    return _begins_with(stream, _PARQUET_MAGIC)


def as_text(path: str | os.PathLike[str], stream: io.BufferedReader) -> IO[str]:
    """UTF-8 with any line ending. Stray bytes become U+FFFD, harmless in a column not in use."""
    if b"\0" in stream.peek(_SNIFF_BYTES)[:_SNIFF_BYTES]:
        raise InputError(f"{path} is not UTF-8 text. Save it in UTF-8.")
    return io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def read_text(path: str | os.PathLike[str]) -> str:
    with unpacked(path) as stream:
        return as_text(path, stream).read()


def peek_text(path: str | os.PathLike[str]) -> str:
    """The start of a text file. Nothing for Parquet, or for a pipe, which is read only once."""
    if not Path(path).is_file():
        return ""
    with unpacked(path) as stream:
        return "" if is_parquet(stream) else as_text(path, stream).read(_PEEK_CHARACTERS)


def _begins_with(stream: io.BufferedReader, magic: bytes) -> bool:
    return stream.peek(len(magic)).startswith(magic)


class _Limited(io.RawIOBase):
    """A stream that refuses to give more than :data:`MAX_UNPACKED_BYTES`."""

    def __init__(self, path: str | os.PathLike[str], stream: io.BufferedReader) -> None:
        self._path = path
        self._stream = stream
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._size += count
        if self._size > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES / 2**30:g} GB"
            raise InputError(f"{self._path} holds more than {limit}, the limit. Split it up.")
        return count


def _only_table(path: str | os.PathLike[str], archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    if _SPREADSHEET_MEMBERS & set(archive.namelist()):
        raise InputError(f"{path} is a spreadsheet. Save the sheet as CSV.")
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [file for file in files if file.filename.lower().endswith(_TABLE_SUFFIXES)]
    if not tables:
        tables = files
    if len(tables) != 1:
        names = ", ".join(table.filename for table in tables[:_MOST_TABLES_LISTED])
        raise InputError(f"{path} holds {len(tables)} tables ({names}). Unpack the one to read.")
    (table,) = tables
    if table.flag_bits & _ENCRYPTED_FLAG:
        raise InputError(f"{path} is encrypted. Unpack it first.")
    return table


@contextmanager
def temporary_copy(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Where the block may write a copy of ``path``, which is removed afterwards."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder) / "table"
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write a temporary copy of {path}: {error.strerror or error}. "
            "Free some disk space, or set TMPDIR to a folder with room."
        ) from None


@contextmanager
def scratch_beside(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """A new empty file in the folder of ``path``, which is removed afterwards, and the target."""
    target = Path(path).resolve()
    scratch = target.with_name(SCRATCH_PATTERN.replace("*", secrets.token_hex(6)))
    try:
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise OSError("it is a folder" if target.is_dir() else "it is not a writable file")
        if not target.parent.is_dir():
            raise OSError(f"there is no folder {Path(path).parent}")
        scratch.touch(exist_ok=False)
        try:
            yield scratch, target
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file that takes the place of ``path`` once the block has filled it."""
    with scratch_beside(path) as (scratch, target):
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        scratch.replace(target)
