"""Files used in place. Each is parsed once into a database of its own in the cache folder."""

import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from sobita.core.errors import NotFoundError
from sobita.core.paths import cache_folder
from sobita.store import Glossary, ImportReport, Memory, Store
from sobita.store.database import FORMAT_VERSION, DamagedCacheError, remove_files
from sobita.text.languages import normal

READER_VERSION = 2
"""Raise this when a reader gives other rows for the same file, so that cached copies are made again."""

_ORIGIN = ".origin"
"""The suffix of the file beside a copy that names its original, and whose date is that of the last use."""
_KEEP_SECONDS = 30 * 24 * 3600
_KEEP_ORPHAN_SECONDS = 3600

_log = logging.getLogger(__name__)


def as_path[Kind: (Memory, Glossary)](
    kind: type[Kind], given: str | os.PathLike[str], has_known_suffix: bool
) -> Path | None:
    """The file or folder that a user means, or None for a name in the store.

    An existing file of a known format comes first, then a stored name, then whatever else is at that path.
    """
    exists = os.path.exists(given)  # noqa: PTH110 - Path.exists raises on a long name
    if exists and has_known_suffix:
        return Path(given)
    if isinstance(given, str) and (not (exists or has_known_suffix) or given in Store().catalogue(kind)):
        return None
    if not exists:
        raise NotFoundError(f"there is no file {given}")
    return Path(given)


def open_copy[Kind: (Memory, Glossary)](
    kind: type[Kind], path: Path, files: list[Path], read: Callable[[], Iterable[Any]], source: str, target: str
) -> Kind:
    """The read-only collection for `path`. The rows that `read` gives are used only if one of `files` has changed."""
    folder = cache_folder() / "files"
    folder.mkdir(exist_ok=True)
    copy = folder / f"{_digest(FORMAT_VERSION, kind.kind, path.resolve(), normal(source), normal(target))}.sqlite"
    stamp = _digest(READER_VERSION, *map(_state, files))
    copy.with_suffix(_ORIGIN).write_bytes(os.fsencode(path.resolve()))

    def mirror() -> tuple[Kind, ImportReport | None]:
        return Store(copy, disposable=True).catalogue(kind).mirror(str(path), source, target, read(), stamp)

    try:
        collection, report = mirror()
    except DamagedCacheError:
        collection, report = mirror()
    _prune(folder)
    for line in report.details() if report else ():
        _log.warning("%s", line)
    return collection


def _prune(folder: Path) -> None:
    """Remove the copies, with their indexes and keys, whose file is gone or has long been unused."""
    for origin in folder.glob(f"*{_ORIGIN}"):
        with suppress(OSError):  # another process is pruning too
            idle = time.time() - origin.stat().st_mtime
            if idle > _KEEP_SECONDS or (idle > _KEEP_ORPHAN_SECONDS and not os.path.exists(origin.read_bytes())):  # noqa: PTH110
                _remove_unless_open(origin)


def _remove_unless_open(origin: Path) -> None:
    copy = origin.with_suffix(".sqlite")
    try:
        with closing(sqlite3.connect(copy, timeout=0)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # refused while any other connection is open
            uids = connection.execute("SELECT uid FROM collections").fetchall()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return
        uids = []
    for (uid,) in uids:
        shutil.rmtree(cache_folder() / "memories" / uid, ignore_errors=True)
    remove_files(copy)
    origin.unlink()


def _state(file: Path) -> tuple[object, ...]:
    status = file.stat()
    return file.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
