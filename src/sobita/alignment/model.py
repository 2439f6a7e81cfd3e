"""Training IBM Model 1 and then an HMM (Vogel and others, 1996) in both directions at once."""

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sobita.alignment import kernels
from sobita.text.inflection.dictionary import fold

STEM = 5
"""Words are known by this many letters, so that the forms of a word pool their evidence."""

EMPTY_ODDS = 0.1
"""Of the empty word."""

_SMOOTHING = 2e-3  # times the vocabulary, added to each word's total: rare words must not collect stray links
_SAME_SPELLING = 1.0  # links granted in advance to two words that look alike
_BATCH_CELLS = 1 << 17


def stem(word: str) -> str:
    return fold(word)[:STEM] if word.isalpha() else fold(word)


class Side:
    """The sentences of one language as word numbers."""

    def __init__(self) -> None:
        self.stems: dict[str, int] = {}
        self._numbers: dict[str, int] = {}
        self.words = array("i")
        self.lengths = array("q")

    def add(self, sentence: Sequence[str]) -> None:
        for word in sentence:
            if word not in self._numbers:
                self._numbers[word] = self.stems.setdefault(stem(word), len(self.stems))
        self.words.extend(map(self._numbers.__getitem__, sentence))
        self.lengths.append(len(sentence))


class Batch(NamedTuple):
    """Some sentence pairs. `chances` is (cells, 2): the chance of each link by the forward and the reverse model."""

    pairs: slice
    cells: np.ndarray
    chances: np.ndarray
    jumps: np.ndarray


class Model:
    """Column 0 of each table is the model that writes target words; column 1 writes source words."""

    def __init__(self, source: Side, target: Side, threads: int) -> None:
        self._threads = threads
        self._words = np.asarray(source.words), np.asarray(target.words)
        self._lengths = np.asarray(source.lengths), np.asarray(target.lengths)
        self._starts = [np.cumulative_sum(lengths, include_initial=True) for lengths in self._lengths]
        self._offsets = np.cumulative_sum(self._lengths[0] * self._lengths[1], include_initial=True)
        self._cells = np.empty(self._offsets[-1], np.int32)
        keys = kernels.number_cells(self._words[0], self._starts[0], self._words[1], self._starts[1], self._cells)
        self._given = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        self._sizes = len(source.stems), len(target.stems)
        twins = np.array([target.stems.get(known, -1) for known in source.stems], np.int32)
        self._alike = np.flatnonzero(twins[self._given[0]] == self._given[1])
        # The empty word writes words as often as the corpus does.
        self._empty = [EMPTY_ODDS * np.bincount(words) / len(words) for words in self._words]
        self._lexicon = np.ones((len(keys), 2), np.float32)
        self._jumps = first_jumps()

    def train(self, *, hmm: bool, agree: bool) -> None:
        """One round of expectation maximisation; by agreement as in Liang, Taskar and Klein (2006)."""
        counts = np.zeros_like(self._lexicon)
        jumps = np.ones((2, 2 * kernels.REACH + 1))
        for batch in self.batches(hmm=hmm):
            kernels.collect(batch.cells, batch.chances, agree, counts)
            jumps += batch.jumps
        counts[self._alike] += _SAME_SPELLING
        for side, given in enumerate(self._given):
            totals = np.bincount(given, counts[:, side]) + _SMOOTHING * self._sizes[1 - side]
            counts[:, side] /= totals.astype(np.float32)[given]
        self._lexicon = counts
        if hmm:
            self._jumps = _jump_weights(jumps)

    def batches(self, *, hmm: bool = True) -> Iterator[Batch]:
        """The whole corpus, in order: sums over it do not depend on the number of threads."""
        cuts = np.searchsorted(self._offsets, np.arange(0, self._offsets[-1], _BATCH_CELLS))
        waiting: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(self._threads) as pool:
            for first, last in pairwise(np.unique([*cuts, len(self._offsets) - 1])):
                waiting.append(pool.submit(self._batch, first, last, hmm))
                if len(waiting) > 2 * self._threads:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _batch(self, first: int, last: int, hmm: bool) -> Batch:
        pairs = slice(first, last)
        cells = self._cells[self._offsets[first] : self._offsets[last]]
        batch = Batch(pairs, cells, np.empty((len(cells), 2), np.float32), np.zeros((2, 2 * kernels.REACH + 1)))
        rows, columns = (lengths[pairs] for lengths in self._lengths)
        left, right = (self._empty[s][self._words[s][self._starts[s][first] : self._starts[s][last]]] for s in (0, 1))
        kernels.posteriors(
            cells, rows, columns, self._lexicon, left, right, self._jumps, hmm, batch.chances, batch.jumps
        )
        return batch


def first_jumps() -> np.ndarray:
    """Jump weights for both directions before any are learned: a step forward is the likeliest."""
    distance = np.abs(np.arange(-kernels.REACH, kernels.REACH + 1) - 1)
    return _jump_weights(np.tile(1 / (1 + distance) ** 1.5, (2, 1)))


def _jump_weights(counts: np.ndarray) -> np.ndarray:
    """Append the weight of a far jump, which lies below all others."""
    return np.hstack([counts, counts.min(axis=1, keepdims=True) / 2])
