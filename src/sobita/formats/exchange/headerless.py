"""The columns of a table without a header, going by their position and by what they hold."""

import re
from collections import Counter

from sobita.formats.exchange.columns import Columns, filled_width, known_code
from sobita.formats.exchange.units import rule_named
from sobita.text import detection
from sobita.text.languages import base

_KEY = re.compile(r"\S*(?:\d|\w[._/:]\w)\S*")
_NUMBER = re.compile(r"[-+]?[\d.,]+%?")
_ONLY_ENGLISH = re.compile(r"\b(?:the|and|you|with|this|that)\b")
_FEWEST_CHARACTERS = 30
_SURE = 0.9


def guess_columns(sample: list[list[str]], source: str, target: str) -> Columns:
    """Source, then target, unless their text plainly says otherwise. A column of keys is the context."""
    widths = Counter(filled_width(cells) for cells in sample)
    width = max((width for width in widths if width > 1), key=lambda width: (widths[width], -width), default=2)
    full = [cells for cells in sample if filled_width(cells) == width]
    columns = {i: held for i in range(width) if (held := [cell for cells in full if (cell := cells[i].strip())])}
    if len(columns) < 2:
        return Columns(0, (1,), {}, width)
    used = list(columns)
    roles: dict[str, int] = {}
    if len(used) > 2 and _mostly(_KEY, columns[used[0]]) and not _mostly(_KEY, columns[used[1]]):
        roles["context"] = used.pop(0)
    codes = [i for i in used[2:] if all(map(known_code, set(columns[i])))]
    if len(codes) == 2:  # as in DeepL's glossaries
        roles["source language"], roles["target language"] = codes
    elif len(used) > 2 and _mostly(_KEY, columns[used[2]]):
        roles.setdefault("context", used[2])
    others = [i for i in used[2:] if i not in roles.values() and not _has_rules(columns[i])]
    texts = {i: " ".join(columns[i]) for i in used[:2] + others}
    if "context" in roles and _mostly(_NUMBER, columns[roles["context"]]):
        del roles["context"]
    first, second = (len(codes) != 2 and _by_language(texts, source, target)) or used[:2]
    note = ""
    if [first, second] != used[:2] or len(texts) > 2:
        note = f"has no header, so column {first + 1} is read as {source} and column {second + 1} as {target}"
    return Columns(first, (second,), {"status": max(first, second) + 1, **roles}, width, note=note)


def _by_language(texts: dict[int, str], source: str, target: str) -> tuple[int, int] | None:
    """The first column in each of the two languages, if there is little doubt of either."""
    labels = detection.label(source), detection.label(target)
    if labels[0] == labels[1] or _english_is_in_place(list(texts.values()), source, target):
        return None
    found: dict[str, int] = {}
    for i, text in texts.items():
        if len(text) >= _FEWEST_CHARACTERS:
            likelihood = detection.likelihoods(text)
            best = next(iter(likelihood))
            if best in labels and likelihood[best] > _SURE * sum(likelihood.get(label, 0) for label in labels):
                found.setdefault(best, i)
    return (found[labels[0]], found[labels[1]]) if len(found) == 2 else None


def _english_is_in_place(texts: list[str], source: str, target: str) -> bool:
    """Spares most tables the second that the language identifier takes to load."""
    counts = {base(code): len(_ONLY_ENGLISH.findall(text)) for code, text in zip((source, target), texts, strict=False)}
    return len(texts) == 2 and counts.get("en", 0) > 2 * min(counts.values())


def _has_rules(cells: list[str]) -> bool:
    return all(cell == "use" or rule_named(cell) != "use" for cell in cells)


def _mostly(pattern: re.Pattern[str], cells: list[str]) -> bool:
    return sum(len(cell) < 200 and bool(pattern.fullmatch(cell)) for cell in cells) > 0.7 * len(cells)
