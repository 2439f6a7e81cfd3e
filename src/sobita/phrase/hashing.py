"""Phrases and n-grams are known by 64-bit keys, and counted by numbering those."""

import numpy as np
from numba import njit

from sobita.core.compiling import kernel

inlined = njit(inline="always", error_model="numpy")


@kernel
def extend(key: int | np.int64, word: int | np.int64) -> int:
    """The key of a sequence, from that of all but its last item. The empty sequence has 0."""
    mixed = (np.uint64(key) + np.uint64(word) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64(mixed ^ mixed >> np.uint64(32))  # type: ignore[return-value]


@kernel
def bucket(key: int, size: int) -> int:
    """Where a key from `extend` belongs in a table with fewer than 2³¹ places."""
    return (key & 0xFFFFFFFF) * size >> 32


@kernel
def phrase_keys(words: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        key = 0
        for place in range(starts[row], starts[row] + lengths[row]):
            key = extend(key, words[place])
        keys[row] = key
    return keys


@kernel
def pair_keys(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    keys = np.empty(len(left), np.int64)
    for row in range(len(left)):
        keys[row] = extend(extend(0, left[row]), right[row])
    return keys


def number(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each key, counted in order of first occurrence, and the place where each number first occurs."""
    # numpy allocates, because it asks the system for huge pages.
    return _number(keys, np.zeros(2 * len(keys) + 1, np.int32), np.empty(len(keys), np.int32))


@kernel
def _number(keys: np.ndarray, table: np.ndarray, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    firsts = np.empty(len(keys), np.int32)
    count = 0
    for row in range(len(keys)):
        place = bucket(keys[row], len(table))
        while table[place] and keys[table[place] - 1] != keys[row]:
            place = place + 1 if place + 1 < len(table) else 0
        if table[place]:
            numbers[row] = numbers[table[place] - 1]
        else:
            table[place], numbers[row], firsts[count] = row + 1, count, row
            count += 1
    return numbers, firsts[:count]
