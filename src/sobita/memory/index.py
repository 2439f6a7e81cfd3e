"""An inverted index over a memory's source sentences, which follows the store and can always be rebuilt from it.

It is a chain of unchanging shards, each for a range of pair ids. All but the last, small one are kept on disk.
Removed pairs stay listed until there are many; whoever reads the pairs from the store finds them gone.
"""

import shutil
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sobita.core.arrays import load_arrays, save_arrays
from sobita.core.paths import cache_folder
from sobita.core.records import Pair, Progress
from sobita.memory.matching import Sentences, features, hash_words
from sobita.store import Memory
from sobita.text.examples import sentence_pairs
from sobita.text.languages import base
from sobita.text.shape import SHAPE_VERSION

_VERSION = 1
_PAGE = 50_000
_SAVED_FROM = 1_000
_LARGEST_SHARD = 500_000
_MOST_REMOVED = 0.2


class Shard(NamedTuple):
    """Entries are sentences, oldest first. Those with feature `keys[i]` are `postings[offsets[i] : offsets[i + 1]]`."""

    span: np.ndarray  # the id before its first pair, the id of its last, and the number of pairs
    ids: np.ndarray
    parts: np.ndarray
    words: np.ndarray
    starts: np.ndarray
    keys: np.ndarray
    offsets: np.ndarray
    postings: np.ndarray

    def lists(self, wanted: np.ndarray) -> np.ndarray:
        """Where the postings of each wanted feature begin and end, along a new last axis."""
        wanted = wanted.astype(self.keys.dtype)
        return np.stack([self.offsets[np.searchsorted(self.keys, wanted, side)] for side in ("left", "right")], -1)


def cache_of(memory: Memory) -> Path | None:
    return None if memory.in_ram else cache_folder() / "memories" / memory.uid


class Index:
    def __init__(self, memory: Memory) -> None:
        self.cache = cache_of(memory)
        self._folder = self.cache and self.cache / f"index-{_VERSION}.{SHAPE_VERSION}"
        self._shards: list[Shard] = []
        self._revision = -1
        self._lock = threading.Lock()

    def shards(self, memory: Memory, progress: Progress | None = None) -> Sequence[Shard]:
        """The shards as of now."""
        with self._lock:
            revision = memory.revision()
            if revision != self._revision:
                self._shards, self._revision = self._updated(memory, progress), revision
            return self._shards

    def _updated(self, memory: Memory, progress: Progress | None) -> list[Shard]:
        shards = list(self._shards) or self._saved()
        listed = sum(shard.span[2] for shard in shards)
        if _end(shards) > memory.last_id() or len(memory) < listed * (1 - _MOST_REMOVED):
            shards = []
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)
        while rows := memory.after(_end(shards), _PAGE):
            merging = [_read(rows, _end(shards), memory)]
            while shards and _joins(shards[-1], sum(len(shard.ids) for shard in merging)):
                merging.insert(0, shards.pop())
            shards.append(self._save(_merged(merging) if len(merging) > 1 else merging[0], merging[:-1]))
            if progress:
                progress(len(rows))
        return shards

    def _saved(self) -> list[Shard]:
        shards: list[Shard] = []
        while self._folder and (paths := list(self._folder.glob(f"{_end(shards)}-*"))):
            if arrays := load_arrays(max(paths, key=lambda path: int(path.name.partition("-")[2]))):
                shards.append(Shard(**arrays))
            else:
                break
        return shards

    def _save(self, shard: Shard, replaced: list[Shard]) -> Shard:
        if not self._folder or len(shard.ids) < _SAVED_FROM:
            return shard
        save_arrays(self._folder / _name(shard), shard._asdict())
        for old in replaced:
            shutil.rmtree(self._folder / _name(old), ignore_errors=True)
        mapped = load_arrays(self._folder / _name(shard))
        return Shard(**mapped) if mapped else shard


def _name(shard: Shard) -> str:
    return f"{shard.span[0]}-{shard.span[1]}"


def _end(shards: list[Shard]) -> int:
    return int(shards[-1].span[1]) if shards else 0


def _joins(older: Shard, newer: int) -> bool:
    """Merging shards of like size keeps them few, and copies each entry only a few times."""
    return len(older.ids) < _SAVED_FROM or (len(older.ids) <= 2 * newer and len(older.ids) + newer <= _LARGEST_SHARD)


def _read(rows: list[tuple[int, Pair]], after: int, memory: Memory) -> Shard:
    languages = base(memory.source), base(memory.target)
    ids, parts, texts = [], [], []
    for id, pair in rows:
        for part, (text, _) in sentence_pairs(pair, *languages).items():
            ids.append(id)
            parts.append(part)
            texts.append(text)
    span = np.array([after, rows[-1][0], len(rows)])
    return _indexed(span, np.array(ids, np.int64), np.array(parts, np.int32), hash_words(texts))


def _merged(shards: list[Shard]) -> Shard:
    span = np.array([shards[0].span[0], shards[-1].span[1], sum(shard.span[2] for shard in shards)])
    ids, parts, words, lengths = (
        np.concatenate(arrays)
        for arrays in zip(*((s.ids, s.parts, s.words, np.diff(s.starts)) for s in shards), strict=True)
    )
    return _indexed(span, ids, parts, Sentences(words, np.concatenate([[0], np.cumsum(lengths)])))


def _indexed(span: np.ndarray, ids: np.ndarray, parts: np.ndarray, sentences: Sentences) -> Shard:
    listed = features(sentences)
    listed <<= 32
    listed |= np.repeat(np.arange(len(ids)), np.diff(sentences.starts))[:, None]
    listed = listed.ravel()
    listed.sort()
    listed = listed[np.diff(listed, prepend=-1) != 0]
    keys = (listed >> 32).astype(np.int32)
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return Shard(span, ids, parts, *sentences, keys[firsts], np.append(firsts, len(keys)), listed.astype(np.int32))
