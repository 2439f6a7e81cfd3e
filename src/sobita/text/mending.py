"""Make any engine's output hold each slot once and in a valid order, and no code of its own making."""

import re
from bisect import bisect_right
from itertools import accumulate

from sobita.core.engine import Link, Rendering
from sobita.core.slots import SLOT, is_ordered, slot_number
from sobita.text.links import APOSTROPHES, QUOTES, Correspondence
from sobita.text.numbers import spelled
from sobita.text.spans import TAG_KINDS, Edit, plain_form, replaced, scan

AND = {
    "cs": "a", "da": "og", "de": "und", "en": "and", "es": "y", "et": "ja", "fi": "ja", "fr": "et", "it": "e",
    "nb": "og", "nl": "en", "pl": "i", "pt": "e", "ro": "și", "ru": "и", "sv": "och", "tr": "ve", "uk": "і",
}  # fmt: skip

_SIGNS = {
    **dict.fromkeys(QUOTES, f"(?<=\\S) ?»|« ?|[{QUOTES}]"),
    **dict.fromkeys(APOSTROPHES, rf"(?<!\w)[{APOSTROPHES}{QUOTES}]|[{APOSTROPHES}{QUOTES}](?!\w)"),
    **dict.fromkeys("–—", r"[–—]|(?<= )-(?= )"),
    "…": r"…|\.\.\.",
}
_PERCENT = r"(?i:\b(?:per ?cent\w?|pro[czt]s?ent\w{0,2}|pour ?cent|por ?cie?nto)\b)"
_LINE_BREAKS = re.compile(r"[\t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


def remove_inventions(source: str, rendering: Rendering) -> Rendering:
    """Drop the placeholders, tags and line breaks that the engine made up, and spell its entities out."""
    if not rendering.text.isprintable():
        rendering = rendering._replace(text=_LINE_BREAKS.sub(" ", rendering.text))
    while edits := _inventions(source, rendering.text):
        rendering = _edited(rendering, edits)
    text = rendering.text
    if text != text.strip():
        start = len(text) - len(text.lstrip())
        rendering = _edited(rendering, [(0, start, ""), (max(start, len(text.rstrip())), len(text), "")])
    return rendering


def _inventions(source: str, text: str) -> list[Edit]:
    edits = []
    for span in scan(SLOT.sub("Ω", text)):
        if span.raw in source:
            continue
        if span.kind in ("escape", "spelling"):
            edits.append((span.start, span.end, plain_form(span.raw)))
        elif span.kind in ("placeholder", "choice") or span.kind in TAG_KINDS or span.raw[0] in "&<" or span.raw < " ":
            edits.append(_removal(text, span.start, span.end))
    return edits


def mend_slots(source: str, rendering: Rendering) -> Rendering:
    wanted = SLOT.findall(source)
    if SLOT.findall(rendering.text) == wanted:
        return rendering
    missing = {slot_number(character): character for character in wanted}
    edits = []
    for found in SLOT.finditer(rendering.text):
        character = missing.pop(slot_number(found[0]), None)
        edits.append((*found.span(), character) if character else _removal(rendering.text, *found.span()))
    rendering = _edited(rendering, edits)
    if missing:
        correspondence = Correspondence(source, rendering)
        insertions = [_insertion(correspondence, source.index(slot), 1, slot) for slot in missing.values()]
        rendering = _edited(rendering, insertions)
    in_order = filter(is_ordered, wanted)
    return rendering._replace(text=SLOT.sub(lambda s: next(in_order) if is_ordered(s[0]) else s[0], rendering.text))


def claim_signs(source: str, rendering: Rendering, signs: list[tuple[int, str, str]], language: str) -> Rendering:
    """Put a slot in place of each sign that the engine read in plain form, given as (position, plain form, slot)."""
    correspondence = Correspondence(source, rendering)
    edits: list[Edit] = []
    claimed: set[int] = set()
    for rank, (position, plain, slot) in enumerate(signs):
        for pattern in _forms(plain, language):
            found = [m.span() for m in re.finditer(pattern, rendering.text) if claimed.isdisjoint(range(*m.span()))]
            if found:
                # When each sign has its counterpart, they pair off in order.
                if len(found) != sum(_forms(sign[1], language)[0] == pattern for sign in signs[rank:]):
                    expected = correspondence.place(position)
                    found.sort(key=lambda span: abs(span[0] - expected))
                edits.append((*found[0], slot))
                claimed.update(range(*found[0]))
                break
        else:
            edits.append(_insertion(correspondence, position, len(plain), slot))
    return _edited(rendering, edits)


def _forms(plain: str, language: str) -> list[str]:
    """Patterns for what an engine may write for a sign, likeliest first."""
    if plain[0].isdigit():
        digits = rf"(?<!\d)(?<!\d[.,]){plain.replace('.', '[.,]')}(?![.,]?\d)"
        return [digits, word] if (word := spelled(plain)) else [digits]
    if plain == "&" and language in AND:
        return ["&", rf"(?i:\b{AND[language]}\b)"]
    return ["%", _PERCENT] if plain == "%" else [_SIGNS.get(plain, re.escape(plain))]


def _insertion(correspondence: Correspondence, position: int, length: int, slot: str) -> Edit:
    """Add a slot that the engine left out, spaced as in the source."""
    source, text = correspondence.source, correspondence.text
    space_before = source[position - 1 : position] in ("", " ")
    space_after = source[position + length : position + length + 1] == " "
    with_next = space_before and source[position + length : position + length + 1].isalnum()
    at = correspondence.place(position + length * with_next, with_next=with_next)
    if position + length == len(source):
        at = len(text)
    if at == 0:
        return 0, 0, slot + " " * (space_after and bool(text))
    return at, at, " " * (space_before and text[at - 1] != " ") + slot


def _removal(text: str, start: int, end: int) -> Edit:
    between_words = text[start - 1 : start] == " " and not text[end : end + 1].isalnum()
    return start - between_words, end, ""


def _edited(rendering: Rendering, edits: list[Edit]) -> Rendering:
    """Apply the edits, and move the links along."""
    ordered: list[Edit] = []
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        position = ordered[-1][1] if ordered else 0
        ordered.append((max(start, position), max(end, position), replacement))
    ends = [end for _, end, _ in ordered]
    shifts = [0, *accumulate(len(replacement) - (end - start) for start, end, replacement in ordered)]
    links = tuple(
        Link(
            link.start + shifts[bisect_right(ends, link.start)],
            link.end + shifts[bisect_right(ends, link.end - 1)],
            *link[2:],
        )
        for link in rendering.links
    )
    return Rendering(replaced(rendering.text, ordered), links)
