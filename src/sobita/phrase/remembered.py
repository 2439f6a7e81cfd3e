"""Phrases from the memory pairs that resemble a sentence. They are aligned on demand, so they count at once."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from sobita.alignment.model import stem
from sobita.alignment.single import align_pair
from sobita.core.engine import Example
from sobita.phrase import extraction, tokens
from sobita.phrase.corpus import MAX_WORDS, Bitext, Text, pair_words
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.lexicon import Lexicon
from sobita.phrase.options import Phrase, Proposal
from sobita.phrase.table import MAX_LENGTH, MAX_TRANSLATIONS, SCORES
from sobita.phrase.vocabulary import UNKNOWN, tallies
from sobita.text.examples import sides

_Words = tuple[str, ...]
_LEXICAL = SCORES.index("lex(t|s)"), SCORES.index("lex(s|t)")
_UNSEEN_LINK = 1e-4
_ALIKE_LINK = 0.5
P = dict(sharp=4.0, base=-0.5, sim=2.0, rare=0.3, common=6.0, lm=0.4, lmfloor=7.0, lone=-1.0, k=1.0, n=32)


class Remembered:
    def __init__(self, lexicon: Lexicon, language_model: LanguageModel, source: str, target: str) -> None:
        self._lexicon, self._unigrams, self._languages = lexicon, language_model.unigrams["chance"], (source, target)
        self._phrases = lru_cache(1 << 11)(self._extract)
        self._chances = lru_cache(1 << 13)(self._word_chances)

    def proposals(self, words: list[str], examples: Sequence[Example]) -> Iterator[Proposal]:
        """Examples vote on each span's translation, the more similar with more weight."""
        spans = defaultdict(list)
        folded = [word.lower() for word in words]
        for start in range(len(words)):
            for end in range(start + 1, min(len(words), start + MAX_LENGTH) + 1):
                spans[tuple(folded[start:end])].append((start, end))
        votes: dict[_Words, dict[_Words, tuple[float, float, int]]] = defaultdict(dict)
        totals: dict[_Words, float] = defaultdict(float)
        for example in examples[: P["n"]]:
            weight = math.exp(P["sharp"] * example.similarity)
            phrases = self._phrases(*sides(example, *self._languages))
            for source in filter(phrases.__contains__, spans):
                totals[source] += weight
                for target, links in phrases[source].items():
                    votes_so_far, similarity, _ = votes[source].get(target, (0.0, 0.0, 0))
                    votes[source][target] = votes_so_far + weight, max(similarity, example.similarity), links
        rarity = np.clip(-np.log(self._lexicon.source.shares(folded)) - P["common"], 0, 4).tolist()
        for source, targets in votes.items():
            for target, (weight, similarity, links) in targets.items():
                share = P["k"] * math.log(weight / totals[source])
                bonus = self._allowance(target, links) + len(source) * (P["base"] + P["sim"] * similarity)
                for start, end in spans[source]:
                    worth = bonus + P["rare"] * sum(rarity[start:end])
                    yield start, end, Phrase(target, (share,) * len(SCORES), bonus=worth, links=links)

    def _allowance(self, target: _Words, links: int) -> float:
        """Makes up for the language model's surprise at rare words, and charges for words that nothing is linked to."""
        total = 0.0
        for place, word in enumerate(target):
            number = self._lexicon.target.ids.get(word, UNKNOWN)
            surprise = -float(self._unigrams[number if number < len(self._unigrams) else UNKNOWN])
            total += P["lm"] * max(0.0, surprise - P["lmfloor"]) if links >> 8 * place & 0xFF else P["lone"]
        return total

    def _extract(self, source: str, target: str) -> dict[_Words, dict[_Words, int]]:
        """For each source phrase in small letters, its translations and their links."""
        left, right = pair_words(source, target, self._languages)
        if not left or not right or max(len(left), len(right)) > MAX_WORDS:
            return {}
        left, right = self._lexicon.source.truecase(left), self._truecased(right, left)
        links = np.array(self._links(left, right), np.int16).reshape(-1, 2)
        numbered = (np.arange(len(left), dtype=np.int32), np.arange(len(right), dtype=np.int32), links)
        bitext = Bitext(*(Text(items, np.array([0, len(items)])) for items in numbered))
        folded = [word.lower() for word in left]
        phrases: dict[_Words, dict[_Words, int]] = defaultdict(dict)
        for bits, i, j, rows, columns, *_ in extraction.occurrences(bitext, tallies(left), tallies(right)).tolist():
            phrases[tuple(folded[i : i + rows])][tuple(right[j : j + columns])] = bits
        return dict(phrases)

    def _truecased(self, target: list[str], source: list[str]) -> list[str]:
        """A first word that the model has never seen loses its capital too, unless it is copied like a name."""
        target, first = self._lexicon.target.truecase(target), tokens.first_word(target)
        if first is not None and self._languages[1] not in tokens.CAPITAL_NOUNS:
            word = target[first]
            if word.istitle() and not self._lexicon.target.count(word) and stem(word) not in map(stem, source):
                target[first] = word.lower()
        return target

    def _links(self, source: list[str], target: list[str]) -> list[tuple[int, int]]:
        stems = list(map(stem, target))
        lexicon = np.full((len(source), len(target), 2), _UNSEEN_LINK)
        for i, chances in enumerate(map(self._chances, source)):
            for j, known in enumerate(stems):
                if known in chances:
                    lexicon[i, j] = chances[known]
        return align_pair(lexicon, self._lexicon.source.shares(source), self._lexicon.target.shares(target))

    def _word_chances(self, word: str) -> dict[str, tuple[float, ...]]:
        """The stems that a word may be linked to, with the chance in each direction."""
        known = self._lexicon.translations(word, MAX_TRANSLATIONS) if word in self._lexicon else []
        chances: dict[str, tuple[float, ...]] = {stem(word): (_ALIKE_LINK, _ALIKE_LINK)}
        for phrase in known or self._lexicon.stand_ins(word, False):
            if len(phrase.words) == 1 or not known:
                both = tuple(_UNSEEN_LINK + math.exp(phrase.scores[n] - phrase.back_off) for n in _LEXICAL)
                for linked in map(stem, phrase.words):
                    chances[linked] = max(both, chances.get(linked, both))
        return chances
