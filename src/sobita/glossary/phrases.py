"""One language's half of a memory, as term extraction sees it: words, possible terms and their dictionary forms."""

from collections import Counter
from functools import cache

import regex

from sobita.glossary.stopwords import function_words
from sobita.text.inflection import Grammar, Shape, grammar
from sobita.text.inflection.dictionary import fold
from sobita.text.terms import TOKEN

# Words that hyphens or apostrophes join stay together here, but not with an elided article.
WORD = regex.compile(
    r"(?i:\b(?:[cdjlmnst]|qu|un|[dn]?[ae]ll)['’](?=\w))|"
    rf"(?:{TOKEN.pattern})(?:(?<=\w)[\-'’](?=\w)(?:{TOKEN.pattern}))*",
    regex.VERSION1,
)
_LONG_WORD = 11


class Phrases:
    """The sentences of one language, and which of their phrases can be terms."""

    def __init__(self, texts: list[str], language: str) -> None:
        self.grammar: Grammar = grammar(language)
        self._texts = texts
        known: dict[str, str] = {}  # one copy of each word
        self.words = [[known.setdefault(word, word) for word in WORD.findall(text)] for text in texts]
        stop = function_words(self.grammar.language, self.words)
        self._inner = {word for word in known if word[0].isalnum() and "_" not in word}
        self._outer = {
            word
            for word in self._inner
            if fold(word) not in stop and any(map(str.isalpha, word)) and (len(word) > 1 or not word.isascii())
        }
        self.lemma = cache(self._lemma)

    def can_be_term(self, words: list[str]) -> bool:
        return words[0] in self._outer and words[-1] in self._outer and self._inner.issuperset(words)

    def trim(self, words: list[str], first: int, last: int) -> tuple[int, int]:
        """Leave out the articles and prepositions at the edges of a span."""
        while first < last and words[first] not in self._outer:
            first += 1
        while first < last and words[last] not in self._outer:
            last -= 1
        return first, last

    def may_be_compound(self, words: list[str]) -> bool:
        return self.grammar.compounds and any(len(word) >= _LONG_WORD or "-" in word for word in words)

    def are_variants(self, one: str, other: str) -> bool:
        """Whether two keys differ only by inflection, or by a word that the aligner took along or left out."""
        short, long = sorted((fold(one), fold(other)), key=len)
        if short in long or len(short.split()) != len(long.split()):
            return short in long
        return all(self._family(a) & self._family(b) for a, b in zip(short.split(), long.split(), strict=True))

    def _family(self, word: str) -> set[str]:
        listed = {fold(form) for paradigm in self.grammar.dictionary.paradigms(word) for form in paradigm}
        return {word, *listed, *([word[:-1]] if len(word) > 6 else ())}

    def key(self, words: list[str]) -> str:
        return " ".join(map(self.lemma, words))

    def text(self, number: int, first: int, last: int) -> str:
        """These words of a sentence, spaced as they are there."""
        text, start, end = self._texts[number], 0, 0
        for position, word in enumerate(self.words[number][: last + 1]):
            end = text.index(word, end) + len(word)
            if position == first:
                start = end - len(word)
        return " ".join(text[start:end].split())

    def spelling(self, seen: Counter[str], key: str) -> str:
        """The usual spelling: in dictionary form, and without the capital of a label, if the memory ever has it so."""
        text = min(seen, key=lambda text: (fold(text) != key, not key.endswith(fold(text.split()[-1])), -seen[text]))
        if text.islower() and text.startswith(key) and key in self.grammar.dictionary and self.grammar.language != "en":
            return key  # an adjective that the memory has only with endings
        lower = text.lower() if text.istitle() else text
        return lower if 5 * seen[lower] >= seen[text] else text

    def _lemma(self, word: str) -> str:
        if word.isupper():
            return word
        front, head = self.grammar.split(word)
        paradigms = sorted(self.grammar.dictionary.paradigms(head), key=lambda p: (head not in p, p[0] != head))
        lemma = fold(front + (paradigms[0][0] if paradigms else head))
        # In a glossary, English "selected" is another entry than "select", though "files" is the same as "file".
        if self.grammar.language == "en" and self.grammar.shape([lemma], [word]) is not Shape.PLURAL:
            return fold(word)
        return lemma
