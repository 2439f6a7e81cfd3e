"""The n best different translations among the hypotheses of a search."""

from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase import heap
from sobita.phrase.features import DISTORTION, FEATURES, LANGUAGE_MODEL, REORDERING
from sobita.phrase.hashing import extend
from sobita.phrase.search import orientation
from sobita.phrase.table import APART, MONOTONE

_PATHS_PER_TRANSLATION = 8
_FEWEST_PATHS = 800


class Paths(NamedTuple):
    """A row for each translation, best first. `options` has those that it uses and then -1; `keys` hash that."""

    keys: np.ndarray
    scores: np.ndarray
    options: np.ndarray
    features: np.ndarray


@kernel
def best_paths(
    kept: np.ndarray, best: int, choices: np.ndarray, options: np.ndarray, words: np.ndarray, wanted: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Paths`, from the `most` best paths.

    A path is followed backwards. Wherever it could take a rival, that is queued, with the loss that it would bring.
    """
    size = kept[best].gap
    scores, used, features = np.empty(wanted), np.full((wanted, size + 1), -1), np.zeros((wanted, FEATURES), np.float32)
    steps = np.empty((2 * most * size + 1, 2), np.int32)  # a hypothesis, and the step that follows it
    keys, items, texts = np.empty(most * size + 1), np.empty(most * size + 1, np.int32), np.empty(wanted, np.int64)
    steps[0, 0], steps[0, 1], keys[0], items[0] = best, -1, kept[best].score, 0
    names = np.zeros(wanted, np.int64)
    taken = waiting = 1
    found = 0
    for _ in range(most):
        if not waiting or found == wanted:
            break
        score, here = keys[0], heap.take(keys, items, waiting)
        waiting -= 1
        while True:
            own = kept[steps[here, 0]]
            if own.rival >= 0:
                steps[taken, 0], steps[taken, 1] = own.rival, steps[here, 1]
                heap.rise(keys, items, waiting, score - own.score + kept[own.rival].score, taken)
                taken, waiting = taken + 1, waiting + 1
            if not own.previous:
                break
            steps[taken, 0], steps[taken, 1] = own.previous, here
            here, taken = taken, taken + 1
        text, following = 0, here
        while following >= 0:
            choice = choices[kept[steps[following, 0]].choice]
            for place in range(choice.target, choice.target + choice.length):
                text = extend(text, words[place])
            following = steps[following, 1]
        earlier = 0
        while earlier < found and texts[earlier] != text:
            earlier += 1
        if earlier < found:
            continue
        scores[found], texts[found], length = score, text, 0
        while here >= 0:
            used[found, length] = choices[kept[steps[here, 0]].choice].option
            names[found] = extend(names[found], used[found, length])
            features[found, LANGUAGE_MODEL] += kept[steps[here, 0]].chance
            here, length = steps[here, 1], length + 1
        _add_features(options, used[found, :length], size, features[found])
        found += 1
    return names[:found], scores[:found], used[:found], features[:found]


def paths_needed(translations: int) -> int:
    """Many paths differ only in how they cut the same words into phrases."""
    return 1 if translations == 1 else max(_FEWEST_PATHS, _PATHS_PER_TRANSLATION * translations)


@kernel
def _add_features(options: np.ndarray, path: np.ndarray, size: int, features: np.ndarray) -> None:
    start = end = 0
    for place in range(len(path)):
        option = options[path[place]]
        for feature in range(FEATURES):
            if not REORDERING <= feature < DISTORTION:
                features[feature] += option.features[feature]
        kind = REORDERING + orientation(start, end, option.start, option.end)
        features[kind] += option.features[kind]
        if place:
            features[kind + 3] += options[path[place - 1]].features[kind + 3]
        features[DISTORTION] -= abs(option.start - end)
        start, end = option.start, option.end
    kind = REORDERING + 3 + (MONOTONE if end == size else APART)
    features[kind] += options[path[-1]].features[kind]
