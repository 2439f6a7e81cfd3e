"""What a fine-tuned model's folder records of its training: which pairs it learned, and a gate for those.

A model needs other help from examples that it has learned than from new ones, such as a later correction.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sobita.core.recent import Recent
from sobita.neural.gate import Gate

FILE = Path("sobita", "learned.safetensors")
"""A gate's file, with the sorted hashes of the sentence pairs as one more array."""
_loaded: Recent[Learned] = Recent(16)


class Learned:
    def __init__(self, gate: Gate) -> None:
        self.gate, self._hashes = gate, gate.weights["pairs"]

    def __contains__(self, sides: tuple[str, str]) -> bool:
        wanted = _hash(sides)
        return self._hashes.take(self._hashes.searchsorted(wanted), mode="clip") == wanted


def learned_by(folder: Path) -> Learned | None:
    path = folder / FILE
    if not path.exists():
        return None
    return _loaded.get((path, path.stat().st_mtime_ns), lambda: Learned(Gate.load(path, "delete it")))


def save_learned(folder: Path, gate: Gate, sentences: Iterable[tuple[str, str]]) -> None:
    Gate({**gate.weights, "pairs": np.unique([_hash(sides) for sides in sentences])}).save(folder / FILE)


def _hash(sides: tuple[str, str]) -> np.int64:
    return np.frombuffer(hashlib.blake2b("\0".join(sides).encode(), digest_size=8).digest(), "<i8")[0]
