"""Phrases from the memory pairs that resemble a sentence. They are aligned on demand, so they count at once."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sobita.alignment.model import stem
from sobita.alignment.single import align_pair
from sobita.core.engine import Example
from sobita.phrase import extraction, tokens
from sobita.phrase.corpus import MAX_WORDS, Bitext, Text, pair_words
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.lexicon import Lexicon
from sobita.phrase.options import Options, Phrase, Proposal
from sobita.phrase.table import MAX_LENGTH, MAX_TRANSLATIONS, SCORES
from sobita.phrase.vocabulary import UNKNOWN, tallies
from sobita.text.examples import sides

_Words = tuple[str, ...]
_LEXICAL = SCORES.index("lex(t|s)"), SCORES.index("lex(s|t)")
_UNSEEN_LINK = 1e-4
_ALIKE_LINK = 0.5
_COLUMN = 0x0101010101010101

# Bonuses, on the scale of the default weights. Chosen on software messages, with memories near and far.
_PHRASE = -3.0
_SIMILAR_WORD = 3.0  # for each word, times the similarity of the pair that it comes from
_RARE_WORD = 0.4  # for each nat by which a source word is rarer than _COMMON, up to _MOST_RARITY
_DROPPED_WORD = -2.5
_SURPRISE = 0.4  # given back for each nat by which the language model finds a target word rarer than _COMMON
_CONTRADICTION = -20.0  # for translating a word as no example does, times the square of the best similarity
_COMMON = 6.5
_MOST_RARITY = 4.0
# A pair's vote is exp(_SHARPNESS × similarity), and _ABSTENTIONS go to no translation.
_SHARPNESS = 4.0
_ABSTENTIONS = 3.0
_VOTE_SCALE = 1.5
_CONTAINED = 0.6  # the least similarity of a pair that the sentence holds in full, such as a corrected term


class _Aligned(NamedTuple):
    """A pair, by its source in small letters: each phrase's translations and their links, and each word's stems."""

    source: _Words
    phrases: dict[_Words, dict[_Words, int]]
    stems: dict[str, set[str]]


class _Vote(NamedTuple):
    weight: float
    similarity: float
    links: int


def _has_content(word: str, share: float) -> bool:
    """Not punctuation, nor a short word that makes up a hundredth of all text, such as an article."""
    return word.isalpha() and (len(word) > 3 or share < 0.01)


class Remembered:
    def __init__(self, lexicon: Lexicon, language_model: LanguageModel, source: str, target: str) -> None:
        self._lexicon, self._unigrams, self._languages = lexicon, language_model.unigrams["chance"], (source, target)
        self._aligned = lru_cache(1 << 11)(self._align)
        self._chances = lru_cache(1 << 13)(self._word_chances)
        self._stems = np.array([hash(stem(word)) for word in lexicon.target.words])

    def preferred(self, options: Options, words: list[str], examples: Sequence[Example]) -> Options:
        """The table's options, at a discount where the examples translate otherwise, and those of the examples."""
        folded = [word.lower() for word in words]
        spans = defaultdict(list)
        for start in range(len(words)):
            for end in range(start + 1, min(len(words), start + MAX_LENGTH) + 1):
                spans[tuple(folded[start:end])].append((start, end))
        pairs = [self._aligned(*sides(example, *self._languages)) for example in examples]
        similar = [
            (pair, max(_CONTAINED, example.similarity) if pair.source in spans else example.similarity)
            for pair, example in zip(pairs, examples, strict=True)
        ]
        self._discount(options, folded, similar)
        return options.plus(list(self._proposals(folded, spans, similar)))

    def _discount(self, options: Options, words: list[str], similar: list[tuple[_Aligned, float]]) -> None:
        rows, stems = options.rows, self._stems[options.words]
        for place, word in enumerate(words):
            if having := [(pair.stems[word], similarity) for pair, similarity in similar if word in pair.stems]:
                wanted = [hash(known) for own, _ in having for known in own]
                hits = np.cumulative_sum(np.isin(stems, wanted), include_initial=True)
                lacking = hits[rows["target"] + rows["length"]] == hits[rows["target"]]
                cost = _CONTRADICTION * max(similarity for _, similarity in having) ** 2
                rows["bonus"][lacking & (rows["start"] <= place) & (place < rows["end"])] += cost

    def _proposals(
        self, words: list[str], spans: dict[_Words, list[tuple[int, int]]], similar: list[tuple[_Aligned, float]]
    ) -> Iterator[Proposal]:
        """Examples vote on each span's translation."""
        votes: dict[tuple[_Words, _Words], _Vote] = {}
        totals: dict[_Words, float] = defaultdict(lambda: _ABSTENTIONS)
        for pair, similarity in similar:
            weight = math.exp(_SHARPNESS * similarity)
            for source in filter(pair.phrases.__contains__, spans):
                totals[source] += weight
                for target, links in pair.phrases[source].items():
                    old = votes.get((source, target), _Vote(0.0, 0.0, links))
                    votes[source, target] = _Vote(old.weight + weight, max(old.similarity, similarity), old.links)
        rarities = np.clip(-np.log(self._lexicon.source.shares(words)) - _COMMON, 0, _MOST_RARITY)
        worths = (_RARE_WORD * rarities).tolist()
        for (source, target), (weight, similarity, links) in votes.items():
            scores = (_VOTE_SCALE * math.log(weight / totals[source]),) * len(SCORES)
            bonus = _PHRASE + self._allowance(target, links)
            for n, worth in enumerate(worths[slice(*spans[source][0])]):
                bonus += _SIMILAR_WORD * similarity + worth if links >> n & _COLUMN else _DROPPED_WORD - worth
            yield from ((*span, Phrase(target, scores, bonus=bonus, links=links)) for span in spans[source])

    def _allowance(self, target: _Words, links: int) -> float:
        """The language model has not read the memory, and must not outvote it for that."""
        total = 0.0
        for place, word in enumerate(target):
            if links >> 8 * place & 0xFF:
                number = self._lexicon.target.ids.get(word, UNKNOWN)
                total += max(0.0, -float(self._unigrams[number if number < len(self._unigrams) else UNKNOWN]) - _COMMON)
        return _SURPRISE * total

    def _align(self, source: str, target: str) -> _Aligned:
        left, right = pair_words(source, target, self._languages)
        if not left or not right or max(len(left), len(right)) > MAX_WORDS:
            return _Aligned((), {}, {})
        left, right = self._lexicon.source.truecase(left), self._truecased(right, left)
        shares = self._lexicon.source.shares(left), self._lexicon.target.shares(right)
        links = align_pair(self._link_chances(left, right), *shares)
        numbered = np.arange(len(left), dtype=np.int32), np.arange(len(right), dtype=np.int32)
        parts = *numbered, np.array(links, np.int16).reshape(-1, 2)
        bitext = Bitext(*(Text(items, np.array([0, len(items)])) for items in parts))
        pair = _Aligned(tuple(word.lower() for word in left), {}, {})
        for bits, i, j, rows, columns, *_ in extraction.occurrences(bitext, tallies(left), tallies(right)).tolist():
            pair.phrases.setdefault(pair.source[i : i + rows], {})[tuple(right[j : j + columns])] = bits
        for i, j in links:
            if _has_content(left[i], shares[0][i]) and _has_content(right[j], shares[1][j]):
                pair.stems.setdefault(pair.source[i], set()).add(stem(right[j]))
        return pair

    def _truecased(self, target: list[str], source: list[str]) -> list[str]:
        """A first word that the model has never seen loses its capital too, unless it is copied like a name."""
        target, first = self._lexicon.target.truecase(target), tokens.first_word(target)
        if first is not None and self._languages[1] not in tokens.CAPITAL_NOUNS:
            word = target[first]
            if word.istitle() and not self._lexicon.target.count(word) and stem(word) not in map(stem, source):
                target[first] = word.lower()
        return target

    def _link_chances(self, source: list[str], target: list[str]) -> np.ndarray:
        stems = list(map(stem, target))
        lexicon = np.full((len(source), len(target), 2), _UNSEEN_LINK)
        for i, chances in enumerate(map(self._chances, source)):
            for j, known in enumerate(stems):
                if known in chances:
                    lexicon[i, j] = chances[known]
        return lexicon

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
