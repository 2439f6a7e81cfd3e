"""BLEU over word numbers. Tuning scores millions of translations, for which text and `sobita.metrics` are too slow."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.hashing import extend
from sobita.phrase.tokens import GLUE, plain

ORDERS = 4
_JOINS_LAST, _JOINS_NEXT = 1, 2


def codes(words: Iterable[str]) -> np.ndarray:
    """A checksum of each word, and whether BLEU's usual tokeniser takes it for one word with a neighbour."""
    return np.array([crc32(plain(word).encode()) << 2 | _joins(word) for word in words], np.int64)


def _joins(word: str) -> int:
    inner = word.strip(GLUE)
    last = (inner[:1] in "'’" and len(inner) > 1) or word.startswith(GLUE + "-")
    following = (inner[-1:] in "'’" and len(inner) > 1) or word.endswith("-" + GLUE)
    return _JOINS_LAST * last + _JOINS_NEXT * following


class References(NamedTuple):
    """The lengths of a sentence's references, the sorted keys of their n-grams, and the most that one has of each."""

    lengths: np.ndarray
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, references: Sequence[Sequence[str]]) -> References:
        most: Counter[int] = Counter()
        lengths = []
        for words in references:
            units = codes(words)
            units = units[: _join(units, len(units))].tolist()
            lengths.append(len(units))
            keys, found = [0] * len(units), Counter[int]()
            for order in range(ORDERS):
                keys = list(map(extend, keys, units[order:], strict=False))
                found.update(keys)
            most |= found
        return cls(np.array(lengths), *np.array(sorted(most.items()), np.int64).reshape(-1, 2).T.copy())


@kernel
def _join(units: np.ndarray, size: int) -> int:
    """Merge words that count as one, in place, and return how many are left."""
    count, is_open = 0, False
    for place in range(size):
        code = units[place]
        if count and (is_open or code & _JOINS_LAST):
            units[count - 1] = extend(units[count - 1], code)
        else:
            units[count], count = code, count + 1
        is_open = code & _JOINS_NEXT != 0
    return count


@kernel
def statistics(
    paths: np.ndarray, options: np.ndarray, coded: np.ndarray, lengths: np.ndarray, keys: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """For each path, its length, the closest reference's, then the matched and all n-grams of each order."""
    rows = np.zeros((len(paths), 2 + 2 * ORDERS), np.int16)
    units, used = np.empty(len(coded), np.int64), np.empty(len(keys), np.int64)
    for path in range(len(paths)):
        size = 0
        for number in paths[path]:
            if number >= 0:
                for place in range(options[number].target, options[number].target + options[number].length):
                    units[size], size = coded[place], size + 1
        size = _join(units, size)
        closest = lengths[0]
        for length in lengths:
            if 2 * abs(length - size) + (length > size) < 2 * abs(closest - size) + (closest > size):
                closest = length
        rows[path, 0], rows[path, 1], used[:] = size, closest, 0
        for order in range(ORDERS):
            rows[path, 2 + ORDERS + order] = max(0, size - order)
        for start in range(size):
            key = 0
            for order in range(min(ORDERS, size - start)):
                key = extend(key, units[start + order])
                place = int(np.searchsorted(keys, key))
                if place == len(keys) or keys[place] != key:
                    break
                used[place] += 1
                rows[path, 2 + order] += used[place] <= counts[place]
    return rows


@kernel
def bleu(totals: np.ndarray) -> float:
    """In percent, from summed statistics. An order without matches counts half a match."""
    precision = 1.0
    for order in range(ORDERS):
        precision *= max(totals[2 + order], 0.5) / max(totals[2 + ORDERS + order], 1)
    return 100 * precision ** (1 / ORDERS) * (np.exp(1 - totals[1] / max(totals[0], 1)) if totals[0] < totals[1] else 1)
