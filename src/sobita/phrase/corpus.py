"""Parallel text made ready for training: split into sentences, tokenised, truecased, numbered and aligned."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from sobita.alignment.aligner import align
from sobita.core.records import Pair, Progress
from sobita.core.slots import SLOT
from sobita.phrase.tokens import first_word, words
from sobita.phrase.vocabulary import Vocabulary
from sobita.text.examples import sentence_pairs

MAX_WORDS = 100
_MOST_UNEVEN = 9


class Text(NamedTuple):
    """Sentence n is `words[starts[n]:starts[n + 1]]`."""

    words: np.ndarray
    starts: np.ndarray

    def part(self, sentences: range) -> Text:
        return Text(self.words, self.starts[sentences.start : sentences.stop + 1])


class Bitext(NamedTuple):
    """Aligned sentences. The "words" of `links` are rows of a source and a target position within the sentence."""

    source: Text
    target: Text
    links: Text

    def part(self, sentences: range) -> Bitext:
        return Bitext(*(text.part(sentences) for text in self))


def pair_words(source: str, target: str, languages: tuple[str, str]) -> tuple[list[str], list[str]]:
    """The words of a bare pair.

    A phrase's slots are filled in order. So if the two sides disagree on theirs, the source's are spoilt, and only
    phrases without any can be learned.
    """
    if SLOT.findall(source) != SLOT.findall(target):
        source = SLOT.sub("\ufffc", source)
    return words(source, languages[0]), words(target, languages[1])


class _Side:
    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._words, self._starts, self._firsts = array("i"), array("q", [0]), array("q")

    def __len__(self) -> int:
        return len(self._starts) - 1

    def add(self, sentence: list[str]) -> None:
        if (first := first_word(sentence)) is not None:
            self._firsts.append(len(self._words) + first)
        self._words.extend(self.vocabulary.add(sentence))
        self._starts.append(len(self._words))

    def truecased(self) -> Text:
        ids, firsts, vocabulary = np.array(self._words), np.array(self._firsts), self.vocabulary
        vocabulary.counts = np.bincount(np.delete(ids, firsts), minlength=len(vocabulary))
        ids[firsts] = vocabulary.find(vocabulary.usual(vocabulary.words[word]) for word in ids[firsts].tolist())
        return Text(ids, np.array(self._starts))

    def sentences(self) -> Iterator[list[str]]:
        spelled = self.vocabulary.words.__getitem__
        return (list(map(spelled, self._words[start:end])) for start, end in pairwise(self._starts))


class Corpus:
    """Gathers any number of corpora under one vocabulary for each language."""

    def __init__(self, source: str, target: str) -> None:
        self._languages = source, target
        self._source, self._target = _Side(), _Side()
        self.vocabularies = self._source.vocabulary, self._target.vocabulary

    def add(self, pairs: Iterable[Pair]) -> tuple[range, int]:
        """The numbers of the new sentences, and how many were left out as empty, overlong or lopsided."""
        first, left_out = len(self._source), 0
        for pair in pairs:
            sentences = sentence_pairs(pair, *self._languages).values()
            left_out += not sentences
            for sentence in sentences:
                source, target = pair_words(*sentence, self._languages)
                short, long = sorted((len(source), len(target)))
                if short and long <= min(MAX_WORDS, _MOST_UNEVEN * short):
                    self._source.add(source)
                    self._target.add(target)
                else:
                    left_out += 1
        return range(first, len(self._source)), left_out

    def aligned(self, method: str, threads: int | None, progress: Progress | None = None) -> Bitext:
        pairs = zip(self._source.sentences(), self._target.sentences(), strict=True)
        positions, starts = array("h"), array("q", [0])
        for links in align(pairs, method, threads=threads, progress=progress):
            positions.extend(chain.from_iterable(links))
            starts.append(len(positions) // 2)
        aligned = Text(np.array(positions).reshape(-1, 2), np.array(starts))
        return Bitext(self._source.truecased(), self._target.truecased(), aligned)
