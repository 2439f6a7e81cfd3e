"""Signs that a draft drops or invents something, and which examples led it astray."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from sobita.core.engine import Example
from sobita.neural.draft import Draft
from sobita.text.small_words import is_negative
from sobita.text.numbers import NUMBER, missing_numbers

_WORD = re.compile(r"\w+")
_NEAR = 0.45
_UNSEEN = 0.12
_LONGEST_UNSEEN = 5
"""So many source tokens in a row that got less attention than `_UNSEEN` were left out."""


def faults(draft: Draft) -> int:
    """A count in which a broken draft weighs more than a doubtful one. What `demands` can mend is left out."""
    source = draft.source
    words, given = draft.text.lower().split(), source.text.lower().split()
    broken = not draft.finished or not (_WORD.search(draft.text) or source.slots)
    swollen = len(draft.tokens) > 2 * (len(source.ids) - source.first) + 2 and len(words) > 2 * len(given) + 1
    stutters = (repeats := _repeats(words)) > 0 and repeats > _repeats(given)
    return 3 * broken + swollen + stutters + (_longest_gap(draft) >= _LONGEST_UNSEEN)


def misleading(
    draft: Draft, examples: Sequence[Example], sides: Callable[[Example], tuple[str, str]], languages: tuple[str, str]
) -> list[Example]:
    """The examples whose own number, name or negation the draft has taken over."""
    source, text = draft.source.text, draft.text
    lowered = source.lower()
    strangers = [
        word for word in _WORD.findall(text) if len(word) > 2 and word[0].isupper() and word.lower() not in lowered
    ]
    strangers += missing_numbers(text, source) if NUMBER.search(text) else []
    negative = is_negative(source, languages[0])
    flipped = negative is not None and is_negative(text, languages[1]) != negative
    found = []
    for example in examples:
        if flipped and example.similarity >= _NEAR and negative not in map(is_negative, sides(example), languages):
            found.append(example)
        elif (suspects := [word for word in strangers if word in example.pair.source]) and " " in example.pair.source:
            whole = re.compile(rf"\b(?:{'|'.join(map(re.escape, suspects))})\b")
            if set(whole.findall(sides(example)[0])) & set(whole.findall(sides(example)[1])):
                found.append(example)
    return found


def _repeats(words: list[str]) -> int:
    """How often a word, or a run of up to four, is said twice in a row. Short words may be: "die die", "vous vous"."""
    return sum(
        words[i : i + size] == words[i + size : i + 2 * size] and (size > 1 or len(words[i]) > 4 or len(words) == 2)
        for size in range(1, 5)
        for i in range(len(words) - 2 * size + 1)
        if words[i] == words[i + size]
    )


def _longest_gap(draft: Draft) -> int:
    unseen = (draft.attention[:, draft.source.first : -1].sum(axis=0) < _UNSEEN).tolist()
    return max((len(list(run)) for is_unseen, run in groupby(unseen) if is_unseen), default=0)
