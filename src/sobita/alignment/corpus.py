"""Reading tokenised parallel text, line for line."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from sobita.core.errors import InputError

Sentences = tuple[list[str], list[str]]

_BARS = re.compile(r"(?<!\S)\|\|\|(?!\S)")
_WORD = re.compile(r"[^ \t\r\n]+")  # a no-break space is part of a token


def from_one(lines: Iterable[str], name: str) -> Iterator[Sentences]:
    """Lines of `source<TAB>target`, with any further columns ignored, or of `source ||| target`."""
    for number, line in enumerate(lines, 1):
        sides = line.split("\t")[:2] if "\t" in line else _BARS.split(line)
        if not line.strip():
            yield [], []
        elif len(sides) != 2:
            raise InputError(f"{name}, line {number}: expected source and target, with a tab or ||| between them")
        else:
            yield _WORD.findall(sides[0]), _WORD.findall(sides[1])


def from_two(sources: Iterable[str], targets: Iterable[str], names: tuple[str, str]) -> Iterator[Sentences]:
    for number, (source, target) in enumerate(zip_longest(sources, targets), 1):
        if not (source or target or "").strip() and None in (source, target):
            continue  # blank lines at the end of one file
        if source is None or target is None:
            short, long = names if source is None else names[::-1]
            raise InputError(f"{short} has no line {number}, but {long} has")
        yield _WORD.findall(source), _WORD.findall(target)
