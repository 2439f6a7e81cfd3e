"""Stack decoding (Koehn, 2004), with each stack filled best first from the earlier ones, as in cube pruning.

A hypothesis has covered all words before its `gap`, and those after it that have a bit in `window`. No phrase may end
further from the gap than the distortion limit, unless it starts there, so the window is short, the way back is always
open, and time grows in step with the sentence.
"""

from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase import heap
from sobita.phrase.choices import future_scores
from sobita.phrase.features import DISTORTION, LANGUAGE_MODEL
from sobita.phrase.hashing import bucket, extend
from sobita.phrase.language_model import step
from sobita.phrase.table import APART, MONOTONE, SWAP
from sobita.phrase.vocabulary import END, START


class Limits(NamedTuple):
    """How far the search looks."""

    distortion: int = 6
    options: int = 20
    """For each span."""
    tries: int = 600
    """Hypotheses scored for each stack."""
    stack: int = 60
    """Those of them that are taken further."""
    margin: float = 10.0
    """How far below the best of its stack a hypothesis may be expected to score."""


HYPOTHESIS = np.dtype(
    [
        ("score", np.float64),
        ("chance", np.float32),  # of its last phrase, by the language model
        # `rival` is the next best hypothesis that was recombined with this one, or -1.
        *((name, np.int32) for name in ("previous", "choice", "state", "gap", "window", "rival")),
    ],
    align=True,
)
# A hypothesis and a span to go on with, of whose choices `choice` is the next to try.
_EDGE = np.dtype(
    [
        ("score", np.float64),
        ("future", np.float64),
        *((name, np.int32) for name in ("previous", "choice", "stop", "orientation", "gap", "window")),
    ],
    align=True,
)


@kernel
def orientation(last_start: int, last_end: int, start: int, end: int) -> int:
    return MONOTONE if start == last_end else SWAP if end == last_start else APART


@kernel
def search(
    choices: np.ndarray,
    bounds: np.ndarray,
    words: np.ndarray,
    awaits: np.ndarray,
    unigrams: np.ndarray,
    arcs: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    limits: Limits,
    rivals: bool,
) -> tuple[np.ndarray, int]:
    """The hypotheses, of which 0 is the empty one, and the number of the best whole one.

    `awaits[start, length]` is a word that must be translated before that span, or -1.
    """
    size = len(bounds)
    runs, tails = future_scores(choices, bounds, limits.distortion)
    kept = np.empty(1 + size * (limits.tries if rivals else limits.stack), HYPOTHESIS)
    first = kept[0]
    first.score, first.choice, first.state, first.gap, first.window = 0, 0, unigrams[START].state, 0, 0
    stacks, heights = np.zeros((size + 1, limits.stack), np.int32), np.zeros(size + 1, np.int32)
    heights[0] = count = 1
    edges = np.empty(limits.stack * (bounds.shape[1] + limits.distortion**2), _EDGE)
    keys, items = np.empty(len(edges)), np.empty(len(edges), np.int32)
    fresh, totals, ranks = np.empty(limits.tries, HYPOTHESIS), np.empty(limits.tries), np.empty(limits.tries, np.int32)
    seen = np.empty((4 * limits.stack, 2), np.int64)
    for covered in range(1, size + 1):
        waiting = _edges(
            kept, stacks, heights, covered, choices, bounds, awaits, runs, tails, weights, limits, edges, keys, items
        )
        tried = 0
        while waiting and tried < limits.tries and (not tried or keys[0] >= totals[0] - limits.margin):
            edge, new = edges[items[0]], fresh[tried]
            choice = choices[edge.choice]
            chance, state = 0.0, kept[edge.previous].state
            for place in range(choice.length + (covered == size)):
                word = words[choice.target + place] if place < choice.length else END
                more, state = step(unigrams, arcs, states, state, word)
                chance += more
            new.score = edge.score + choice.score + choice.before[edge.orientation] + weights[LANGUAGE_MODEL] * chance
            new.chance, new.previous, new.choice, new.state = chance, edge.previous, edge.choice, state
            new.gap, new.window, new.rival = edge.gap, edge.window, -1
            if covered == size:
                new.score += choice.after[MONOTONE if choice.end == size else APART]
            total = new.score + (edge.future + choice.after[MONOTONE] if covered < size else 0.0)
            heap.rise(totals, ranks, tried, total, tried)
            tried += 1
            edge.choice += 1
            if edge.choice < edge.stop:
                heap.sink(keys, items, waiting, _promise(edge, choices[edge.choice]), items[0])
            else:
                heap.take(keys, items, waiting)
                waiting -= 1

        seen[:, 1] = -1
        floor = totals[0] - limits.margin
        while tried and (rivals or (heights[covered] < limits.stack and totals[0] >= floor)):
            has_room = heights[covered] < limits.stack and totals[0] >= floor
            new = fresh[heap.take(totals, ranks, tried)]
            tried -= 1
            key = extend(extend(choices[new.choice].key, new.state), np.int64(new.gap) << 32 | new.window)
            key = key if covered < size else 0
            place = bucket(key, len(seen))
            while seen[place, 1] >= 0 and seen[place, 0] != key:
                place = place + 1 if place + 1 < len(seen) else 0
            if seen[place, 1] < 0 and has_room:
                stacks[covered, heights[covered]] = count
                heights[covered] += 1
            elif seen[place, 1] >= 0 and rivals:
                kept[seen[place, 1]].rival = count
            else:
                continue
            kept[count], seen[place, 0], seen[place, 1] = new, key, count
            count += 1
    return kept, stacks[size, 0]


@kernel
def _promise(edge: np.record, choice: np.record) -> float:
    return edge.score + edge.future + choice.estimate + choice.before[edge.orientation] - choice.before[MONOTONE]


@kernel
def _edges(
    kept: np.ndarray,
    stacks: np.ndarray,
    heights: np.ndarray,
    covered: int,
    choices: np.ndarray,
    bounds: np.ndarray,
    awaits: np.ndarray,
    runs: np.ndarray,
    tails: np.ndarray,
    weights: np.ndarray,
    limits: Limits,
    edges: np.ndarray,
    keys: np.ndarray,
    items: np.ndarray,
) -> int:
    """Make a heap of the ways to reach so many covered words, and count them."""
    count = 0
    for length in range(1, min(covered, bounds.shape[1] - 1) + 1):
        for height in range(heights[covered - length]):
            previous = stacks[covered - length, height]
            old = kept[previous]
            last = choices[old.choice]
            for start in range(old.gap, min(len(bounds), old.gap + max(1, limits.distortion - length + 1))):
                if bounds[start, length, 0] == bounds[start, length, 1]:
                    continue
                bits = (1 << min(length, 31)) - 1 << start - old.gap
                awaited = awaits[start, length] - old.gap
                if old.window & bits or abs(start - last.end) > limits.distortion:
                    continue
                if awaited >= 0 and not old.window >> awaited & 1:
                    continue
                end = start + length
                gap, window = (end, old.window >> min(length, 31)) if start == old.gap else (old.gap, old.window | bits)
                while window & 1:
                    gap, window = gap + 1, window >> 1
                edge = edges[count]
                edge.future, jumps = _future(runs, tails, gap, window)
                edge.future -= weights[DISTORTION] * (jumps + abs(end - gap)) if gap < len(bounds) else 0.0
                edge.orientation = orientation(last.start, last.end, start, end)
                edge.score = old.score + last.after[edge.orientation] - weights[DISTORTION] * abs(start - last.end)
                edge.previous, edge.gap, edge.window = previous, gap, window
                edge.choice, edge.stop = bounds[start, length, 0], bounds[start, length, 1]
                promise = _promise(edge, choices[edge.choice])
                if not count or promise >= keys[0] - limits.margin:
                    heap.rise(keys, items, count, promise, count)
                    count += 1
    return count


@kernel
def _future(runs: np.ndarray, tails: np.ndarray, gap: int, window: int) -> tuple[float, int]:
    """The estimate for the words that are left, and how many covered ones are still to be jumped over."""
    total, run, jumps = 0.0, 0, 0
    while window:
        if window & 1:
            total, run, jumps = total + runs[gap - run, run], 0, jumps + 1
        else:
            run += 1
        gap, window = gap + 1, window >> 1
    return total + tails[gap], jumps
