"""BLEU, length ratio and chrF.

sacreBLEU tokenises and counts. Only the last step, from sums to a score, is restated here over arrays, so that ten
thousand resamplings cost one call.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from sobita.metrics.base import Segment, ratio


def tokenizer(name: str) -> Callable[[str], str]:
    """Puts spaces between the words that BLEU counts."""
    return BLEU(tokenize=name).tokenizer


def signature(metric: Any, references: int) -> str:
    """Of a sacreBLEU metric. `references` is their number for each segment, or -1 if that varies."""
    metric.num_refs = references
    return metric.get_signature().format()


class _Counted:
    """Calls the three steps that every sacreBLEU metric defines. Its public methods return no statistics."""

    def __init__(self, metric: Any, references: int) -> None:
        self._metric, self._signature = metric, signature(metric, references)

    def statistics(self, outputs: Sequence[str], segment: Segment) -> list[Sequence[float]]:
        prepare = self._metric._preprocess_segment
        references = self._metric._extract_reference_info([prepare(text) for text in segment.references])
        return [self._metric._compute_segment_statistics(prepare(output), references) for output in outputs]


class Bleu(_Counted):
    """A row has the output's length, the closest reference's, then four counts each of matched and of all n-grams."""

    def __init__(self, tokenize: str, lowercase: bool, references: int) -> None:
        super().__init__(BLEU(lowercase=lowercase, tokenize=tokenize), references)
        self.signatures = {"BLEU": self._signature, "length": f"ref:closest|tok:{tokenize}"}

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {"BLEU": bleu(totals), "length": 100 * ratio(totals[..., 0], totals[..., 1], np.nan)}


def bleu(totals: np.ndarray, *, sentence: bool = False) -> np.ndarray:
    """BLEU with NIST's smoothing. A `sentence` is not judged on n-grams longer than itself."""
    length, wanted, matched, counted = totals[..., 0], totals[..., 1], totals[..., 2:6], totals[..., 6:10]
    smoothed = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched <= 0, axis=-1))
    orders = np.count_nonzero(counted > 0, axis=-1)
    precision = np.exp(ratio(np.log(ratio(smoothed, counted, 1.0)).sum(axis=-1), orders))
    brevity = np.exp(np.minimum(0, 1 - ratio(wanted, length)))
    return np.where((matched[..., 0] > 0) & (sentence | (orders == 4)), 100 * brevity * precision, 0.0)


class Chrf(_Counted):
    """A row has, for each of six orders, the character n-grams of the output, of the reference and of both."""

    def __init__(self, lowercase: bool, references: int) -> None:
        super().__init__(CHRF(lowercase=lowercase), references)
        self.signatures = {"chrF": self._signature}

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        given, wanted, matched = totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]
        orders = np.count_nonzero((given > 0) & (wanted > 0), axis=-1)
        precision, recall = (ratio(ratio(matched, side).sum(axis=-1), orders) for side in (given, wanted))
        weight = CHRF.BETA**2
        return {"chrF": 100 * ratio((1 + weight) * precision * recall, weight * precision + recall)}
