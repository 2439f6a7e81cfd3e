"""Files used in place. Each is parsed once into a database of its own in the cache folder."""

import logging
import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from sobita.core.errors import NotFoundError
from sobita.core.paths import cache_folder
from sobita.store import Store
from sobita.store.catalogue import Kind
from sobita.store.database import FORMAT_VERSION
from sobita.text.languages import normal

READER_VERSION = 1
"""Raise this when a reader gives other rows for the same file, so that cached copies are made again."""

_log = logging.getLogger(__name__)


def as_path(kind: type[Kind], given: str | os.PathLike[str], has_known_suffix: bool) -> Path | None:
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


def open_copy(kind: type[Kind], path: Path, files: list[Path], rows: Iterable[Any], source: str, target: str) -> Kind:
    """The read-only collection for `path`. `rows` are read only if one of its `files` has changed."""
    folder = cache_folder() / "files"
    folder.mkdir(exist_ok=True)
    key = _digest(FORMAT_VERSION, kind.kind, path.resolve(), normal(source), normal(target))
    stamp = _digest(READER_VERSION, *map(_state, files))
    collection, report = Store(folder / f"{key}.sqlite").catalogue(kind).mirror(str(path), source, target, rows, stamp)
    for line in report.details() if report else ():
        _log.warning("%s", line)
    return collection


def _state(file: Path) -> tuple[object, ...]:
    status = file.stat()
    return file.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]
