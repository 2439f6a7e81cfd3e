"""Finding the terms of a list in a source sentence: whole words, across letter case and inflection."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from sobita.text.inflection import Grammar
from sobita.text.inflection.dictionary import fold

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_KATAKANA = r"\p{Katakana}ーｰ"
TOKEN = regex.compile(
    rf"[\w--[{_UNSPACED}{_KATAKANA}]]+|[{_KATAKANA}]+|[^\s\-‐‑]\p{{M}}*|(?<!\w)[\-‐‑](?!\w)", regex.VERSION1
)
"""A word, or any other single sign. A hyphen at a word counts as a space. In scripts without spaces each character is
a token, but a run of katakana is one word."""

# A word is only part of something else in "e-mail", "notes.txt", "can't" and "C++".
_GLUED_BEFORE = regex.compile(r"(?<=\b[eE]-|[A-Za-z0-9]\.(?=[a-z]))")
_GLUED_AFTER = regex.compile(r"\.[a-z]|['’]t\b|(?<=\b[A-Z])(?:\+\+|#)")


def words(text: str) -> list[str]:
    return TOKEN.findall(text)


def term_key(term: str) -> str:
    """What all spellings of a term have in common."""
    if term.isascii() and term.replace(" ", "").isalnum():
        return " ".join(term.lower().split())
    return " ".join(words(fold(term)))


class Occurrence(NamedTuple):
    """The term with this key stands at `sentence[start:end]`, as these words."""

    start: int
    end: int
    key: str
    words: list[str]


class TermIndex:
    """A set of term keys. Without a grammar, only letter case may differ.

    Inflection is undone on the side of the sentence, once for each distinct word, so building the index costs no
    dictionary look-up and searching does not depend on its size.
    """

    def __init__(self, keys: Iterable[str], grammar: Grammar | None = None) -> None:
        self._grammar = grammar
        self._keys = set(keys)
        self._beginnings: set[str] = set()
        for key in self._keys:
            while (key := key.rpartition(" ")[0]) and key not in self._beginnings:
                self._beginnings.add(key)
        self._readings = lru_cache(maxsize=1 << 16)(self._read)
        self._openings = lru_cache(maxsize=1 << 16)(self._open)

    def occurrences(self, sentence: str) -> list[Occurrence]:
        """Every occurrence, nested and overlapping ones too, from left to right."""
        tokens = words(sentence) if self._keys else []
        found = [
            (first, last, key)
            for first, keys in enumerate(map(self._openings, tokens))
            if keys
            for last, key in self._follow(keys, tokens, first)
        ]
        if not found:
            return []
        spans = [match.span() for match in TOKEN.finditer(sentence)]
        return [
            Occurrence(spans[first][0], spans[last][1], key, tokens[first : last + 1])
            for first, last, key in found
            if not (_GLUED_BEFORE.match(sentence, spans[first][0]) or _GLUED_AFTER.match(sentence, spans[last][1]))
        ]

    def _follow(self, keys: list[str], tokens: list[str], position: int) -> Iterator[tuple[int, str]]:
        while keys:
            yield from ((position, key) for key in keys if key in self._keys)
            position += 1
            keys = [key for key in keys if key in self._beginnings] if position < len(tokens) else []
            keys = [f"{key} {reading}" for key in keys for reading in self._readings(tokens[position])]

    def _read(self, word: str) -> list[str]:
        folded = fold(word)
        if self._grammar is None or len(word) == 1:
            return [folded]
        return [folded, *sorted(self._grammar.stands_for(word) - {folded})]

    def _open(self, word: str) -> list[str]:
        return [key for key in self._read(word) if key in self._keys or key in self._beginnings]
