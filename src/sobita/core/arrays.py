"""Caches of named arrays: written whole or not at all, and mapped into memory rather than read."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

import numpy as np

from sobita.core.paths import naming

_CHECKSUMS = "checksums.json"


def save_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """If another process finishes the same folder first, its copy stays."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix="."))
    try:
        with naming(folder):
            for name, array in arrays.items():
                with (scratch / f"{name}.npy").open("wb") as file:
                    np.save(file, array)
                    file.flush()
                    os.fsync(file.fileno())
            (scratch / _CHECKSUMS).write_text(json.dumps({name: _checksum(scratch, name) for name in arrays}))
        try:
            scratch.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def load_arrays(folder: Path) -> dict[str, np.ndarray] | None:
    """None if the folder is missing or damaged. A damaged one is removed, so that it can be built again."""
    if not folder.is_dir():
        return None
    with suppress(FileNotFoundError, ValueError):
        checksums = json.loads((folder / _CHECKSUMS).read_bytes())
        if all(_checksum(folder, name) == checksum for name, checksum in checksums.items()):
            # Copy-on-write, because numba would compile everything twice for read-only arrays.
            return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in checksums}
    shutil.rmtree(folder, ignore_errors=True)
    return None


def _checksum(folder: Path, name: str) -> int:
    """Of every byte, since the kernels check no bounds."""
    with (folder / f"{name}.npy").open("rb") as file:
        return reduce(lambda crc, piece: zlib.crc32(piece, crc), iter(partial(file.read, 1 << 18), b""), 0)
