"""Memory pairs cut into sentences, since that is how input reaches an engine."""

import re
from functools import lru_cache

from sobita.core.engine import Example
from sobita.core.records import Pair
from sobita.text.segment import bare_pair
from sobita.text.sentences import LETTER, MAX_CHARACTERS, find_sentences

_MAY_HOLD_SEVERAL = re.compile(r"[.!?…।؟۔։።]\S? |[。！？].")
_MOST_UNEVEN = 2.5


def sentence_pairs(pair: Pair, source: str, target: str) -> dict[int, tuple[str, str]]:
    """The pair's bare sentences by part number: from 1 if both sides split alike, else the whole as part 0."""
    whole = bare_pair(pair)
    if _MAY_HOLD_SEVERAL.search(whole[0]):
        sources, targets = find_sentences(whole[0], source), find_sentences(whole[1], target)
        if len(sources) == len(targets) > 1:
            parts = [(whole[0][a:b], whole[1][c:d]) for (a, b), (c, d) in zip(sources, targets, strict=True)]
            ratios = [(len(right) + 10) / (len(left) + 10) for left, right in parts]
            if max(ratios) < _MOST_UNEVEN * min(ratios):
                return dict(enumerate(parts, 1))
    usable = max(map(len, whole)) <= 2 * MAX_CHARACTERS and LETTER.search(whole[0]) and whole[1]
    return {0: whole} if usable else {}


_remembered = lru_cache(maxsize=1 << 14)(sentence_pairs)


def sides(example: Example, source: str, target: str) -> tuple[str, str]:
    """The bare source and target of an example."""
    return _remembered(example.pair, source, target).get(example.part, ("", ""))
