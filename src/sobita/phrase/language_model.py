"""A back-off language model as an automaton: a state and a word give a log chance and the next state."""

from typing import NamedTuple

import numpy as np

from sobita.core.compiling import kernel
from sobita.phrase.corpus import Text
from sobita.phrase.hashing import bucket, extend, inlined
from sobita.phrase.vocabulary import END, START, UNKNOWN

NGRAM = np.dtype([("context", np.int32), ("word", np.int32), ("chance", np.float32), ("backoff", np.float32)])
"""Natural logarithms. N-grams are listed by order: 0 is the empty one, and 1 + w that of word w alone."""
EMPTY = 0

_ARC = np.dtype([("context", np.int32), ("word", np.int32), ("chance", np.float32), ("state", np.int32)])
# `words` has a bit for each word that may follow, modulo 64, which saves most look-ups that would fail.
_STATE = np.dtype([("words", np.int64), ("backoff", np.float32), ("shorter", np.int32)])


class LanguageModel(NamedTuple):
    """A state is the number of the longest n-gram that ends the text and matters to what follows.

    `unigrams` has an arc for each word, and `arcs` is a hash table of the longer n-grams.
    """

    ngrams: np.ndarray
    unigrams: np.ndarray
    arcs: np.ndarray
    states: np.ndarray

    @classmethod
    def build(cls, ngrams: np.ndarray) -> LanguageModel:
        words = int(np.count_nonzero(ngrams["context"] == EMPTY)) - 1
        arcs = np.zeros((len(ngrams) - words) * 3 // 2 + 1, _ARC)
        model = cls(ngrams, np.zeros(words, _ARC), arcs, np.zeros(len(ngrams), _STATE))
        _link(*model)
        return model

    def chances(self, text: Text) -> np.ndarray:
        """The log chance of each word and of each sentence's end, in the order of the text."""
        return _chances(self.unigrams, self.arcs, self.states, *text)


@inlined
def step(unigrams: np.ndarray, arcs: np.ndarray, states: np.ndarray, state: int, word: int) -> tuple[float, int]:
    if word >= len(unigrams):
        word = UNKNOWN
    chance = 0.0
    place = -1
    while state != EMPTY and place < 0:
        if states[state].words >> (word & 63) & 1:
            place = bucket(extend(np.int64(state) << 32, word), len(arcs))
            while arcs[place].context != EMPTY and (arcs[place].context != state or arcs[place].word != word):
                place = place + 1 if place + 1 < len(arcs) else 0
            if arcs[place].context == EMPTY:
                place = -1
        if place < 0:
            chance += states[state].backoff
            state = states[state].shorter
    if place < 0:
        chance, state = chance + unigrams[word].chance, unigrams[word].state
    else:
        chance, state = chance + arcs[place].chance, arcs[place].state
    return chance, state


@kernel
def _link(ngrams: np.ndarray, unigrams: np.ndarray, arcs: np.ndarray, states: np.ndarray) -> None:
    for n in range(1, len(ngrams)):
        states[ngrams[n].context].words |= 1 << (ngrams[n].word & 63)
    for n in range(1, len(ngrams)):
        context, word = ngrams[n].context, ngrams[n].word
        states[n].backoff = ngrams[n].backoff
        if context == EMPTY:
            arc = unigrams[word]
        else:
            states[n].shorter = step(unigrams, arcs, states, states[context].shorter, word)[1]
            place = bucket(extend(np.int64(context) << 32, word), len(arcs))
            while arcs[place].context != EMPTY:
                place = place + 1 if place + 1 < len(arcs) else 0
            arc = arcs[place]
        arc.context, arc.word, arc.chance = context, word, ngrams[n].chance
        arc.state = n if states[n].words or states[n].backoff else states[n].shorter


@kernel
def _chances(
    unigrams: np.ndarray, arcs: np.ndarray, states: np.ndarray, words: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    chances = np.empty(starts[-1] - starts[0] + len(starts) - 1)
    for s in range(len(starts) - 1):
        state = unigrams[START].state
        for place in range(starts[s], starts[s + 1] + 1):
            word = words[place] if place < starts[s + 1] else END
            chances[place - starts[0] + s], state = step(unigrams, arcs, states, state, word)
    return chances
