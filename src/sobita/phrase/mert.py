"""Minimum error rate training (Och, 2003): the weights under which a fixed pool of translations has the best BLEU."""

from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.bleu import bleu
from sobita.phrase.features import rescaled

_RANDOM_DIRECTIONS = 6
_MOST_SWEEPS = 4
_SMALLEST_GAIN = 0.02
_PAST_THE_LAST = 0.1


class Pool(NamedTuple):
    """Sentence n has the translations from `starts[n]` to `starts[n + 1]`.

    `features` is (feature, translation), and `statistics` (translation, count).
    """

    features: np.ndarray
    statistics: np.ndarray
    starts: np.ndarray


def optimise(pool: Pool, weights: np.ndarray, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Climb along each feature's axis and some random directions, until none gains. Returns BLEU and the weights."""
    free = np.flatnonzero(varying(pool))
    weights, score = weights.copy(), 0.0
    scores = weights.astype(np.float32) @ pool.features
    for _ in range(_MOST_SWEEPS):
        before = score
        for axis in rng.permutation([*free, *[-1] * _RANDOM_DIRECTIONS]):
            direction = np.zeros(len(weights), np.float32)
            if axis < 0:
                direction[free] = rng.normal(size=len(free)) * (np.abs(weights[free]) + 0.1)
            else:
                direction[axis] = 1
            slopes = direction @ pool.features if axis < 0 else pool.features[axis]
            step, score = line_search(scores, slopes, pool.statistics, pool.starts)
            if step:
                weights += step * direction
                scores += np.float32(step) * slopes
        if score < before + _SMALLEST_GAIN:
            break
    return score, rescaled(weights)


def varying(pool: Pool) -> np.ndarray:
    """Whether each feature tells any two translations of a sentence apart. The others' weights cannot be learned."""
    changes = pool.features[:, 1:] != pool.features[:, :-1]
    changes[:, pool.starts[1:-1] - 1] = False
    return changes.any(axis=1)


def line_search(
    scores: np.ndarray, slopes: np.ndarray, statistics: np.ndarray, starts: np.ndarray
) -> tuple[float, float]:
    """The step for which `scores + step * slopes` picks the translations with the best BLEU, and that BLEU.

    It is 0 if none is better, and otherwise the middle of the best interval.
    """
    firsts, steps, changes = _turns(scores, slopes, starts)
    order = np.argsort(steps)
    return _best_interval(statistics, firsts, steps[order], changes[order])


@kernel
def _turns(scores: np.ndarray, slopes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's winner at minus infinity; and every step at which a winner changes, with the old and new one.

    The upper envelope of a sentence's lines lies between its flattest and its steepest. Where two of its lines cross,
    either another is higher, which then belongs to it as well, or that is a turn.
    """
    firsts = np.empty(len(starts) - 1, np.int64)
    steps, changes = np.empty(len(scores)), np.empty((len(scores), 2), np.int32)
    waiting = np.empty(len(scores), np.int32)
    rivals = np.empty(len(scores), np.int32)
    count = 0
    for sentence in range(len(firsts)):
        left = right = starts[sentence]
        for line in range(starts[sentence] + 1, starts[sentence + 1]):
            if slopes[line] <= slopes[left] and (slopes[line] < slopes[left] or scores[line] > scores[left]):
                left = line
            if slopes[line] >= slopes[right] and (slopes[line] > slopes[right] or scores[line] > scores[right]):
                right = line
        firsts[sentence] = left
        if slopes[left] == slopes[right]:
            continue
        # A line that is below the outer two where they cross is below one of them everywhere.
        step = (np.float64(scores[left]) - scores[right]) / (np.float64(slopes[right]) - slopes[left])
        level, size = scores[left] + step * slopes[left], 0
        for line in range(starts[sentence], starts[sentence + 1]):
            rivals[size] = line
            size += scores[line] + step * slopes[line] > level
        waiting[0], depth = right, 1
        while depth:
            right = waiting[depth - 1]
            step = (np.float64(scores[left]) - scores[right]) / (np.float64(slopes[right]) - slopes[left])
            level, highest = scores[left] + step * slopes[left], -1
            for place in range(size):
                line = rivals[place]
                if scores[line] + step * slopes[line] > level and slopes[left] < slopes[line] < slopes[right]:
                    level, highest = scores[line] + step * slopes[line], line
            if highest >= 0:
                waiting[depth], depth = highest, depth + 1
            else:
                steps[count], changes[count, 0], changes[count, 1] = step, left, right
                count, left, depth = count + 1, right, depth - 1
    return firsts, steps[:count], changes[:count]


@kernel
def _best_interval(
    statistics: np.ndarray, firsts: np.ndarray, steps: np.ndarray, changes: np.ndarray
) -> tuple[float, float]:
    totals = np.zeros(statistics.shape[1], np.int64)
    for first in firsts:
        for column in range(len(totals)):
            totals[column] += statistics[first, column]
    best_step, best = 0.0, -1.0
    for turn in range(len(steps) + 1):
        low, high = steps[turn - 1] if turn else -np.inf, steps[turn] if turn < len(steps) else np.inf
        # Scores have single precision, so a narrower interval is only rounding.
        if high - low > 1e-5:
            step = high - _PAST_THE_LAST if not turn else low + _PAST_THE_LAST if high == np.inf else (low + high) / 2
            step, score = 0.0 if low < 0 < high else step, bleu(totals)
            if score > best or (score == best and abs(step) < abs(best_step)):
                best_step, best = step, score
        if turn < len(steps):
            for column in range(len(totals)):
                totals[column] += statistics[changes[turn, 1], column] - statistics[changes[turn, 0], column]
    return best_step, best
