"""Folders sent through Ray's object store, so that nodes need no shared disk."""

import shutil
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ray
from filelock import FileLock

from sobita.bulk.cluster.connection import Cluster

_PIECE_BYTES = 32 * 2**20
_KEEP_SECONDS = 7 * 24 * 3600


class Parcel(NamedTuple):
    """`name` stands for the content. `files` has the references to each file's pieces, by its relative path."""

    name: str
    files: dict[str, list[Any]]


def pack(cluster: Cluster, name: str, files: Mapping[str, Path]) -> Parcel:
    pieces = {}
    for relative, path in files.items():
        with path.open("rb") as file:
            pieces[relative] = [cluster.put(piece) for piece in iter(partial(file.read, _PIECE_BYTES), b"")]
    return Parcel(name, pieces)


def unpack(parcel: Parcel, shelf: Path) -> Path:
    """The parcel's folder in `shelf`. One worker of a node writes it, and removes those that have long been unused."""
    folder = shelf / parcel.name
    with node_lock(shelf):
        if not folder.is_dir():
            scratch = shelf / "unpacking"
            for old in filter(Path.is_dir, shelf.iterdir()):
                if old == scratch or old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    shutil.rmtree(old)
            for relative, pieces in parcel.files.items():
                (scratch / relative).parent.mkdir(parents=True, exist_ok=True)
                with (scratch / relative).open("wb") as file:
                    file.writelines(map(ray.get, pieces))
            scratch.rename(folder)
        folder.touch()
    return folder


def node_lock(shelf: Path) -> FileLock:
    shelf.mkdir(exist_ok=True)
    return FileLock(shelf / "lock")
