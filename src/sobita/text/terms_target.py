"""Recognising a term in a translation: in any inflection or letter case, and inside compounds."""

from functools import lru_cache
from typing import NamedTuple

from sobita.text.inflection import Grammar
from sobita.text.inflection.dictionary import fold
from sobita.text.terms import TOKEN, words

Span = tuple[int, int]

_LONGEST_ACRONYM = 4
_LONGEST_CLAUSE = 30  # words between the two parts of a verb


def is_acronym(word: str) -> bool:
    return word.isupper() and len(word) <= _LONGEST_ACRONYM


class Token(NamedTuple):
    written: str
    folded: str
    start: int
    end: int


def tokens(text: str) -> list[Token]:
    return [Token(match[0], fold(match[0]), *match.span()) for match in TOKEN.finditer(text)]


class _Word:
    """One word of a term, with everything that it may look like."""

    def __init__(self, word: str, grammar: Grammar) -> None:
        self._word, self._folded, self._grammar = word, fold(word), grammar
        # "MIT" is not found in "mit".
        self._capitals = is_acronym(word) and grammar.is_ordinary(word)
        relatives = [] if is_acronym(word) else grammar.relatives(word)
        if lower := grammar.uncapitalised(word):
            relatives += grammar.relatives(lower)
        self._listed = len(set(relatives)) > 1 and bool(grammar.dictionary)
        self._forms = {self._folded, *map(fold, relatives)}
        if not self._listed and len(word) > 1 and word[-1].isalpha():
            self._forms.add(self._folded + "s")
        # As the first part of a compound, "Adresse" becomes "Adress".
        self._stem = self._folded[:-1] if len(word) > 4 and word.endswith("e") else None

    def matches(self, token: Token, *, front: bool, back: bool) -> bool:
        word, grammar = token.folded, self._grammar
        if self._capitals and self._word not in token.written:
            return False
        if word in self._forms:
            return True
        if not self._listed and word.startswith(self._folded) and self._folded in grammar.stands_for(token.written):
            return True
        if not grammar.compounds or self._word.islower() != grammar.as_noun(self._word).islower():
            return False
        if any(form in word and grammar.in_compound(form, word, front=front, back=back) for form in self._forms):
            return True
        stem = self._stem
        return bool(stem and not word.endswith(stem) and grammar.in_compound(stem, word, front=front, back=back))


class Pattern:
    """Finds one term. A span always covers whole words, so it takes in the compound that holds the term."""

    def __init__(self, term: str, grammar: Grammar) -> None:
        parts = words(term)
        self._spellings = [[_Word(part, grammar) for part in parts]] if parts else []
        if grammar.compounds and len(parts) > 1 and all(map(str.isalpha, parts)):
            self._spellings.append([_Word(parts[0] + "".join(parts[1:]).lower(), grammar)])
        self._detached = grammar.detached(term)

    def spans(self, text: list[Token]) -> list[Span]:
        found = []
        position = 0
        while position < len(text):
            length = self._length_at(text, position)
            if length:
                found.append((text[position].start, text[position + length - 1].end))
            position += length or 1
        return found

    def _length_at(self, text: list[Token], position: int) -> int:
        for spelling in self._spellings:
            last = len(spelling) - 1
            if position + last < len(text) and all(
                word.matches(text[position + i], front=i == 0, back=i == last) for i, word in enumerate(spelling)
            ):
                return last + 1
        if self._detached and text[position].folded in self._detached[0]:
            return int(any(token.folded == self._detached[1] for token in text[position : position + _LONGEST_CLAUSE]))
        return 0


@lru_cache(maxsize=1 << 12)
def pattern(term: str, grammar: Grammar) -> Pattern:
    return Pattern(term, grammar)
