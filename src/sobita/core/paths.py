"""Where stored data and caches live, and how a file is put there whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """Memories, glossaries and tuned gates: the things that cannot be rebuilt."""
    return _folder("data", platformdirs.user_data_path("sobita", appauthor=False))


def cache_folder() -> Path:
    """Converted models, indexes and keys: safe to delete."""
    return _folder("cache", platformdirs.user_cache_path("sobita", appauthor=False))


def _folder(name: str, default: Path) -> Path:
    home = os.environ.get("SOBITA_HOME")
    folder = Path(home).expanduser() / name if home else default
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The error of a failed write names no file, and numpy's not even a cause."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise OSError(f"cannot write {path}: {error.strerror or 'the disk may be full'}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        with naming(path):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
