"""Resampling over segments: the bootstrap, and the paired test by approximate randomisation."""

from collections.abc import Callable, Iterator

import numpy as np

BOOTSTRAP_SAMPLES = 1000
RANDOMISATIONS = 10_000
SEED = 12345

Scores = Callable[[np.ndarray], dict[str, np.ndarray]]
"""From summed statistics to named scores, as `Scorer.scores`."""

_BLOCK = 1 << 20
_TIE = 1e-9


def bootstrap(statistics: np.ndarray, rng: np.random.Generator, samples: int = BOOTSTRAP_SAMPLES) -> np.ndarray:
    """Totals [output, sample, statistic] of test sets drawn with replacement, the same ones for every output."""
    segments = statistics.shape[1]
    totals = []
    for size in _blocks(samples, segments):
        drawn = rng.integers(segments, size=(size, segments)) + segments * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * segments).reshape(size, segments)
        totals.append(times.astype(np.float64) @ statistics)
    return np.concatenate(totals, axis=1)


def p_values(
    first: np.ndarray, second: np.ndarray, scores: Scores, rng: np.random.Generator, trials: int = RANDOMISATIONS
) -> dict[str, float]:
    """How often two systems [segment, statistic] differ as much as they do, either way, when coins swap their segments.

    Ties count, so identical systems get 1. NaN for a score that one of them lacks.
    """
    change = second - first
    change = change[change.any(axis=1)]
    moved = [np.zeros((1, first.shape[1]))]
    for size in _blocks(trials, len(change)):
        coins = np.unpackbits(rng.integers(256, size=(size, -(-len(change) // 8)), dtype=np.uint8), axis=1)
        moved.append(coins[:, : len(change)].astype(np.float64) @ change)
    # The first row swaps nothing: it is the observation, and counts as one of the trials.
    swapped = np.concatenate(moved)
    one, other = scores(first.sum(axis=0) + swapped), scores(second.sum(axis=0) - swapped)
    gaps = {name: np.abs(one[name] - other[name]) for name in one}
    return {name: np.nan if np.isnan(gap[0]) else float(np.mean(~(gap < gap[0] - _TIE))) for name, gap in gaps.items()}


def _blocks(rows: int, width: int) -> Iterator[int]:
    """How many rows to draw at a time, so that memory does not grow with their number."""
    most = max(1, _BLOCK // max(1, width))
    return (min(most, rows - start) for start in range(0, rows, most))
