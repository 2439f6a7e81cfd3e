"""Options under one set of weights: the best of each span, and what any run of words is likely to cost."""

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase import heap
from sobita.phrase.features import DISTORTION, FEATURES, LANGUAGE_MODEL, REORDERING
from sobita.phrase.hashing import extend
from sobita.phrase.language_model import EMPTY, step
from sobita.phrase.table import MONOTONE

CHOICE = np.dtype(
    [
        ("key", np.int64),  # equal for choices that the next phrase cannot tell apart
        ("score", np.float32),  # what does not depend on the neighbours
        ("estimate", np.float32),  # with the language model out of context, and monotone on both sides
        ("before", np.float32, 3),
        ("after", np.float32, 3),
        *((name, np.int32) for name in ("option", "start", "end", "target", "length")),
    ],
    align=True,
)


@kernel
def choose(
    options: np.ndarray,
    words: np.ndarray,
    size: int,
    unigrams: np.ndarray,
    arcs: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The choices, and for each start and length the range of its own, best first. Choice 0 is the empty start."""
    longest = 1
    for option in options:
        longest = max(longest, option.end - option.start)
    last, earlier = np.full((size, longest + 1), -1), np.empty(len(options), np.int64)
    for number in range(len(options)):
        start, length = options[number].start, options[number].end - options[number].start
        earlier[number], last[start, length] = last[start, length], number
    choices, bounds = np.zeros(len(options) + 1, CHOICE), np.zeros((size, longest + 1, 2), np.int32)
    keys, items, scores = np.empty(len(options)), np.empty(len(options), np.int32), np.empty(len(options))
    count = 1
    for start in range(size):
        for length in range(1, longest + 1):
            number, waiting = last[start, length], 0
            while number >= 0:
                option = options[number]
                scores[number] = option.bonus
                for feature in range(FEATURES):
                    if not REORDERING <= feature < DISTORTION:
                        scores[number] += weights[feature] * option.features[feature]
                estimate, state = scores[number], EMPTY
                for feature in (REORDERING + MONOTONE, REORDERING + 3 + MONOTONE):
                    estimate += weights[feature] * option.features[feature]
                for place in range(option.target, option.target + option.length):
                    chance, state = step(unigrams, arcs, states, state, words[place])
                    estimate += weights[LANGUAGE_MODEL] * chance
                heap.rise(keys, items, waiting, estimate, number)
                number, waiting = earlier[number], waiting + 1
            bounds[start, length, 0] = count
            for left in range(waiting, max(0, waiting - most), -1):
                choices[count].estimate = keys[0]
                number = heap.take(keys, items, left)
                _fill(choices[count], options[number], weights)
                choices[count].option, choices[count].score = number, scores[number]
                count += 1
            bounds[start, length, 1] = count
    return choices, bounds


@kernel
def _fill(choice: np.record, option: np.record, weights: np.ndarray) -> None:
    choice.start, choice.end, choice.target, choice.length = option.start, option.end, option.target, option.length
    choice.key = extend(extend(0, option.start), option.end)
    for kind in range(3):
        before, after = REORDERING + kind, REORDERING + 3 + kind
        choice.before[kind] = weights[before] * option.features[before]
        choice.after[kind] = weights[after] * option.features[after]
        choice.key = extend(choice.key, np.int64(choice.after[kind] * 1e6))


@kernel
def future_scores(choices: np.ndarray, bounds: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The best estimate for the words from each start: so many of them, up to `reach`, and all to the end."""
    size = len(bounds)
    runs, tails = np.full((size + 1, reach + 1), -np.inf), np.full(size + 1, -np.inf)
    tails[size] = runs[size, 0] = 0
    for start in range(size - 1, -1, -1):
        runs[start, 0] = 0
        for length in range(1, bounds.shape[1]):
            if bounds[start, length, 0] < bounds[start, length, 1]:
                best = choices[bounds[start, length, 0]].estimate
                tails[start] = max(tails[start], best + tails[start + length])
                for run in range(length, reach + 1):
                    runs[start, run] = max(runs[start, run], best + runs[start + length, run - length])
    return runs, tails
