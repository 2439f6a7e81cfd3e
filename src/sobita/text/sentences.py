"""Where sentences begin and end in bare text: text whose codes are single characters and whose tags are gone."""

import re
from collections.abc import Iterator

import sentencex

# These two lie in the range of `core.slots`, which no prose uses, past its last slot.
WORD = "\U0010fffe"
"""Stands for a code that acts as a word."""
ORNAMENT = "\U0010ffff"
"""Stands for an emoji, which is no part of a sentence that it begins or ends."""

MAX_CHARACTERS = 600
MAX_WORDS = 90
MAX_UNSPACED_CHARACTERS = 150

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
"""Scripts written without spaces, as the inside of a character class."""
LETTER = re.compile(r"[^\W\d_]")

_UNSPACED = re.compile(f"[{UNSPACED}]")
_LINE = re.compile(r"[^\n]+")
_EDGE = f" \n\u00a0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff{ORNAMENT}"
_LIST_MARKER = re.compile(
    r"(?:(?:[-–—*+>]{1,3}|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\)|\d{1,2}(?:\.\d{1,2}){2,5}(?= [A-Z])"
    r"|(?P<numbered>\d{1,3}(?:\.\d{1,2}){0,5}\.))\s+|[•◦‣▪●·►→]\s*){1,4}"
)
_INNER_STOP = re.compile(r"[.!?…。！？।؟۔։።].")
_CLEAR_STOP = re.compile(r"(?<=[^\W\d_]{3})[.!?] (?=[^\W\d_])")
_QUOTED_LENGTH = 120
_WINDOW = 2000
_LAST_WORD = re.compile(r"([\w.]*)\.$")
_NEVER_LAST = re.compile(
    r"approx|appt|assoc|avg|ca|cf|dept|e\.g|eqs?|esp|excl|figs?|i\.e|incl|misc|mrs?|ms|dr|prof|resp|viz|vs"
    r"|bspw|bzgl|bzw|evtl|ggf|inkl|sog|vgl|zzgl|env|mme|hr|lk|nn|nt|nr|pr|sh|vt",
    re.I,
)
_ORDINAL_DOT_LANGUAGES = {
    "bs",
    "cs",
    "da",
    "de",
    "et",
    "fi",
    "hr",
    "hu",
    "is",
    "lv",
    "nb",
    "no",
    "pl",
    "sk",
    "sl",
    "sr",
    "tr",
}
_GERMAN_MONTH = re.compile(r"(?:Jan|Febr)uar|März|April|Mai\b|Ju[nl]i\b|August|(?:Septem|Okto|Novem|Dezem)ber")
_GERMAN_ARTICLE = re.compile(r"(?i)(?:^|\s)(?:d(?:e[mnrs]|ie|as)|[aiu]m|zu[mr]|vom|beim|(?:sein|ihr)e?[mnrs]?) \d+\.$")
_CLAUSE_ENDS = tuple(
    re.compile(pattern)
    for pattern in (
        r"[.!?] |[。！？]",
        r"[;:] |[；：]| [–—-] ",
        r", (?=(?:and|but|or|which|while|because|und|aber|oder|et|mais|ja|kuid)\b)",
        r", |[，、]|\) ",
        r" (?=(?:and|but|or|which|that|because|und|oder|et|ou|ja)\b)",
        r"\s",
    )
)
_JOINING_WORD = re.compile(
    r"(?:,|\b(?:an?|the|of|to|in|for|with|by|from|and|or|that|is|are|your|der|die|das|und|de|la|le|les|et|ja))$"
)
_WRAPPED_WIDTH = 30


def is_wrapping(line: str, following: str) -> bool:
    """Whether the line break after `line` is plainly in mid-sentence."""
    if not line or not following or line[-1] in ".!?:;。！？" or _LIST_MARKER.match(following):
        return False
    if _JOINING_WORD.search(line[-8:]) and line.count(" ") >= 2 and (line[-1] != "," or len(line) >= _WRAPPED_WIDTH):
        return True
    return following[0].islower() and len(line) >= _WRAPPED_WIDTH


def find_sentences(text: str, language: str) -> list[tuple[int, int]]:
    """The spans of `text` that need translating. White space, list markers and letterless pieces lie between them."""
    spans = []
    for line in _LINE.finditer(text):
        start, end = trim(text, *line.span())
        start = _after_list_marker(text, start, language)
        for sentence in _split(text, min(start, end), end, language):
            for piece in _shorten(text, *trim(text, *sentence)):
                if LETTER.search(text, *piece):
                    spans.append(piece)
    return spans


def trimmed(text: str) -> str:
    """Bare text on one line, without what `find_sentences` leaves before and after it."""
    text = text.strip(_EDGE)
    if marker := _LIST_MARKER.match(text):
        text = text[marker.end() :] if not marker["numbered"] or text[marker.end() :][:1].isupper() else text
    return " ".join(filter(None, text.split("\n"))) if "\n" in text else text


def _after_list_marker(text: str, start: int, language: str) -> int:
    marker = _LIST_MARKER.match(text, start)
    if not marker:
        return start
    if marker["numbered"] and language in _ORDINAL_DOT_LANGUAGES:
        is_ordinal = not text[marker.end() : marker.end() + 1].isupper() or _GERMAN_MONTH.match(text, marker.end())
        if is_ordinal:
            return start
    return marker.end() if "\n" not in marker[0] else start + marker[0].index("\n")


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without the white space and emoji at its edges."""
    piece = text[start:end].lstrip(_EDGE)
    return end - len(piece), end - len(piece) + len(piece.rstrip(_EDGE))


def _split(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    if _INNER_STOP.search(text, start, end):
        for stop in _proposed_stops(text, start, end, language):
            if start < stop < end and _is_stop(text[max(start, stop - 40) : stop], text[stop : stop + 12], language):
                yield start, stop
                start = stop
    yield start, end


def _proposed_stops(text: str, start: int, end: int, language: str) -> Iterator[int]:
    for sentence in _segments(text[start:end].replace(WORD, "Ω").replace(ORNAMENT, " "), language):
        # sentencex never splits inside quotes or brackets, and a model drops sentences from a long quotation.
        if len(sentence) > _QUOTED_LENGTH:
            for stop in _CLEAR_STOP.finditer(sentence):
                if sentence[stop.end()].isupper() and sentence[stop.start() - 3 : stop.start()].islower():
                    yield start + stop.end()
        start += len(sentence)
        yield start


def _segments(line: str, language: str) -> Iterator[str]:
    """Run sentencex on a window at a time, because on Chinese its time grows with the square of the length."""
    start = 0
    while start < len(line):
        pieces = sentencex.segment(language, line[start : start + _WINDOW]) or [line[start:]]
        if start + _WINDOW < len(line) and len(pieces) > 1:
            pieces.pop()
        yield from pieces
        start += sum(map(len, pieces))


def _is_stop(before: str, after: str, language: str) -> bool:
    """Veto the stops that sentencex finds after ordinals and abbreviations, and inside words."""
    ending = before.rstrip(_EDGE)
    following = after.lstrip(_EDGE)[:1]
    if ending == before and before[-1].isascii() and after[0] not in _EDGE:
        return False
    if not ending or ending[-1].isalnum():
        return False
    last = _LAST_WORD.search(ending)
    if not last or ending.endswith(".."):
        return not (following.islower() and not ending.endswith(("!", "?")))
    word = last[1]
    if _NEVER_LAST.fullmatch(word) and not (word in ("ms", "hr", "sh") and following.isupper()):
        return False
    if word.isdigit() and language in _ORDINAL_DOT_LANGUAGES:
        return following.isupper() and not _GERMAN_ARTICLE.search(ending)
    if following.islower() or following.isdigit():
        return not word or (len(word) > 3 and "." not in word)
    return True


def _shorten(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut a sentence that is too long for a model at the best clause boundary, else a space, else anywhere."""
    while end - start > MAX_UNSPACED_CHARACTERS:
        window = text[start : min(end, start + MAX_CHARACTERS)]
        if len(_UNSPACED.findall(window)) * 2 > len(window):
            window = window[:MAX_UNSPACED_CHARACTERS]
        elif window.count(" ") >= MAX_WORDS:
            window = " ".join(window.split(" ")[:MAX_WORDS])
        if len(window) == end - start:
            break
        cut = start + _best_cut(window, min(len(window), (end - start) // 2))
        yield trim(text, start, cut)
        start = cut
        while start < end and text[start] in _EDGE:
            start += 1
    yield start, end


def halves(text: str) -> tuple[tuple[int, int], tuple[int, int]]:
    """The spans of two parts of a sentence of at least two characters, cut like one that is too long."""
    cut = _best_cut(text[: max(1, len(text) * 3 // 4)], len(text) // 2)
    return (0, len(text[:cut].rstrip())), (len(text) - len(text[cut:].lstrip()), len(text))


def _best_cut(window: str, ideal: int) -> int:
    for clause_end in _CLAUSE_ENDS:
        if cuts := [found.end() for found in clause_end.finditer(window, len(window) // 4)]:
            return min(cuts, key=lambda cut: abs(cut - ideal))
    return ideal
