"""Words from text and text from words, without rules for each language.

Punctuation has a usual spacing: a comma clings to what precedes it. Where a text departs from that, the token carries a
mark on that side, so a model learns French `▁?` or the hyphen `￭-￭` like any other word.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from sobita.core.slots import SLOT
from sobita.text.sentences import UNSPACED

GLUE, SPACE = "￭", "▁"
SLOT_WORD = "<slot>"
"""Stands for every protected span, so that a phrase learned with one placeholder serves for any other."""
CAPITAL_NOUNS = {"de", "gsw", "lb", "nds"}

_NAMES = {GLUE: "<glue>", SPACE: "<space>"}
_NAMED = {name: mark for mark, name in _NAMES.items()}
_ELIDING = {"ca", "fr", "it", "oc"}
_LETTER = rf"[[\w]--[{UNSPACED}]]"
_ALPHA = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_PIECES = {
    eliding: regex.compile(rf"\d+(?:[.,:]\d+)+|{apostrophe}|{_LETTER}+|\.\.\.+|.\p{{M}}*", regex.V1)
    for eliding, apostrophe in (
        (True, rf"{_ALPHA}+['’](?={_ALPHA})"),
        (False, rf"(?<={_LETTER})['’]{_ALPHA}+"),
    )
}
_CLOSES = regex.compile(r"[.,;:!?)\]}%”…،؟।]|['’]\w").match
_OPENS = regex.compile(r"[(\[{“„¿¡]|\w+['’]").fullmatch
_UNSPACED = regex.compile(f"[{UNSPACED}]").match
_QUOTE = '"'


class Token(NamedTuple):
    word: str
    start: int
    end: int


def tokenize(text: str, language: str) -> list[Token]:
    tokens = []
    position = 0
    for chunk in text.split():
        position = text.index(chunk, position)
        for word, length in zip(*_split(chunk, language in _ELIDING), strict=True):
            tokens.append(Token(word, position, position + length))
            position += length
    return tokens


def words(text: str, language: str) -> list[str]:
    """The words of `tokenize` without their places."""
    eliding = language in _ELIDING
    return [word for chunk in text.split() for word in _split(chunk, eliding)[0]]


def plain(word: str) -> str:
    """A word as it is written."""
    text = word.strip(GLUE + SPACE)
    return _NAMED.get(text, text)


def is_slot(word: str) -> bool:
    return SLOT_WORD in word


def first_word(sentence: Sequence[str]) -> int | None:
    """The place of the word that has a capital merely because the sentence starts with it."""
    for place, word in enumerate(sentence):
        if word[0].isalnum() or is_slot(word):
            return place if word[0].isalpha() else None
    return None


def spaces(sentence: Sequence[str]) -> list[bool]:
    """Whether each word has a space before it. Straight quotation marks open and close in turn."""
    spaced = []
    quoted = False
    holds, was_unspaced = True, False
    for word in sentence:
        clings, clung_to, is_unspaced = _habits(word)
        if word == _QUOTE:
            clings, clung_to, quoted = quoted, not quoted, not quoted
        spaced.append(not (holds or clings or (was_unspaced and is_unspaced)))
        holds, was_unspaced = clung_to, is_unspaced
    return spaced


def join(sentence: Sequence[str]) -> str:
    return "".join(" " * spaced + plain(word) for word, spaced in zip(sentence, spaces(sentence), strict=True))


@lru_cache(maxsize=1 << 16)
def _habits(word: str) -> tuple[bool, bool, bool]:
    """Whether a word touches the one before, and the one after, and is in a script without spaces."""
    text = word.strip(GLUE + SPACE)
    before = word[0] == GLUE or (word[0] != SPACE and bool(_CLOSES(text)))
    after = word[-1] == GLUE or (word[-1] != SPACE and bool(_OPENS(text)))
    return before, after, bool(_UNSPACED(text))


@lru_cache(maxsize=1 << 17)
def _split(chunk: str, eliding: bool) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The words of a run of characters without spaces, and their lengths in it."""
    if chunk.isalpha() and max(chunk) < "\u0e00":
        return (chunk,), (len(chunk),)
    pieces = _PIECES[eliding].findall(chunk)
    bare = [SLOT_WORD if SLOT.match(piece) else _NAMES.get(piece[0], piece) for piece in pieces]
    marked = bare.copy()
    habits = [_habits(word) for word in bare]
    for right in range(1, len(bare)):
        left = right - 1
        if habits[left][1] or habits[right][0] or habits[left][2] or habits[right][2]:
            continue
        if _QUOTE in (bare[left], bare[right]):
            continue
        if bare[right][0].isalnum() or (bare[right] == SLOT_WORD and not bare[left][0].isalnum()):
            marked[left] += GLUE
        else:
            marked[right] = GLUE + marked[right]
    marked[0] = SPACE * habits[0][0] + marked[0]
    marked[-1] += SPACE * habits[-1][1]
    return tuple(marked), tuple(map(len, pieces))
