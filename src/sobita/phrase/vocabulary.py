"""The words of one language, by number, and their usual letter case."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sobita.phrase.tokens import first_word, is_slot

RESERVED = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


class Vocabulary:
    """`counts` says how often each word stood elsewhere than at the start of a sentence."""

    def __init__(self, words: Sequence[str] = RESERVED, counts: np.ndarray | None = None) -> None:
        self.words = list(words)
        self.ids = dict(zip(self.words, range(len(self.words)), strict=True))
        self.counts = np.zeros(0, np.int64) if counts is None else counts

    def __len__(self) -> int:
        return len(self.words)

    def add(self, words: Iterable[str]) -> list[int]:
        """The numbers of these words, of which new ones are taken in."""
        ids = self.ids
        return [ids[word] if word in ids else self._new(word) for word in words]

    def find(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self.ids.get(word, UNKNOWN) for word in words], np.int32)

    def count(self, word: str) -> int:
        return int(self.counts[self.ids[word]]) if word in self.ids else 0

    def shares(self, words: Iterable[str]) -> np.ndarray:
        """How much of the training text each word makes up; a little even if it is not there."""
        return (self.counts[self.find(words)] + 0.5) / self._total

    @cached_property
    def _total(self) -> int:
        return int(self.counts.sum()) + 1

    def usual(self, word: str) -> str:
        """The form that a sentence's first word would have in the middle of one."""
        lower = word[0].lower() + word[1:]
        return lower if self.count(lower) >= max(1, self.count(word)) else word

    def truecase(self, sentence: list[str]) -> list[str]:
        first = first_word(sentence)
        return sentence if first is None else [*sentence[:first], self.usual(sentence[first]), *sentence[first + 1 :]]

    def _new(self, word: str) -> int:
        self.ids[word] = len(self.words)
        self.words.append(word)
        return len(self.words) - 1


def tallies(words: Iterable[str]) -> np.ndarray:
    """Each word's digits and slots, packed so that the sums over two phrases are equal if they have the same ones."""
    return np.array([0 if word.isalpha() else _tally(word) for word in words], np.uint64)


def _tally(word: str) -> int:
    return 1 << 60 if is_slot(word) else sum(1 << 6 * int(digit) for digit in word if digit.isdecimal()) % (1 << 64)
