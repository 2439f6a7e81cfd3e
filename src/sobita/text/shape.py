"""Full matches: a memory pair serves every source that differs from its own only in codes and numbers."""

import re
from collections import Counter
from typing import NamedTuple

from sobita.core.records import Pair
from sobita.text.languages import plural_category
from sobita.text.numbers import HALF_DAY, NUMBER, SEPARATOR, readings
from sobita.text.spans import Edit, Span, identities, keeps_order, replaced, scan

SHAPE_VERSION = 2
"""Stored hashes of shapes are stale once this changes."""

_NUMBER_BLANK = "\x01"
_BLANKS = {"placeholder": "\x02", "literal": "\x03", "open": "\x04", "close": "\x05", "lone": "\x06", "break": "\x07"}
# Digits that touch a letter, as in "MP3" or "2nd", are part of a word. The pattern starts with a bare \d for speed.
_FREE_NUMBER = re.compile(rf"\d(?<![A-Za-z\d].)(?<!\d[.,:].)(?>{NUMBER.pattern[2:]})(?![A-Za-z])")
_SUFFIX = re.compile(r"['’:]\w")  # a Turkish or Finnish ending, which varies with the number
_WORD_FOLLOWS = re.compile(r"[\s-]*(?:<[^<>]*>\s*)*[^\W\d]")


class _Number(NamedTuple):
    start: int
    end: int
    raw: str


def shape(text: str) -> str:
    """The text without its outer white space, and with a blank for each code and number."""
    text = text.strip()
    pieces: list[str] = []
    position = 0
    for span in scan(text):
        pieces += _FREE_NUMBER.sub(_NUMBER_BLANK, text[position : span.start]), _BLANKS.get(span.kind, span.raw)
        position = span.end
    return "".join(pieces) + _FREE_NUMBER.sub(_NUMBER_BLANK, text[position:])


def refill(pair: Pair, source: str, target_language: str | None = None) -> str | None:
    """The pair's target with the codes and numbers of `source` put in, or None if that could be wrong.

    Give `target_language` to have its plural forms respected; otherwise only singular and plural are told apart.
    """
    if source == pair.source:
        return pair.target
    if shape(source) != shape(pair.source):
        return None
    old, new, target = pair.source.strip(), source.strip(), pair.target.strip()
    (old_codes, old_numbers), (new_codes, new_numbers), (codes, numbers) = _parts(old), _parts(new), _parts(target)
    code_changes = _change_codes(old_codes, new_codes, codes)
    number_changes = _change_numbers(old_numbers, new_numbers, numbers, old, target, target_language)
    if code_changes is None or number_changes is None:
        return None
    filled = replaced(target, sorted(code_changes + number_changes))
    # A new code may run into its neighbours, or take an argument out of turn.
    if code_changes and not _same_codes(new_codes, _parts(filled)[0]):
        return None
    return source[: len(source) - len(source.lstrip())] + filled + source[len(source.rstrip()) :]


def _parts(text: str) -> tuple[list[Span], list[_Number]]:
    spans = scan(text)
    numbers = []
    for start, end in zip([0, *(s.end for s in spans)], [*(s.start for s in spans), len(text)], strict=True):
        numbers += [_Number(start + n.start(), start + n.end(), n[0]) for n in _FREE_NUMBER.finditer(text[start:end])]
    return [span for span in spans if span.kind in _BLANKS], numbers


def _same_codes(source: list[Span], target: list[Span]) -> bool:
    return Counter(identities([s.raw for s in source])) == Counter(identities([s.raw for s in target]))


def _change_codes(old: list[Span], new: list[Span], target: list[Span]) -> list[Edit] | None:
    if [span.raw for span in old] == [span.raw for span in new]:
        return []
    if not _same_codes(old, target):
        return None
    becomes: dict[str, int] = {}
    for index, key in enumerate(_paired_identities(old)):
        if new[becomes.setdefault(key, index)].raw != new[index].raw:
            return None
    order = [becomes.get(key, -1) for key in _paired_identities(target)]
    ordered = [index for index in order if index >= 0 and keeps_order(new[index].raw)]
    if -1 in order or ordered != sorted(set(ordered)):
        return None
    return [(span.start, span.end, new[index].raw) for span, index in zip(target, order, strict=True)]


def _paired_identities(spans: list[Span]) -> list[str]:
    """Identities in which a closing tag is known by the tag that it closes."""
    keys = identities([span.raw for span in spans])
    opened: dict[str, list[str]] = {}
    for index, span in enumerate(spans):
        if span.kind == "open":
            opened.setdefault(span.name, []).append(keys[index])
        elif span.kind == "close" and opened.get(span.name):
            keys[index] += opened[span.name].pop()
    return keys


def _change_numbers(
    old: list[_Number], new: list[_Number], written: list[_Number], source: str, target: str, language: str | None
) -> list[Edit] | None:
    if [number.raw for number in old] == [number.raw for number in new]:
        return []
    # A number that the translator converted, spelled out or added may depend on the one that changes.
    if Counter(_digits(number.raw) for number in old) != Counter(_digits(number.raw) for number in written):
        return None
    becomes: dict[str, tuple[_Number, str]] = {}
    for before, after in zip(old, new, strict=True):
        first, first_after = becomes.setdefault(_digits(before.raw), (before, after.raw))
        if (first.raw, first_after) != (before.raw, after.raw):
            return None
        if before.raw != after.raw and HALF_DAY.match(source, before.end):
            return None
    changes = []
    for number in written:
        before, wanted = becomes[_digits(number.raw)]
        if before.raw == wanted:
            continue
        counts = _WORD_FOLLOWS.match(source, before.end) or _WORD_FOLLOWS.match(target, number.end)
        local = _in_format(wanted, before.raw, number.raw)
        if local is None or _SUFFIX.match(target, number.end):
            return None
        if counts and _plural_forms(before.raw, language) != _plural_forms(wanted, language):
            return None
        changes.append((number.start, number.end, local))
    return changes


def _digits(number: str) -> str:
    return SEPARATOR.sub("", number)


def _in_format(number: str, example: str, local_example: str) -> str | None:
    """`number` with its separators changed as the example's were; None if the example does not show how."""
    if number.isdigit():
        return number if ":" not in example else None
    marks, local_marks = SEPARATOR.findall(example), SEPARATOR.findall(local_example)
    if len(marks) != len(local_marks) or not set(SEPARATOR.findall(number)) <= set(marks):
        return None
    if len(readings(number)[0]) != len(readings(example)[0]):
        return None
    return number.translate(str.maketrans("".join(marks), "".join(local_marks)))


def _plural_forms(number: str, language: str | None) -> set[str]:
    values = [reading[0] for reading in readings(number) if len(reading) == 1]
    return {plural_category(language or "en", value) for value in values}
