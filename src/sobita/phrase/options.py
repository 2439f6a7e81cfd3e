"""Translation options: the ways in which each span of one sentence may be translated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.features import BACK_OFF, COPY, FEATURES, PHRASES, REORDERING, WORDS
from sobita.phrase.hashing import extend
from sobita.phrase.table import MAX_LENGTH, REORDERING_STEP, Table
from sobita.phrase.vocabulary import Vocabulary

OPTION = np.dtype(
    [
        ("links", np.int64),  # as in a table's row; 0 links every word to every other
        ("start", np.int32),
        ("end", np.int32),
        ("target", np.int32),
        ("length", np.int32),
        ("bonus", np.float32),  # added to the score whatever the weights
        ("features", np.float32, FEATURES),  # with all six reordering scores, of which a translation counts two
    ],
    align=True,
)
USUAL_REORDERING = tuple(np.log([0.6, 0.15, 0.25] * 2).tolist())


class Phrase(NamedTuple):
    """A translation that is not, or not as such, in the table. `scores` and `reordering` are logarithms."""

    words: tuple[str, ...]
    scores: tuple[float, ...] = (0.0,) * REORDERING
    reordering: tuple[float, ...] = USUAL_REORDERING
    back_off: float = 0.0
    copy: bool = False
    bonus: float = 0.0
    links: int = 0


Proposal = tuple[int, int, Phrase]
"""A phrase for the source words from a start to an end."""


class Options(NamedTuple):
    """`rows` point into `words`. Word numbers past the vocabulary's stand for `strangers`."""

    rows: np.ndarray
    words: np.ndarray
    vocabulary: Vocabulary
    strangers: tuple[str, ...] = ()

    @classmethod
    def in_table(cls, table: Table, source: np.ndarray, vocabulary: Vocabulary) -> Options:
        rows, words = _look_up(source, *table)
        return cls(rows, words, vocabulary)

    def plus(self, proposals: Sequence[Proposal]) -> Options:
        if not proposals:
            return self
        known, size = self.vocabulary.ids, len(self.vocabulary)
        strangers = {word: size + number for number, word in enumerate(self.strangers)}
        rows = []
        words: list[int] = []
        for start, end, phrase in proposals:
            features = [*phrase.scores, *phrase.reordering, *[0.0] * (FEATURES - REORDERING - len(USUAL_REORDERING))]
            features[WORDS], features[PHRASES] = -len(phrase.words), 1
            features[BACK_OFF], features[COPY] = -phrase.back_off, -phrase.copy
            target = len(self.words) + len(words)
            rows.append((phrase.links, start, end, target, len(phrase.words), phrase.bonus, features))
            words += (known.get(word) or strangers.setdefault(word, size + len(strangers)) for word in phrase.words)
        # As bytes, because numpy is slow to join records.
        joined = np.concatenate([self.rows.view(np.uint8), np.array(rows, OPTION).view(np.uint8)]).view(OPTION)
        return Options(joined, np.append(self.words, np.array(words, np.int32)), self.vocabulary, tuple(strangers))

    def spelled(self, target: int, length: int) -> list[str]:
        known = self.vocabulary.words
        numbers = self.words[target : target + length].tolist()
        return [known[word] if word < len(known) else self.strangers[word - len(known)] for word in numbers]


@kernel
def _look_up(
    source: np.ndarray,
    source_words: np.ndarray,
    target_words: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    spans = np.zeros((len(source), MAX_LENGTH, 2), np.int64)
    count = 0
    for start in range(len(source)):
        key = 0
        for end in range(start, min(len(source), start + MAX_LENGTH)):
            key = extend(key, source[end])
            group = _find(keys, key)
            if group >= 0:
                spans[start, end - start, 0], spans[start, end - start, 1] = starts[group], starts[group + 1]
                count += starts[group + 1] - starts[group]
    options, words = np.zeros(count, OPTION), np.empty(count * MAX_LENGTH, np.int32)
    count = used = 0
    for start in range(len(source)):
        for length in range(MAX_LENGTH):
            for number in range(spans[start, length, 0], spans[start, length, 1]):
                row, option = rows[number], options[count]
                option.links, option.start, option.end = row.links, start, start + row.source_length
                option.target, option.length = used, row.target_length
                for score in range(REORDERING):
                    option.features[score] = np.log(row.scores[score])
                for kind in range(6):
                    option.features[REORDERING + kind] = row.reordering[kind] * REORDERING_STEP
                option.features[WORDS], option.features[PHRASES] = -option.length, 1
                for place in range(row.target, row.target + row.target_length):
                    words[used] = target_words[place]
                    used += 1
                count += 1
    return options, words[:used]


@kernel
def _find(keys: np.ndarray, key: int) -> int:
    """The place of a key, or -1. Keys are spread evenly, so interpolation takes few steps through a large table."""
    low, high = 0, len(keys) - 1
    while low <= high and keys[low] <= key <= keys[high]:
        share = (float(key) - keys[low]) / max(1.0, float(keys[high]) - keys[low])
        place = low + int(share * (high - low))
        if keys[place] == key:
            return place
        low, high = (place + 1, high) if keys[place] < key else (low, place - 1)
    return -1
