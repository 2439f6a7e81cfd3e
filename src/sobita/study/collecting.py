"""From what users sent to the sentences worth translating, after Fishel, "In-domain Data FTW" (2012)."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from itertools import zip_longest
from typing import NamedTuple

from sobita.core.errors import NotFoundError
from sobita.store.requests import RequestLog
from sobita.study.entries import Entry, count_words, wording
from sobita.text.detection import label, likelihoods
from sobita.text.icu import has_choice
from sobita.text.languages import base, serves
from sobita.text.sentences import LETTER, find_sentences, is_wrapping

REASONS = OTHER_LANGUAGE, SINGLE_WORD, REPEAT = "other languages", "single words", "repeats"

_FOREIGN_ODDS = 5
"""How much likelier another language must be. At 1, a third of short English interface messages would be lost."""
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


class Collected(NamedTuple):
    entries: list[Entry]
    dropped: Counter[str]


def logged_texts(
    log: RequestLog, source: str, target: str, keys: Collection[str] = (), since: datetime | None = None
) -> Iterator[str]:
    """The texts of the requests for a language pair: those made with one of the `keys` or, if there are none, all."""
    pairs: Counter[str] = Counter()
    found = False
    since = since.astimezone(UTC) if since else None
    for request in log:
        pairs[f"{request.source} to {request.target}"] += 1
        is_wanted = (not keys or request.key in keys) and (not since or request.time >= since)
        if is_wanted and serves(request.source, source) and serves(request.target, target):
            found = True
            yield request.text
    if not pairs:
        raise NotFoundError("no requests are logged; start the service with `sobita serve --log-requests`")
    if not found:
        held = ", ".join(f"{count:,} for {pair}" for pair, count in pairs.most_common(10))
        raise NotFoundError(f"none of the logged texts is for {source} to {target} and fits the options; it has {held}")


def collect(texts: Iterable[str], language: str) -> Collected:
    """Each different sentence in `language` that has several words, in the order of arrival.

    A dropped sentence counts under one reason each time it comes: a repeated single word is a single word.
    """
    entries, dropped = [], Counter(dict.fromkeys(REASONS, 0))
    verdicts: dict[str, str] = {}
    for sentence in (sentence for text in texts for sentence in _sentences(text, base(language))):
        key = wording(sentence)
        if reason := verdicts.get(key) or _fault(sentence, language):
            dropped[reason] += 1
        else:
            entries.append(Entry(sentence))
        verdicts[key] = reason or REPEAT
    return Collected(entries, dropped)


def _sentences(text: str, language: str) -> list[str]:
    lines = [" ".join(line.split()) for line in _UNWRITABLE.sub(" ", text).splitlines()]
    pairs = zip_longest(lines, lines[1:], fillvalue="")
    text = "".join(line + (" " if is_wrapping(line, following) else "\n") for line, following in pairs)
    # Tags and ICU choices may span sentences, and a text without letters still has to be counted.
    spans = [] if _TAG.search(text) or has_choice(text) else find_sentences(text, language)
    return [text[start:end] for start, end in spans] or ([" ".join(text.split())] if text.strip() else [])


def _fault(sentence: str, language: str) -> str | None:
    plain = _TAG.sub(" ", sentence)
    if count_words(plain) < 2 or not LETTER.search(plain):
        return SINGLE_WORD
    odds = likelihoods(plain)
    best = max(odds.values())
    return OTHER_LANGUAGE if best > _FOREIGN_ODDS * odds.get(label(language), best) else None
