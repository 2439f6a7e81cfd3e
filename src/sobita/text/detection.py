"""Guessing the language of a text. Guesses on a few words are weak."""

from collections.abc import Collection
from functools import cache
from typing import Any

from sobita.text.languages import base

_SAMPLE_CHARACTERS = 2000


def detect(text: str, among: Collection[str]) -> tuple[str, float]:
    """The likeliest of these languages, and its share of their probability."""
    if len(among) == 1:
        return next(iter(among)), 1.0
    likelihood = likelihoods(text)
    scores = {code: likelihood.get(label(code), 0.0) for code in among}
    best = max(scores, key=scores.__getitem__)
    return best, scores[best] / (sum(scores.values()) or 1)


def likelihoods(text: str) -> dict[str, float]:
    """The probability of each language that the identifier knows, by its `label`, likeliest first."""
    return dict(_identifier().rank(text[:_SAMPLE_CHARACTERS].encode(errors="replace").decode()))


def label(code: str) -> str:
    return {"nb": "no", "fil": "tl"}.get(base(code), base(code))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
