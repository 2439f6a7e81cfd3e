"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), of one text or of a mixture of its parts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sobita.phrase.corpus import Text
from sobita.phrase.hashing import number, pair_keys
from sobita.phrase.language_model import NGRAM
from sobita.phrase.vocabulary import END, START

ORDER = 5
NEVER = -99 * np.log(10)
"""The log chance that ARPA files give the start of a sentence."""

_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])


class _Order(NamedTuple):
    """The different n-grams of one length. `context` and `suffix` number them without their last and first word.

    The n-gram that ends at the text's `places[k]` is `numbers[k]`.
    """

    context: np.ndarray
    suffix: np.ndarray
    word: np.ndarray
    places: np.ndarray
    numbers: np.ndarray


def estimate(
    text: Text, words: int, parts: Sequence[tuple[range, float]] | None = None, order: int = ORDER
) -> np.ndarray:
    """The `NGRAM`s of a text over a vocabulary of so many words.

    `parts` lists runs of sentences with weights that sum to 1. Each n-gram then has the weighted mean of the chances
    that the parts' own models give it, and back-off weights are set to make up the rest.
    """
    sentences = len(text.starts) - 1
    bounds = text.starts - text.starts[0] + 2 * np.arange(sentences + 1)
    orders = list(_orders(_framed(text, bounds), words, order))
    chances = [np.zeros(len(each.word)) for each in orders]
    for part, weight in parts or [(range(sentences), 1.0)]:
        for total, own in zip(chances, _smoothed(orders, bounds[part.start], bounds[part.stop]), strict=True):
            total += weight * own
    offsets = np.cumsum([0, 1, *(len(each.word) for each in orders)])
    ngrams = np.zeros(offsets[-1], NGRAM)
    for n, each in enumerate(orders):
        rows = ngrams[offsets[n + 1] : offsets[n + 2]]
        rows["context"], rows["word"], rows["chance"] = each.context + offsets[n], each.word, np.log(chances[n])
        if n:
            size = len(orders[n - 1].word)
            left, lower = (1 - np.bincount(each.context, p, size) for p in (chances[n], chances[n - 1][each.suffix]))
            ngrams["backoff"][offsets[n] : offsets[n + 1]] = np.log(np.maximum(left, 1e-12) / np.maximum(lower, 1e-12))
    ngrams["chance"][1 + START] = NEVER
    return ngrams


def _framed(text: Text, bounds: np.ndarray) -> np.ndarray:
    framed = np.zeros(bounds[-1], np.int32)
    framed[bounds[:-1]], framed[bounds[1:] - 1] = START, END
    framed[np.delete(np.arange(len(framed)), np.r_[bounds[:-1], bounds[1:] - 1])] = text.words[
        text.starts[0] : text.starts[-1]
    ]
    return framed


def _orders(framed: np.ndarray, words: int, order: int) -> Iterator[_Order]:
    places, ending = np.arange(len(framed), dtype=np.int32), framed.copy()
    nothing = np.zeros(words, np.int32)
    yield _Order(nothing, nothing, np.arange(words), places, framed)
    for _ in range(1, order):
        places = places[framed[places] != END] + 1
        if not len(places):
            return
        contexts = ending[places - 1]
        numbers, firsts = number(pair_keys(contexts, framed[places]))
        yield _Order(contexts[firsts], ending[places[firsts]], framed[places[firsts]], places, numbers)
        ending[places] = numbers


def _smoothed(orders: list[_Order], start: int, end: int) -> Iterator[np.ndarray]:
    """For each order, the chance of every n-gram by a model of the text between two places."""
    seen = [
        np.bincount(each.numbers[slice(*np.searchsorted(each.places, np.array([start, end], np.int32)))], None, size)
        for each, size in ((each, len(each.word)) for each in orders)
    ]
    seen[0][START] = 0
    lower = np.array([1 / (len(seen[0]) - 1)])
    for n, each in enumerate(orders):
        counts = seen[n]
        if n + 1 < len(orders):
            # An n-gram counts once for each word that precedes it. None does if it starts a sentence.
            preceded = np.bincount(orders[n + 1].suffix[seen[n + 1] > 0], minlength=len(counts))
            counts = np.where(preceded > 0, preceded, counts)
        present = np.flatnonzero(counts)
        counts, contexts = counts[present], each.context[present]
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(contexts, counts, len(lower))
        spare = np.divide(np.bincount(contexts, discounts, len(lower)), totals, np.ones(len(lower)), where=totals > 0)
        lower = spare[each.context] * lower[each.suffix]
        lower[present] += (counts - discounts) / totals[contexts]
        yield lower


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    if not seen.all():
        return _FALLBACK_DISCOUNTS
    steps = np.arange(1, 4)
    discounts = steps - (steps + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
