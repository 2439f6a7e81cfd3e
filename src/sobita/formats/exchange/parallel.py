"""Two text files whose lines translate each other."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from sobita.core.errors import InputError
from sobita.core.records import Pair, Skipped
from sobita.formats.exchange.lines import read_lines
from sobita.formats.exchange.multilingual import choose
from sobita.formats.exchange.units import checked_pair
from sobita.text.languages import normal

_LANGUAGE_LAST = re.compile(r"(|.*?[._-])([a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))?|[A-Z]{2})", re.DOTALL)


def read_pairs(source_file: Path, target_file: Path, encoding: str | None = None) -> Iterator[Pair | Skipped]:
    place = f"{source_file}, line"
    lines = zip_longest(read_lines(source_file, encoding), read_lines(target_file, encoding))
    for number, (source, target) in enumerate(lines, 1):
        if not (source or "").strip() and not (target or "").strip():
            continue
        if source is None or target is None:
            shorter, longer = (source_file, target_file) if source is None else (target_file, source_file)
            raise InputError(f"{longer}, line {number}: {shorter} has no such line, so the two files do not line up")
        yield checked_pair(source.rstrip("\r\n"), target.rstrip("\r\n"), "", place, number)


def couples(files: list[Path], source: str, target: str) -> list[tuple[Path, Path]]:
    """The source and target files among those whose names differ only in the language, as `a.en` and `a.de` do."""
    groups: dict[tuple[Path, str], dict[str, Path]] = {}
    for file in files:
        if named := named_language(file):
            groups.setdefault((file.parent, named[0]), {})[named[1]] = file
    found = []
    for group in groups.values():
        if chosen := choose(tuple(group), source, target):
            members = list(group.values())
            found.append((members[chosen[0]], members[chosen[1]]))
    return found


def named_language(file: Path) -> tuple[str, str] | None:
    """The start of a name such as `news.de`, `news_de.txt` or `de.txt.gz`, and its language."""
    found = _LANGUAGE_LAST.fullmatch(re.sub(r"(?i)(\.txt)?(\.gz)?$", "", file.name))
    try:
        return (found[1], normal(found[2])) if found else None
    except InputError:
        return None
