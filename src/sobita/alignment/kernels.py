"""The compiled loops of the aligner. They release the interpreter lock, so threads run them side by side.

A sentence pair of I source and J target words has I × J cells, row by row, and pairs follow each other.
"""

import numpy as np
from numba import njit

REACH = 8
"""Jumps up to this far have a weight each and all longer ones share one, which keeps the HMM quadratic in length."""

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_FLOOR = 1e-12


@_compiled
def _slot(table: np.ndarray, key: int) -> int:
    mask = len(table) - 1
    slot = (key * 0x1E3779B97F4A7C15 >> 24) & mask
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + 1) & mask
    return slot


@_compiled
def number_cells(
    source: np.ndarray, starts: np.ndarray, target: np.ndarray, target_starts: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """Give each cell the number of its pair of words. Returns `source word << 32 | target word` for each number."""
    table = np.zeros((1 << 12, 2), np.int64)  # open addressing; a key is stored plus one
    count = cell = 0
    for s in range(len(starts) - 1):
        for i in range(starts[s], starts[s + 1]):
            while 3 * (count + target_starts[s + 1] - target_starts[s]) > 2 * len(table):
                old, table = table, np.zeros((2 * len(table), 2), np.int64)
                for row in range(len(old)):
                    if old[row, 0]:
                        slot = _slot(table, old[row, 0])
                        table[slot, 0], table[slot, 1] = old[row, 0], old[row, 1]
            for j in range(target_starts[s], target_starts[s + 1]):
                key = (np.int64(source[i]) << 32 | target[j]) + 1
                slot = _slot(table, key)
                if table[slot, 0] == 0:
                    table[slot, 0], table[slot, 1] = key, count
                    count += 1
                cells[cell] = table[slot, 1]
                cell += 1
    keys = np.empty(count, np.int64)
    for row in range(len(table)):
        if table[row, 0]:
            keys[table[row, 1]] = table[row, 0] - 1
    return keys


@_compiled
def model1(emit: np.ndarray, empty: np.ndarray) -> None:
    """Turn `emit[j, i]`, the chance of word j given word i, into the chance that i is the word behind j."""
    for j in range(emit.shape[0]):
        total = empty[j]
        for i in range(emit.shape[1]):
            total += emit[j, i]
        for i in range(emit.shape[1]):
            emit[j, i] /= total


@_compiled
def hmm(emit: np.ndarray, empty: np.ndarray, jumps: np.ndarray, seen: np.ndarray) -> None:
    """As `model1`, by forward-backward, and add the expected jumps to `seen`.

    `jumps[REACH + d]` weighs a move by d positions; its last entry, any longer move. The path starts before the first
    word and ends after the last. The empty word, whose `empty[j]` includes its prior, leaves the position as it is.
    """
    steps, size = emit.shape
    width = 2 * REACH + 1
    far = jumps[width]
    # Position p is 0 at the start and i + 1 at word i. Padded arrays hold it at p + REACH.
    share = np.empty(size + 1)  # one over the weight of all moves from a position
    closing = np.empty(size + 1)
    for p in range(size + 1):
        total = far * (size + 1)
        for k in range(max(1, p - REACH), min(size + 1, p + REACH) + 1):
            total += jumps[k - p + REACH] - far
        share[p] = 1 / total
        closing[p] = jumps[size + 1 - p + REACH] if size + 1 - p <= REACH else far

    state = np.zeros((steps + 1, size + 1))
    arrived = np.empty((steps, size))
    scale = np.empty(steps)
    padded = np.zeros(size + width)
    state[0, 0] = 1
    for j in range(steps):
        leaving = 0.0
        for p in range(size + 1):
            padded[p + REACH] = state[j, p] * share[p]
            leaving += padded[p + REACH]
        total = empty[j]
        for i in range(size):
            inflow = far * leaving
            for d in range(width):
                inflow += (jumps[width - 1 - d] - far) * padded[np.uint64(i + 1 + d)]
            arrived[j, i] = inflow * emit[j, i]
            total += arrived[j, i]
        scale[j] = 1 / total
        state[j + 1, 0] = state[j, 0] * empty[j] * scale[j]
        for i in range(size):
            state[j + 1, i + 1] = (state[j, i + 1] * empty[j] + arrived[j, i]) * scale[j]

    rest = np.empty(size + 1)  # the backward probabilities
    total = 0.0
    for p in range(size + 1):
        total += state[steps, p] * closing[p] * share[p]
    for p in range(size + 1):
        rest[p] = closing[p] * share[p] / total
    moved = np.zeros(width)
    padded[REACH] = 0
    for j in range(steps - 1, -1, -1):
        entering = 0.0
        for i in range(size):
            padded[i + 1 + REACH] = emit[j, i] * rest[i + 1] * scale[j]
            entering += padded[i + 1 + REACH]
            emit[j, i] = arrived[j, i] * rest[i + 1] * scale[j]
        for p in range(size + 1):
            outflow = far * entering
            here = state[j, p] * share[p]
            for d in range(width):
                outflow += (jumps[d] - far) * padded[np.uint64(p + d)]
                moved[d] += here * padded[np.uint64(p + d)]
            rest[p] = outflow * share[p] + rest[p] * empty[j] * scale[j]
    for d in range(width):
        seen[d] += moved[d] * jumps[d]


@_compiled
def posteriors(
    cells: np.ndarray,
    source_lengths: np.ndarray,
    target_lengths: np.ndarray,
    lexicon: np.ndarray,
    source_empty: np.ndarray,
    target_empty: np.ndarray,
    jumps: np.ndarray,
    use_hmm: bool,
    chances: np.ndarray,
    seen: np.ndarray,
) -> None:
    """Fill `chances[cell]` with the chance of a link by the source-to-target model, and by the reverse one."""
    cell = first_source = first_target = 0
    for s in range(len(source_lengths)):
        rows, columns = source_lengths[s], target_lengths[s]
        forward, backward = np.empty((columns, rows)), np.empty((rows, columns))
        for i in range(rows):
            for j in range(columns):
                pair = cells[cell + i * columns + j]
                forward[j, i], backward[i, j] = lexicon[pair, 0] + _FLOOR, lexicon[pair, 1] + _FLOOR
        if use_hmm:
            hmm(forward, target_empty[first_target:], jumps[0], seen[0])
            hmm(backward, source_empty[first_source:], jumps[1], seen[1])
        else:
            model1(forward, target_empty[first_target:])
            model1(backward, source_empty[first_source:])
        for i in range(rows):
            for j in range(columns):
                chances[cell, 0], chances[cell, 1] = forward[j, i], backward[i, j]
                cell += 1
        first_source += rows
        first_target += columns


@_compiled
def collect(cells: np.ndarray, chances: np.ndarray, agree: bool, counts: np.ndarray) -> None:
    """Add expected links to `counts`. By agreement, both directions count the product of their chances."""
    for cell in range(len(cells)):
        forward, backward = chances[cell, 0], chances[cell, 1]
        counts[cells[cell], 0] += forward * backward if agree else forward
        counts[cells[cell], 1] += forward * backward if agree else backward
