"""METEOR with the formula of Banerjee and Lavie (2005), matching lower-cased words and their Snowball stems.

There are no synonyms or paraphrases. As in the paper, a corpus is scored from its summed counts, and each segment
against its best reference.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import snowballstemmer

from sobita.metrics.base import Segment, ratio
from sobita.metrics.standard import tokenizer
from sobita.text.languages import english_name

_ALPHA, _BETA, _GAMMA = 0.9, 3, 0.5


class Meteor:
    """A row has the matched words, the chunks they form, and the lengths of the output and the reference."""

    def __init__(self, language: str | None, tokenize: str) -> None:
        name = english_name(language).lower().split()[0] if language else ""
        name = name if name in snowballstemmer.algorithms() else "none"
        self._stem = lru_cache(maxsize=1 << 16)(str if name == "none" else snowballstemmer.stemmer(name).stemWord)
        self._tokenize = tokenizer(tokenize)
        settings = f"case:lc|tok:{tokenize}|stem:{name}|syn:no|alpha:{_ALPHA}|beta:{_BETA}|gamma:{_GAMMA}"
        self.signatures = {"METEOR": f"variant:2005|{settings}"}

    def statistics(self, outputs: Sequence[str], segment: Segment) -> list[Sequence[float]]:
        references = [self._stems(reference) for reference in segment.references]
        rows: list[Sequence[float]] = []
        for words in map(self._stems, outputs):
            each = [(*align(words, reference), len(words), len(reference)) for reference in references]
            rows.append(each[self.scores(np.array(each))["METEOR"].argmax() if len(each) > 1 else 0])
        return rows

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        matches, chunks, given, wanted = np.moveaxis(totals, -1, 0)
        mean = ratio(matches, _ALPHA * wanted + (1 - _ALPHA) * given)
        return {"METEOR": 100 * mean * (1 - _GAMMA * ratio(chunks, matches) ** _BETA)}

    def _stems(self, text: str) -> list[str]:
        return [self._stem(word) for word in self._tokenize(text.lower()).split()]


def align(output: Sequence[str], reference: Sequence[str]) -> tuple[int, int]:
    """The most words that can be paired, and in how many chunks. The longest free run is always taken first."""
    places = defaultdict(list)
    for j, word in enumerate(reference):
        places[word].append(j)
    diagonals = defaultdict(list)
    for i, word in enumerate(output):
        for j in places.get(word, ()):
            diagonals[j - i].append(i)
    runs = [run for shift, starts in diagonals.items() for run in _runs(starts, shift)]
    heapq.heapify(runs)
    used_output: set[int] = set()
    used_reference: set[int] = set()
    chunks = 0
    while runs:
        minus_length, _, start, shift = heapq.heappop(runs)
        free = [
            i for i in range(start, start - minus_length) if i not in used_output and i + shift not in used_reference
        ]
        if len(free) == -minus_length:
            used_output.update(free)
            used_reference.update(i + shift for i in free)
            chunks += 1
        else:
            for run in _runs(free, shift):
                heapq.heappush(runs, run)
    return len(used_output), chunks


def _runs(positions: list[int], shift: int) -> list[tuple[int, int, int, int]]:
    """Stretches of consecutive positions, as tuples that sort the longest and then the least moved first."""
    runs, first = [], 0
    for k in range(1, len(positions) + 1):
        if k == len(positions) or positions[k] != positions[k - 1] + 1:
            runs.append((first - k, abs(shift), positions[first], shift))
            first = k
    return runs
