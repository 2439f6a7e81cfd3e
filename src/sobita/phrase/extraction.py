"""Phrase pairs from aligned sentences, scored as in Koehn, Och and Marcu (2003), with word-based reordering."""

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.corpus import Bitext, Text
from sobita.phrase.hashing import number, pair_keys
from sobita.phrase.table import (
    APART,
    MAX_LENGTH,
    MONOTONE,
    REORDERING_STEP,
    ROW,
    SMALLEST_SCORE,
    SWAP,
    side_keys,
)

OCCURRENCE = np.dtype(
    [(name, ROW[name]) for name in ("links", "source", "target", "source_length", "target_length")]
    + [("backward", np.uint8), ("forward", np.uint8)],
    align=True,
)
_ORIENTATION_PRIOR = 0.5
_DISCOUNTED_COUNTS = 10


def occurrences(bitext: Bitext, source_tallies: np.ndarray, target_tallies: np.ndarray) -> np.ndarray:
    """Each pair of spans that no link leaves and that has the same digits and slots on both sides."""
    arguments = (*bitext.source, *bitext.target, *bitext.links, source_tallies, target_tallies)
    found = np.empty(_extract(*arguments, np.empty(0, OCCURRENCE)), OCCURRENCE)
    _extract(*arguments, found)
    return found


def scored(bitext: Bitext, found: np.ndarray) -> np.ndarray:
    """A table row for each different pair among the occurrences."""
    sources, targets = (
        number(side_keys(found, side, text.words))[0] for side, text in (("source", bitext[0]), ("target", bitext[1]))
    )
    pairs, firsts = number(pair_keys(sources, targets))
    rows = np.zeros(len(firsts), ROW)
    orientations = np.zeros((len(firsts), 6), np.int32)
    _gather(found, pairs, *_word_weights(bitext), rows, orientations)
    counts = np.bincount(pairs)
    smoothed = _good_turing(counts)
    for column, phrases in ((0, targets), (2, sources)):
        rows["scores"][:, column] = smoothed / np.bincount(phrases)[phrases[firsts]]
    _reorder(orientations, counts, rows)
    return rows


def _good_turing(counts: np.ndarray) -> np.ndarray:
    """Small counts shrink, or a pair seen once between phrases seen once would be certain."""
    seen = np.bincount(np.minimum(counts, _DISCOUNTED_COUNTS + 1), minlength=_DISCOUNTED_COUNTS + 2) + 0.1
    shares = np.ones(_DISCOUNTED_COUNTS + 1)
    for count in range(1, _DISCOUNTED_COUNTS):
        share = (count + 1) * seen[count + 1] / (count * seen[count])
        shares[count] = min(1.0, max(share, shares[count - 1] if count > 1 else 0.01))
    return counts * shares[np.minimum(counts, _DISCOUNTED_COUNTS)]


def _word_weights(bitext: Bitext) -> tuple[np.ndarray, np.ndarray]:
    """For each word of each side, its mean chance given the words that it is linked to, or given none.

    No link leaves a phrase pair, so a lexical weight is just the product of these over the phrase.
    """
    links = bitext.links.words[bitext.links.starts[0] : bitext.links.starts[-1]]
    sides = bitext.source, bitext.target
    places = [links[:, n] + np.repeat(side.starts[:-1], np.diff(bitext.links.starts)) for n, side in enumerate(sides)]
    linked = [side.words[here] for side, here in zip(sides, places, strict=True)]
    pairs, _ = number(pair_keys(*linked))
    together = np.bincount(pairs)[pairs]
    alone = [_unlinked(side, here) for side, here in zip(sides, places, strict=True)]
    weights = []
    for own, other in ((0, 1), (1, 0)):
        totals = np.bincount(np.concatenate([linked[other], sides[other].words[alone[other]]]))
        size = len(sides[own].words)
        sums = np.bincount(places[own], together / totals[linked[other]], size)
        means = sums / np.maximum(1, np.bincount(places[own], minlength=size))
        lone = sides[own].words[alone[own]]
        means[alone[own]] = np.bincount(lone)[lone] / len(lone)
        weights.append(means)
    return weights[0], weights[1]


def _unlinked(text: Text, linked: np.ndarray) -> np.ndarray:
    return np.delete(np.arange(text.starts[0], text.starts[-1]), linked - text.starts[0])


@kernel
def _extract(
    source: np.ndarray,
    source_starts: np.ndarray,
    target: np.ndarray,
    target_starts: np.ndarray,
    links: np.ndarray,
    link_starts: np.ndarray,
    source_tallies: np.ndarray,
    target_tallies: np.ndarray,
    found: np.ndarray,
) -> int:
    """Count the occurrences, and write them too unless `found` is empty."""
    count = 0
    for s in range(len(source_starts) - 1):
        left, right = source_starts[s], target_starts[s]
        rows, columns = source_starts[s + 1] - left, target_starts[s + 1] - right
        grid = np.zeros((rows + 2, columns + 2), np.bool_)  # with a border, whose corners are linked
        grid[0, 0] = grid[rows + 1, columns + 1] = True
        row_reach, column_reach = _reach(rows, columns), _reach(columns, rows)
        for link in range(link_starts[s], link_starts[s + 1]):
            i, j = links[link, 0], links[link, 1]
            grid[i + 1, j + 1] = True
            row_reach[i, 0], row_reach[i, 1] = min(row_reach[i, 0], j), max(row_reach[i, 1], j + 1)
            column_reach[j, 0], column_reach[j, 1] = min(column_reach[j, 0], i), max(column_reach[j, 1], i + 1)
        tallied = np.zeros(columns + 1, np.uint64)
        for j in range(columns):
            tallied[j + 1] = tallied[j] + target_tallies[target[right + j]]
        for begin in range(rows):
            low, high, tally = columns, 0, np.uint64(0)
            for end in range(begin + 1, min(rows, begin + MAX_LENGTH) + 1):
                low, high = min(low, row_reach[end - 1, 0]), max(high, row_reach[end - 1, 1])
                tally += source_tallies[source[left + end - 1]]
                bits = _inner_links(grid, column_reach, begin, end, low, high) if 0 < high - low <= MAX_LENGTH else 0
                first = low
                while bits and first >= max(0, high - MAX_LENGTH) and (first == low or not column_reach[first, 1]):
                    for last in range(high, min(columns, first + MAX_LENGTH) + 1):
                        if last > high and column_reach[last - 1, 1]:
                            break
                        if tallied[last] - tallied[first] != tally:
                            continue
                        if len(found):
                            one = found[count]
                            one.source, one.source_length = left + begin, end - begin
                            one.target, one.target_length = right + first, last - first
                            one.links = bits << 8 * (low - first)
                            one.backward = _orientation(grid[begin, first], grid[end + 1, first])
                            one.forward = _orientation(grid[end + 1, last + 1], grid[begin, last + 1])
                        count += 1
                    first -= 1
    return count


@kernel
def _reach(size: int, beyond: int) -> np.ndarray:
    """For each word, the span of the words that it is linked to: as yet none."""
    reach = np.zeros((size, 2), np.int64)
    for word in range(size):
        reach[word, 0] = beyond
    return reach


@kernel
def _inner_links(grid: np.ndarray, column_reach: np.ndarray, begin: int, end: int, low: int, high: int) -> int:
    """The links between two spans as bits, or 0 if one of the target's leaves the source span."""
    bits = 0
    for j in range(low, high):
        for i in range(column_reach[j, 0], column_reach[j, 1]):
            if not begin <= i < end:
                return 0
            bits |= np.int64(grid[i + 1, j + 1]) << 8 * (j - low) + i - begin  # type: ignore[assignment]
    return bits


@kernel
def _orientation(straight: bool, crossed: bool) -> int:
    return APART if straight == crossed else MONOTONE if straight else SWAP


@kernel
def _gather(
    found: np.ndarray,
    pairs: np.ndarray,
    source_weights: np.ndarray,
    target_weights: np.ndarray,
    rows: np.ndarray,
    orientations: np.ndarray,
) -> None:
    """Count orientations, and give each row the links of its occurrence with the best lexical weights."""
    for n in range(len(found)):
        one, row = found[n], rows[pairs[n]]
        orientations[pairs[n], one.backward] += 1
        orientations[pairs[n], 3 + one.forward] += 1
        inverse = direct = 1.0
        for place in range(one.source, one.source + one.source_length):
            inverse *= source_weights[place]
        for place in range(one.target, one.target + one.target_length):
            direct *= target_weights[place]
        if inverse * direct > np.float64(row.scores[1]) * row.scores[3]:
            row.scores[1], row.scores[3] = max(inverse, SMALLEST_SCORE), max(direct, SMALLEST_SCORE)
            row.source, row.source_length, row.links = one.source, one.source_length, one.links
            row.target, row.target_length = one.target, one.target_length


@kernel
def _reorder(orientations: np.ndarray, counts: np.ndarray, rows: np.ndarray) -> None:
    steps = np.empty(counts.max() + 1 if len(counts) else 0)
    for count in range(len(steps)):
        steps[count] = np.log(count + _ORIENTATION_PRIOR) / REORDERING_STEP
    for n in range(len(rows)):
        total = np.log(counts[n] + 3 * _ORIENTATION_PRIOR) / REORDERING_STEP
        for kind in range(6):
            rows[n].reordering[kind] = steps[orientations[n, kind]] - total + 0.5
