"""Changing ranges of a text while every other character stays, and merging one keyed file into another."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sobita.core.errors import InputError

NEWLINE = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")

Cut = Callable[[int, int], str]
"""Gives a range of the document, with any translations inside that range already in place."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(slots=True)
class Entry:
    """A keyed range of a file: one string, or a container of further entries."""

    start: int
    end: int
    gap: str = ""
    """What goes before this entry when it follows another, such as a comma, a line end and indentation."""
    blank: bool = False
    """Whether it holds nothing worth keeping."""
    children: dict[Hashable, Entry] | None = None
    tail: int = 0
    """Where new children go."""
    movable: bool = True
    """Whether it means the same outside its surroundings, and so may be copied into another file."""


def splice(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the edits made. Insertions at one place keep their order."""
    pieces = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def splice_nested(text: str, pieces: Iterable[tuple[int, int, Callable[[Cut], str]]]) -> list[Edit]:
    """The outermost edits for ranges that may lie within each other, as an image's `alt` does within its paragraph."""
    edits: list[Edit] = []

    def first_from(offset: int) -> int:
        return bisect_left(edits, offset, key=lambda edit: edit.start)

    def cut(start: int, end: int) -> str:
        return splice(text, edits[first_from(start) : first_from(end)], start, end)

    for start, end, render in sorted(pieces, key=lambda piece: (piece[1], piece[0] == piece[1], -piece[0])):
        rendered = render(cut)
        while edits and edits[-1].start >= start and edits[-1].end > start:
            edits.pop()
        edits.append(Edit(start, end, rendered))
    return edits


def additions(own: Entry, other: Entry, other_text: str, newline: str, name: str) -> Iterator[Edit]:
    """Edits that give `own` the entries of `other` that it lacks or has left blank."""
    if own.blank:
        yield Edit(own.start, own.end, NEWLINE.sub(newline, other_text[other.start : other.end]))
        return
    if own.children is None or other.children is None:
        return
    for key, entry in other.children.items():
        mine = own.children.get(key)
        if not entry.movable:
            continue
        if mine is None:
            yield Edit(own.tail, own.tail, NEWLINE.sub(newline, entry.gap + other_text[entry.start : entry.end]))
        elif not mine.blank and not entry.blank and (mine.children is None) != (entry.children is None):
            raise InputError(f"{name}: {key!r} is a string in one file and a group in the other; make them agree")
        else:
            yield from additions(mine, entry, other_text, newline, name)


def lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line without its line end, and the offset at which it starts."""
    return ((match.start(), match[1]) for match in _LINE.finditer(text) if match[0])


def newline_of(text: str) -> str:
    match = NEWLINE.search(text)
    return match[0] if match else "\n"


def indentation(text: str, offset: int) -> str:
    """The line end and indentation just before `offset`; empty if something else precedes it on its line."""
    start = offset
    while start and text[start - 1] in " \t":
        start -= 1
    if text.endswith("\r\n", 0, start):
        return text[start - 2 : offset]
    return text[start - 1 : offset] if text.endswith(("\n", "\r"), 0, start) else ""


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The range without the white space at its ends."""
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
