"""Guessing the language of a text, for requests that do not give it."""

from collections.abc import Collection
from functools import cache
from typing import Any

from sobita.text.languages import base

_SAMPLE_CHARACTERS = 2000


def detect(text: str, among: Collection[str]) -> tuple[str, float]:
    """The likeliest of these languages, and its share of their probability. Guesses on a few words are weak."""
    if len(among) == 1:
        return next(iter(among)), 1.0
    likelihood = dict(_identifier().rank(text[:_SAMPLE_CHARACTERS].encode(errors="replace").decode()))
    scores = {code: float(likelihood.get(base(code).replace("nb", "no"), 0)) for code in among}
    best = max(scores, key=scores.__getitem__)
    return best, scores[best] / (sum(scores.values()) or 1)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
