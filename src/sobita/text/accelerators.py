"""Keyboard accelerators: the `&` of `&File` and the `_` of `Save _As`."""

import re
from typing import NamedTuple

from sobita.text.languages import in_dictionary
from sobita.text.spans import scan

_MAX_LABEL = 160
_MAX_WORDS_IF_UNCLEAR = 8
_MARK = re.compile(r"&amp;(?=[^\W_])|(?<!&)&(?!amp;)(?=[^\W_])|_")
_BRACKETED = re.compile(r" ?\((&amp;|&|_)([A-Za-z0-9])\)")
_WORD_END = re.compile(r"[^\W_]*$")
_WORD_START = re.compile(r"[^\W_]*")
_TRAILING = frozenset(".…:：?？!！ ")


class Accelerator(NamedTuple):
    mark: str
    letter: str


def take_accelerator(text: str, language: str | None, *, expected: str = "") -> tuple[str, Accelerator | None]:
    """The text without its accelerator. A mark that is `expected` counts wherever in a word it stands."""
    if ("&" not in text and "_" not in text) or len(text) > _MAX_LABEL * 4:
        return text, None
    codes = [span for span in scan(text) if span.raw != "&amp;" and (span.kind != "name" or span.raw[0] in "&-@")]
    if len(text) - sum(len(span.raw) for span in codes) > _MAX_LABEL:
        return text, None
    marks = [m for m in _MARK.finditer(text) if not any(span.start <= m.start() < span.end for span in codes)]
    for family in "&_":
        found = [mark for mark in marks if mark[0][0] == family and (expected or family == "_" or not _joins(mark))]
        if len(found) != 1 or (expected and found[0][0] != expected):
            continue
        mark = found[0]
        if (bracketed := _BRACKETED.search(text)) and bracketed.start(1) == mark.start():
            return text[: bracketed.start()] + text[bracketed.end() :], Accelerator(bracketed[1], bracketed[2])
        before, after = _word_around(mark)
        if after and (expected or family == "&" or _is_underscore_mark(text, before, after, language)):
            return text[: mark.start()] + text[mark.end() :], Accelerator(mark[0], after[0])
    return text, None


def _word_around(mark: re.Match[str]) -> tuple[str, str]:
    before = _WORD_END.search(mark.string[: mark.start()])
    after = _WORD_START.match(mark.string, mark.end())
    return before[0] if before else "", after[0] if after else ""


def _joins(mark: re.Match[str]) -> bool:
    """Whether the `&` means "and", as in `R&D`, `Barnes&Noble`, `black&white` and `a=1&b=2`."""
    before, after = _word_around(mark)
    if mark.string.startswith("=", mark.end() + len(after)):
        return True
    if not before:
        return False
    two_words = before.islower() and ((len(before) > 3 and len(after) > 3) or len(before) == len(after) == 1)
    return not after[0].islower() or (two_words and not mark.string[0].isupper())


def _is_underscore_mark(text: str, before: str, after: str, language: str | None) -> bool:
    is_sentence = text.rstrip().endswith(".") and not text.rstrip().endswith("..")
    if not before:
        return after[0].isupper() or not is_sentence
    if is_sentence or not (before + after).isalpha() or not after.islower():
        return False
    if before.istitle():
        return True
    # "hi_dden" and "user_id" look alike; only a dictionary can tell them apart.
    if language is None or not text[0].isupper() or text.count(" ") >= _MAX_WORDS_IF_UNCLEAR:
        return False
    two_words = all(len(part) > 1 and in_dictionary(part, language) for part in (before, after))
    return not two_words and bool(in_dictionary(before + after, language))


def put_accelerator(text: str, accelerator: Accelerator) -> str:
    """Mark the same letter as in the source if the text has it, else one that is easy to type."""
    mark, letter = accelerator
    free = [True] * len(text)
    for span in scan(text):
        free[span.start : span.end] = [False] * len(span.raw)
    places = [
        index
        for index, character in enumerate(text)
        if free[index] and (character.isalpha() or character == letter) and character < "\u0900"
    ]
    if any(text[index].lower() == letter.lower() for index in places) or not re.search("[\u2e80-\ud7af]", text):

        def rank(index: int) -> tuple[bool, bool, bool]:
            return text[index].lower() != letter.lower(), not text[index].isascii(), text[index - 1 : index].isalnum()

        if places:
            place = min(places, key=rank)
            return text[:place] + mark + text[place:]
    # Where no letter can be typed, the custom is "ファイル(&F)...".
    end = len(text)
    while end and text[end - 1] in _TRAILING and free[end - 1]:
        end -= 1
    return f"{text[:end]}({mark}{letter.upper()}){text[end:]}"
