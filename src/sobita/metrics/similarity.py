"""Which pairs instance-based adaptation learns for a sentence, and how alike they are."""

import re
from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from sobita.core.engine import Example
from sobita.core.slots import SLOT
from sobita.text.examples import sides
from sobita.text.languages import base
from sobita.text.sentences import UNSPACED

THRESHOLD = 0.15
"""A pair that is less similar is no match."""
_BLEU = BLEU(lowercase=True, smooth_method="add-k", effective_order=True)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def similarity(sentence: str, other: str) -> float:
    """Sentence BLEU of `other` against `sentence`, add-one smoothed, from 0 to 1. It ignores case; slots are alike."""
    return min(_BLEU.sentence_score(_spaced(other), [_spaced(sentence)]).score / 100, 1.0)


def nearest(
    sentence: str, examples: Sequence[Example], source: str, target: str, count: int = 1
) -> list[tuple[float, Example]]:
    """The most similar of a bare sentence's examples, best first. Among equals the earlier wins."""
    languages = base(source), base(target)
    scored = [(similarity(sentence, sides(example, *languages)[0]), example) for example in examples]
    return sorted((entry for entry in scored if entry[0] >= THRESHOLD), key=lambda entry: -entry[0])[:count]


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", SLOT.sub(" \ufffc ", text))
