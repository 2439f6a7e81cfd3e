"""Translations of single words, and stand-ins for a word that the table lacks: a known stem, or compound parts."""

import math
from bisect import bisect_left
from functools import lru_cache
from itertools import product

import numpy as np

from sobita.phrase.hashing import phrase_keys
from sobita.phrase.options import Phrase
from sobita.phrase.table import REORDERING_STEP, Table
from sobita.phrase.vocabulary import Vocabulary

_SHORTEST_STEM = 3
_LONGEST_ENDING = 4
_LONGEST_WORD = 60
_RELATIVES = 4
_TRANSLATIONS = 5
_PART_TRANSLATIONS = 3
_SHORTEST_PART = 4
_COMPOUND_COST = 1.0
_COUNT_WORTH = 0.3


class Lexicon:
    def __init__(self, table: Table, source: Vocabulary, target: Vocabulary) -> None:
        self._table, self.source, self.target = table, source, target
        numbers = np.arange(len(source), dtype=np.int32)
        keys = phrase_keys(numbers, numbers, np.ones(len(source), np.uint8))
        groups = np.minimum(np.searchsorted(table.keys, keys), len(table.keys) - 1)
        self._groups = np.where(table.keys[groups] == keys, groups, -1)
        listed = np.flatnonzero(self._groups >= 0).tolist()
        known = sorted((word.lower(), number) for number in listed if (word := source.words[number]).isalpha())
        self._spellings, self._numbers = [word for word, _ in known], np.array([n for _, n in known], np.int64)
        self._worths = _COUNT_WORTH * np.log1p(source.counts[self._numbers])
        self._merits = self._worths - np.array(list(map(len, self._spellings)))
        self.translations = lru_cache(1 << 13)(self._translations)
        self.stand_ins = lru_cache(1 << 13)(self._stand_ins)

    def __contains__(self, word: str) -> bool:
        return word in self.source.ids and bool(self._groups[self.source.ids[word]] >= 0)

    def _translations(self, word: str, most: int) -> list[Phrase]:
        """The table's best for a word that it has."""
        group = self._groups[self.source.ids[word]]
        rows = self._table.rows[self._table.starts[group] : self._table.starts[group + 1]][:most]
        columns = rows["target"], rows["target_length"], np.log(rows["scores"]), rows["reordering"] * REORDERING_STEP
        words, spelled = self._table.target_words, self.target.words.__getitem__
        return [
            Phrase(tuple(map(spelled, words[start : start + length].tolist())), tuple(scores), tuple(reordering))
            for start, length, scores, reordering in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _stand_ins(self, word: str, is_name: bool) -> list[Phrase]:
        """A name may lose an ending or its capital, but does not turn into a word that merely looks like it."""
        if not word.isalpha() or len(word) > _LONGEST_WORD:
            return []
        relatives = self._relatives(word.lower(), _LONGEST_ENDING)
        if is_name:
            relatives = [(cost, other) for cost, other in relatives if word.startswith(other) or not cost]
        phrases = [
            phrase._replace(back_off=cost)
            for cost, other in relatives
            if other != word
            for phrase in self.translations(other, _TRANSLATIONS)
        ]
        if not is_name and (not relatives or relatives[0][0] > 1):
            phrases += self._compounds(word.lower())
        return phrases

    def _relatives(self, word: str, ending: int) -> list[tuple[float, str]]:
        """Known words that differ only in their last letters, nearest first, with a cost.

        That counts the letters, and counts them for more after a short stem.
        """
        found: dict[int, tuple[float, float]] = {}
        for cut in range(min(ending, len(word) - _SHORTEST_STEM, len(word) // 2) + 1):
            stem = word[: len(word) - cut]
            low = bisect_left(self._spellings, stem)
            high = bisect_left(self._spellings, stem + "\U0010ffff", low)
            places = range(low, high)
            if len(places) > _RELATIVES:
                places = (low + np.argpartition(-self._merits[low:high], _RELATIVES)[:_RELATIVES]).tolist()
            for place in places:
                if (added := len(self._spellings[place]) - len(stem)) <= min(ending, len(stem) - 1):
                    cost = (cut + added) * (0.5 + 2 / len(stem))
                    found.setdefault(place, (cost - self._worths[place], cost))
            if len(found) >= _RELATIVES:
                break
        nearest = sorted(found, key=found.__getitem__)[:_RELATIVES]
        return [(found[place][1], self.source.words[self._numbers[place]]) for place in nearest]

    def _compounds(self, word: str) -> list[Phrase]:
        """Of the ways to cut a word in two known ones, that with the commonest parts (Koehn and Knight, 2003)."""
        best: tuple[float, float, str, str] | None = None
        for cut in range(_SHORTEST_PART - 1, len(word) - _SHORTEST_PART + 1):
            front = next((part for part in (word[:cut], word[:cut].capitalize()) if part in self), "")
            for joint in range(2 if front else 0):
                if len(word) - cut - joint >= _SHORTEST_PART and (backs := self._relatives(word[cut + joint :], 3)):
                    cost, back = backs[0]
                    cost += joint + (cut < _SHORTEST_PART)
                    counts = math.log1p(self.source.count(front)) + math.log1p(self.source.count(back))
                    if best is None or _COUNT_WORTH * counts - cost > best[0]:
                        best = _COUNT_WORTH * counts - cost, cost, front, back
        if best is None:
            return []
        parts = (self.translations(part, _TRANSLATIONS)[:_PART_TRANSLATIONS] for part in best[2:])
        return [
            Phrase(
                front.words + back.words,
                tuple(one + other for one, other in zip(front.scores, back.scores, strict=True)),
                back_off=_COMPOUND_COST + best[1],
            )
            for front, back in product(*parts)
        ]
