"""The limits on files, and the ways of opening a file that enforce them."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sobita.core.errors import InputError, LimitError
from sobita.core.records import MAX_SEGMENT_CHARACTERS

MAX_FILE_BYTES = 256 * 2**20
"""The largest file that is held in memory whole."""

MAX_UNPACKED_BYTES = 2**30
"""The most that the parts of a zipped file (DOCX, XLSX) may add up to."""

MAX_STREAM_BYTES = 16 * 2**30
"""The largest file that is read piece by piece, after unpacking."""

MAX_UNIT_BYTES = 64 * 2**20
"""The most of such an XML file that is held at once: a unit and whatever precedes it."""

MAX_NESTING = 256
"""The deepest nesting of elements or values. For XML this is libxml2's own limit."""


def read_bytes(path: Path) -> bytes:
    """A whole file."""
    _check_size(path.stat().st_size, MAX_FILE_BYTES, f"{path} is")
    return path.read_bytes()


@contextmanager
def open_zip(data: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """A zipped file whose parts are safe to read: zipfile never unpacks more than the size a part declares."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, f"{name} unpacks to")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is damaged, password-protected or of another format: {error}") from error


@contextmanager
def open_stream(path: Path) -> Iterator[io.BufferedReader]:
    """A file to read piece by piece, unpacked if its name ends in `.gz`."""
    _check_size(path.stat().st_size, MAX_STREAM_BYTES, f"{path} is")
    if path.suffix.lower() != ".gz":
        with path.open("rb") as plain:
            yield plain
        return
    try:
        with gzip.open(path) as packed:
            yield io.BufferedReader(_Counted(packed, path), 2**16)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged or not a gzip file: {error}") from error


def check_segment(text: str, place: str) -> None:
    if len(text) > MAX_SEGMENT_CHARACTERS:
        raise LimitError(f"{place}: a segment has {len(text):,} characters; the limit is {MAX_SEGMENT_CHARACTERS:,}")


def _check_size(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise LimitError(f"{subject} more than {limit // 2**20:,} MB, which is the limit")


class _Counted(io.RawIOBase):
    """A gzip file does not state its true size, so it is measured as it unpacks."""

    def __init__(self, packed: gzip.GzipFile, path: Path) -> None:
        self._packed = packed
        self._path = path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._packed.readinto(buffer)
        _check_size(self._packed.tell(), MAX_STREAM_BYTES, f"{self._path} unpacks to")
        return count
