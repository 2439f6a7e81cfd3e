"""The formats in which memories and glossaries are passed around: tables, TMX, TBX and parallel text."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sobita.core.errors import InputError, NotFoundError
from sobita.core.records import Progress

_PROGRESS_STEP = 1000


def suffix(path: Path | str) -> str:
    """The suffix that names a file's format: `.tsv` for `Memory.TSV.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def files_at(path: Path) -> list[Path]:
    """A file itself, or a folder's files at any depth by name, without hidden ones and Office's lock files."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise (
            InputError(f"{path} is not a file or folder")
            if path.exists()
            else NotFoundError(f"there is no file {path}")
        )
    files: list[Path] = []
    for folder, inner, names in os.walk(path, onerror=_raise):
        inner[:] = [name for name in inner if not name.startswith(".")]
        files += (Path(folder, name) for name in names if not name.startswith((".", "~$")))
    return sorted(filter(Path.is_file, files))


def export_format(path: Path | None, format: str | None, formats: Collection[str]) -> str:
    """The format asked for, or else the one in the file's name; TSV if there is neither."""
    format = format or (suffix(path)[1:] if path else "tsv")
    if format not in formats:
        raise InputError(f"cannot export as {format or 'a file without suffix'}; the formats are {', '.join(formats)}")
    return format


def counted[Item](items: Iterable[Item], progress: Progress | None) -> Iterable[Item]:
    """The same items, with `progress` told as they pass."""
    return _counted(items, progress) if progress else items


def _counted[Item](items: Iterable[Item], progress: Progress) -> Iterator[Item]:
    count = 0
    for count, item in enumerate(items, 1):
        yield item
        if count % _PROGRESS_STEP == 0:
            progress(_PROGRESS_STEP)
    progress(count % _PROGRESS_STEP)


def _raise(error: OSError) -> None:
    raise error
