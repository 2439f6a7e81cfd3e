"""Linear interpolation of phrase tables, with the weights that minimise perplexity (Sennrich, 2012)."""

from collections.abc import Sequence

import numpy as np

from sobita.phrase.hashing import number
from sobita.phrase.table import REORDERING_STEP, SCORES, SMALLEST_SCORE, reordering_steps

_SMALLEST_WEIGHT = 1e-4  # a corpus that the dev set has no use for may still be alone in knowing a word
_MOST_ROUNDS = 2000
_DIRECT = SCORES.index("p(t|s)")


def fit_weights(chances: np.ndarray) -> np.ndarray:
    """The weights under which events are likeliest, given `chances[event, model]`, by expectation maximisation.

    The objective is convex. Events that no model knows are passed over.
    """
    chances = chances[chances.any(axis=1)].astype(np.float64)
    weights = np.full(chances.shape[1], 1 / chances.shape[1])
    for _ in range(_MOST_ROUNDS if len(chances) else 0):
        before, weights = weights, weights * ((1 / (chances @ weights)) @ chances) / len(chances)
        if np.abs(weights - before).max() < 1e-6:
            break
    weights = np.maximum(weights, _SMALLEST_WEIGHT)
    return weights / weights.sum()


def table_weights(tables: Sequence[np.ndarray], keys: Sequence[np.ndarray], wanted: np.ndarray) -> np.ndarray:
    """[score, table] weights for the phrase pairs with the keys `wanted`. `keys` has those of each table's rows."""
    chances = np.zeros((len(SCORES), len(wanted), len(tables)), np.float32)
    for n, (rows, own) in enumerate(zip(tables, keys, strict=True)):
        found = number(np.concatenate([own, wanted]))[0][len(own) :]  # a row's number is its place
        known = found < len(own)
        chances[:, known, n] = rows["scores"][found[known]].T
    return np.array([fit_weights(each) for each in chances])


def interpolate(tables: Sequence[np.ndarray], keys: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """The rows of all tables, with each score a weighted mean in which a missing pair counts as 0.

    Reordering chances are averaged over the tables that have the pair, by what each adds to p(t|s).
    """
    pairs, firsts = number(np.concatenate(keys))
    rows = np.empty(len(firsts), tables[0].dtype)
    scores, reordering = np.zeros((len(rows), len(SCORES))), np.zeros((len(rows), 6))
    start = 0
    for table, own in zip(tables, (weights / weights.sum(axis=1, keepdims=True)).T, strict=True):
        places = pairs[start : start + len(table)]
        new = firsts[places] >= start
        rows[places[new]] = table[new]
        shares = table["scores"] * own
        scores[places] += shares
        reordering[places] += np.exp(table["reordering"] * np.float32(REORDERING_STEP)) * shares[:, _DIRECT, None]
        start += len(table)
    rows["scores"] = np.maximum(scores, SMALLEST_SCORE)
    rows["reordering"] = reordering_steps(reordering / scores[:, _DIRECT, None])
    return rows
