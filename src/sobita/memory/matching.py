"""The compiled steps of fuzzy matching.

A word is a 64-bit hash whose upper half depends only on its first letters, which makes that half a cheap stem.
"""

import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.text.sentences import UNSPACED

_STEM_LETTERS = 5
_SPACE, _LETTER, _DIGIT, _ALONE = range(4)
_SLOT = 0x100000
_CANDIDATES = 200
_BY_EDIT_DISTANCE = 3
_FADE = 0.5
"""What is left of an n-gram's weight each time a chosen example covers it."""


class Sentences(NamedTuple):
    """The words of sentence i are `words[starts[i] : starts[i + 1]]`."""

    words: np.ndarray
    starts: np.ndarray


def hash_words(texts: Sequence[str]) -> Sentences:
    lowered = [text.lower() for text in texts]
    characters = np.frombuffer("".join(lowered).encode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass"), np.uint32)
    words, starts = np.empty(len(characters), np.int64), np.zeros(len(texts) + 1, np.int64)
    _hash_words(characters, np.cumsum([len(text) for text in lowered], dtype=np.int64), _classes(), words, starts)
    return Sentences(words[: starts[-1]].copy(), starts)


@cache
def _classes() -> np.ndarray:
    plane, classes = "".join(map(chr, range(0x10000))), np.full(0x10000, _ALONE, np.uint8)
    marks = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
    for pattern, kind in ((rf"[\w{marks}]+", _LETTER), (r"\d+", _DIGIT), (f"[{UNSPACED}]+", _ALONE), (r"\s+", _SPACE)):
        for run in re.finditer(pattern, plane):
            classes[run.start() : run.end()] = kind
    return classes


@kernel
def _hash_words(text: np.ndarray, ends: np.ndarray, classes: np.ndarray, words: np.ndarray, starts: np.ndarray) -> None:
    i = count = 0
    for sentence in range(len(ends)):
        previous, length, whole, stem = _SPACE, 0, 0, 0
        while i < ends[sentence]:
            character = min(int(text[i]), _SLOT)
            kind = int(classes[character]) if character < len(classes) else _ALONE
            if kind != _SPACE:
                if kind != previous or kind == _ALONE:
                    count, length, whole, stem = count + 1, 0, 0, 0
                whole, length = (whole * 16777619 + character) % 2147483647, length + 1
                if length <= _STEM_LETTERS and kind != _DIGIT:  # all numbers share a stem
                    stem = whole
                words[count - 1] = stem << 32 | whole
            previous, i = kind, i + 1
        starts[sentence + 1] = count


def features(sentences: Sentences) -> np.ndarray:
    """[words, 2]: each word's stem, and the bigram that it ends. They are what the index lists."""
    whole = sentences.words & 0xFFFFFFFF
    before = np.concatenate([[0], whole])
    before[sentences.starts] = 0
    return np.stack([sentences.words >> 32, (before[:-1] * 40503 + whole * 31 + 7) % 2147483647], axis=1)


@kernel
def gather(
    lists: np.ndarray, weights: np.ndarray, order: np.ndarray, postings: np.ndarray, starts: np.ndarray,
    scores: np.ndarray, budget: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    """The entries that share features with a sentence, and their length-normalised scores.

    `lists` [features, 2] bounds each feature's postings, and `order` puts the rarest first. `scores` is scratch
    space, all zero before and after. At most `budget` postings are read.
    """
    found, count = np.empty(budget, np.int64), 0
    for feature in order:
        first, last = lists[feature, 0], lists[feature, 1]
        if last - first > budget and count >= _CANDIDATES:
            break
        for i in range(max(first, last - budget), last):
            entry = postings[i]
            if scores[entry] == 0:
                found[count], count = entry, count + 1
            scores[entry] += weights[feature]
            budget -= 1
    ranking = np.empty(count, np.float32)
    for i in range(count):
        ranking[i] = scores[found[i]] / np.sqrt(starts[found[i] + 1] - starts[found[i]] + 2.0)
        scores[found[i]] = 0
    return found[:count], ranking


def shortlist(found: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """From what `gather` found in each shard, its share of the best entries of all, newest first."""
    rankings = np.concatenate([ranking for _, ranking in found])
    least = np.partition(rankings, -_CANDIDATES)[-_CANDIDATES] if len(rankings) > _CANDIDATES else 0
    shares = []
    for entries, ranking in found:
        tied = np.sort(entries[ranking == least])[-_CANDIDATES:]
        shares.append(np.sort(np.concatenate([entries[ranking > least], tied]))[::-1].copy())
    return shares


@kernel
def words_of(entries: np.ndarray, words: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries' words, one entry after another, and how many each has."""
    lengths = np.empty(len(entries), np.int64)
    for i, entry in enumerate(entries):
        lengths[i] = starts[entry + 1] - starts[entry]
    joined, count = np.empty(lengths.sum(), np.int64), 0
    for entry in entries:
        for i in range(starts[entry], starts[entry + 1]):
            joined[count], count = words[i], count + 1
    return joined, lengths


@kernel
def _compare(sentence: np.ndarray, other: np.ndarray, shared: np.ndarray, measures: np.ndarray) -> None:
    """Mark which n-grams of `sentence` occur in `other`; write similarity, precision and recall into `measures`.

    `shared` [words, 4] is for the stem, the word, and the bigram and trigram that it ends.
    """
    costs, runs, met = np.empty(len(other) + 1), np.zeros(len(other) + 1, np.int64), np.zeros(len(other), np.int64)
    for j in range(len(costs)):
        costs[j] = j
    recalled = 0
    for i in range(len(sentence)):
        cost, run, longest = costs[0], 1 * (i == 0), -1
        costs[0] = i + 1
        for j in range(len(other)):
            change, grown = 1.0, 0
            if sentence[i] >> 32 == other[j] >> 32:
                change, grown = (0.0, run + 1) if sentence[i] == other[j] else (0.5, 0)
                longest, met[j] = max(longest, grown), 1
            cost, costs[j + 1] = costs[j + 1], min(cost + change, min(costs[j], costs[j + 1]) + 1)
            run, runs[j + 1] = runs[j + 1], grown
        recalled += longest >= 0
        for size in range(min(longest + 1, 4)):
            shared[4 * i + size] = 1
    measures[0] = 1 - costs[len(other)] / max(len(sentence), len(other))
    measures[1] = met.sum() / len(other)
    measures[2] = recalled / len(sentence)


@kernel
def choose(sentence: np.ndarray, idf: np.ndarray, words: np.ndarray, ends: np.ndarray, wanted: int) -> np.ndarray:
    """Pick the closest entries, then those that cover most of what is not yet covered. Earlier entries win ties.

    `idf` is [words, 2], like `features`. Returns rows of the entry's number, similarity, precision and recall.
    """
    shared, measures = np.zeros((len(ends), 4 * len(sentence)), np.float32), np.empty((len(ends), 3))
    weights, gains, brevity = np.empty(4 * len(sentence), np.float32), np.empty(len(ends)), np.empty(len(ends))
    for i in range(len(weights)):
        weights[i] = 0.5 * idf[i // 4, i % 4 // 2]
    for c in range(len(ends)):
        other = words[ends[c - 1] if c else 0 : ends[c]]
        _compare(sentence, other, shared[c], measures[c])
        gains[c], brevity[c] = 1e6 * (1 + measures[c, 0]), (len(other) + 2.0) ** -0.3

    chosen = np.empty((min(wanted, len(ends)), 4))
    for place in range(len(chosen)):
        while True:
            best = np.argmax(gains)
            if place < _BY_EDIT_DISTANCE:
                break
            # Gains only ever fall, so one that is still the highest when brought up to date is the best.
            gain = 0.0
            for i in range(len(weights)):
                gain += weights[i] * shared[best, i]
            if gain * brevity[best] >= gains[best]:
                break
            gains[best] = gain * brevity[best]
        chosen[place, 0], gains[best] = best, -1
        for measure in range(3):
            chosen[place, 1 + measure] = measures[best, measure]
        for i in range(len(weights)):
            weights[i] *= 1 - (1 - _FADE) * shared[best, i]
    return chosen
