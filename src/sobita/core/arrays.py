"""Caches of named arrays: written whole or not at all, and mapped into memory rather than read."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

_NAMES = "names.txt"


def save_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """If another process finishes the same folder first, its copy stays."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix="."))
    try:
        for name, array in arrays.items():
            with (scratch / f"{name}.npy").open("wb") as file:
                np.save(file, array)
                file.flush()
                os.fsync(file.fileno())
        (scratch / _NAMES).write_text("\n".join(arrays))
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
    try:
        names = (folder / _NAMES).read_text().split("\n")
        # Copy-on-write, because numba would compile everything twice for read-only arrays.
        return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in names}
    except (FileNotFoundError, ValueError, EOFError):
        shutil.rmtree(folder, ignore_errors=True)
        return None
