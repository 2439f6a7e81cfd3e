"""What a run remembers in the cache folder: translations until it has finished, and which outputs are its own."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from sobita.core.paths import cache_folder, naming

_VERSION = 1
_KEEP_SECONDS = 30 * 24 * 3600


class Outcome(NamedTuple):
    text: str
    stored: bool
    """Whether it came from a memory as it is."""
    problems: tuple[str, ...]


class Journal(dict[str, Outcome]):
    """Translations by a digest of everything that decides them. With a file, each is also appended to that."""

    def __init__(self, file: TextIO | None = None) -> None:
        self._file = file

    def add(self, key: str, outcome: Outcome) -> None:
        self[key] = outcome
        if self._file:
            print(json.dumps([key, *outcome]), file=self._file, flush=True)


@contextmanager
def resumable(run: str) -> Iterator[Journal]:
    """The journal of the run so named. It is deleted when the block succeeds, and else kept for 30 days."""
    folder = _folder("journals")
    for old in folder.iterdir():
        with suppress(FileNotFoundError):  # another run has just finished
            if old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                old.unlink()
    path = folder / f"{digest(run)}.jsonl"
    file = path.open("a+", encoding="ascii", errors="replace")
    try:
        journal = Journal(file)
        file.seek(0)
        for line in file:
            with suppress(ValueError, TypeError):  # a line cut short by the interruption
                key, text, stored, problems = json.loads(line)
                journal[key] = Outcome(text, stored, tuple(problems))
        print(file=file, flush=True)
        yield journal
    finally:
        with naming(path):  # a write that failed fails again here
            file.close()
    path.unlink(missing_ok=True)


def note_written(path: Path, data: bytes, language: str) -> None:
    _receipt(path).write_text(f"{hashlib.blake2b(data).hexdigest()} {language}", encoding="ascii")


def written_in(path: Path, data: bytes) -> str | None:
    """The language of this content if a run wrote it to this path, which shows that nobody has edited it since."""
    receipt = _receipt(path)
    content, _, language = (receipt.read_text("ascii", "replace") if receipt.exists() else "").partition(" ")
    return language if content == hashlib.blake2b(data).hexdigest() else None


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def _receipt(path: Path) -> Path:
    return _folder("outputs") / digest(str(path.resolve()))


def _folder(name: str) -> Path:
    folder = cache_folder() / f"{name}-{_VERSION}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder
