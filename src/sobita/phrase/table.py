"""The phrase table: rows that point into two arrays of words, grouped by the key of their source phrase."""

from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.hashing import pair_keys, phrase_keys

MAX_LENGTH = 7
"""The most words on either side of a phrase pair."""
MAX_TRANSLATIONS = 40
"""How many translations of a source phrase a model keeps."""

SCORES = ("p(s|t)", "lex(s|t)", "p(t|s)", "lex(t|s)")
MONOTONE, SWAP, APART = range(3)
REORDERING_STEP = -1 / 2048
ROW = np.dtype(
    [
        ("links", np.int64),  # bit 8 × target word + source word
        ("scores", np.float32, len(SCORES)),
        ("reordering", np.uint16, 6),  # log chances in steps: of each orientation to the previous phrase, then the next
        ("source", np.int32),
        ("target", np.int32),
        ("source_length", np.uint8),
        ("target_length", np.uint8),
    ],
    align=True,
)
SMALLEST_SCORE = 1e-37


class Table(NamedTuple):
    """The source phrase with `keys[n]`, which are sorted, has `rows[starts[n]:starts[n + 1]]`, best first."""

    source_words: np.ndarray
    target_words: np.ndarray
    rows: np.ndarray
    keys: np.ndarray
    starts: np.ndarray


def side_keys(rows: np.ndarray, side: str, words: np.ndarray) -> np.ndarray:
    return phrase_keys(words, rows[side], rows[f"{side}_length"])


def row_keys(rows: np.ndarray, source_words: np.ndarray, target_words: np.ndarray) -> np.ndarray:
    return pair_keys(side_keys(rows, "source", source_words), side_keys(rows, "target", target_words))


def reordering_steps(chances: np.ndarray) -> np.ndarray:
    return np.rint(np.log(np.clip(chances, 1e-13, 1)) / REORDERING_STEP).astype(np.uint16)


def index(rows: np.ndarray, source_words: np.ndarray, target_words: np.ndarray) -> Table:
    keys = side_keys(rows, "source", source_words)
    order = np.argsort(keys)
    chosen, keys, starts = _best_of_each(keys[order], order, _merits(rows))
    return Table(source_words, target_words, rows.take(chosen), keys, starts)


@kernel
def _merits(rows: np.ndarray) -> np.ndarray:
    merits = np.empty(len(rows))
    for row in range(len(rows)):
        scores = rows[row].scores
        merits[row] = np.float64(scores[0]) * scores[1] * scores[2] * scores[2] * scores[3]
    return merits


@kernel
def _best_of_each(keys: np.ndarray, order: np.ndarray, merits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sort each run of equal keys by insertion, in place, and cut it. Ties go to the earlier row."""
    starts = np.zeros(len(keys) + 1, np.int32)
    phrases = end = 0
    for given in range(len(keys)):
        row = order[given]
        if not phrases or keys[given] != keys[phrases - 1]:
            keys[phrases], starts[phrases] = keys[given], end
            phrases += 1
        place = end
        while place > starts[phrases - 1] and (merits[row], order[place - 1]) > (merits[order[place - 1]], row):
            order[place] = order[place - 1]
            place -= 1
        order[place] = row
        end = min(end + 1, starts[phrases - 1] + MAX_TRANSLATIONS)
    starts[phrases] = end
    return order[:end], keys[:phrases], starts[: phrases + 1]
