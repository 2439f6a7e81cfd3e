"""A binary heap in two arrays, with the highest key at place 0. The caller keeps count of its size."""

import numpy as np

from sobita.core.compiling import kernel


@kernel
def rise(keys: np.ndarray, items: np.ndarray, size: int, key: float, item: int) -> None:
    """Add an item to a heap of this size."""
    place = size
    while place and keys[place - 1 >> 1] < key:
        keys[place], items[place] = keys[place - 1 >> 1], items[place - 1 >> 1]
        place = place - 1 >> 1
    keys[place], items[place] = key, item


@kernel
def sink(keys: np.ndarray, items: np.ndarray, size: int, key: float, item: int) -> None:
    """Put an item in the place of the highest."""
    place, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        keys[place], items[place] = keys[child], items[child]
        place, child = child, 2 * child + 1
    keys[place], items[place] = key, item


@kernel
def take(keys: np.ndarray, items: np.ndarray, size: int) -> int:
    """Remove the highest item from a heap of this size."""
    item = items[0]
    sink(keys, items, size - 1, keys[size - 1], items[size - 1])
    return item
