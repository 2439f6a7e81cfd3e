"""Term hit rate (Farajian and others, EAMT 2018): the share of the reference's terms that an output has too.

A term is annotated where the source has a listed term and the reference has one of its listed translations. Both are
matched as whole words, in any letter case and without inflection, nested ones too. An output earns no more hits for a
translation than the reference has occurrences of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from sobita.core.errors import InputError
from sobita.core.records import Term
from sobita.metrics.base import Segment, ratio
from sobita.text.terms import TermIndex, term_key


class TermCounts(NamedTuple):
    """The statistics of one segment, or their sum. A term is single-word or multi-word by its source."""

    single_hits: int = 0
    single_terms: int = 0
    multi_hits: int = 0
    multi_terms: int = 0


class TermScores(NamedTuple):
    """Percentages; None where the references hold no such term."""

    all: float | None
    single: float | None
    multi: float | None
    counts: TermCounts


class Annotation(NamedTuple):
    """The keys of a term and of its translation, which the reference has `times` times."""

    source: str
    target: str
    times: int

    @property
    def is_multi(self) -> bool:
        return " " in self.source


class TermHitRate:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._translations: dict[str, set[str]] = defaultdict(set)
        for term in terms:
            if term.rule != "forbid":
                target = term.source if term.rule == "keep" else term.target
                self._translations[term_key(term.source)].add(term_key(target))
        self._sources = TermIndex(self._translations)
        self._targets = TermIndex(target for targets in self._translations.values() for target in targets)

    def digest(self) -> str:
        """Tells one term list from another."""
        rows = sorted((key, sorted(targets)) for key, targets in self._translations.items())
        return sha256(ascii(rows).encode()).hexdigest()[:8]

    def annotations(self, source: str, reference: str) -> list[Annotation]:
        """The terms of a pair. A translation that two terms of the source share is annotated as the longer one's."""
        keys = sorted(self.terms_in(source), key=lambda key: (" " in key, key))
        owner = {target: key for key in keys for target in self._translations[key]}
        wanted = self.translations_in(reference) if owner else Counter()
        return [Annotation(owner[target], target, count) for target, count in wanted.items() if target in owner]

    def terms_in(self, source: str) -> Counter[str]:
        return Counter(found.key for found in self._sources.occurrences(source))

    def translations_in(self, text: str) -> Counter[str]:
        return Counter(found.key for found in self._targets.occurrences(text))

    def statistics(self, source: str, output: str, reference: str) -> TermCounts:
        return _counts(self.annotations(source, reference), self.translations_in(output))

    @staticmethod
    def reduce(statistics: Iterable[Sequence[int]]) -> TermScores:
        """The scores of any selection of segments, such as a bootstrap sample."""
        total = TermCounts(*map(sum, zip(*statistics, strict=True)))
        return TermScores(
            _percent(total.single_hits + total.multi_hits, total.single_terms + total.multi_terms),
            _percent(total.single_hits, total.single_terms),
            _percent(total.multi_hits, total.multi_terms),
            total,
        )

    def score(self, sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]) -> TermScores:
        if not len(sources) == len(outputs) == len(references):
            raise InputError(f"{len(sources)} sources, {len(outputs)} outputs and {len(references)} references")
        return self.reduce(map(self.statistics, sources, outputs, references, strict=True))


class TermMetric:
    """Term hit rate as a `Metric`. Of several references with terms, the one that suits the output best counts."""

    def __init__(self, rate: TermHitRate) -> None:
        self._rate = rate
        signature = f"clipped:yes|case:lc|match:words|nested:yes|list:{rate.digest()}"
        self.signatures = dict.fromkeys(("terms", "single-word", "multi-word"), signature)

    def statistics(self, outputs: Sequence[str], segment: Segment) -> list[Sequence[float]]:
        each = [found for text in segment.references if (found := self._rate.annotations(segment.source, text))]
        if not each:
            return [TermCounts()] * len(outputs)
        given = map(self._rate.translations_in, outputs)
        return [max((_counts(found, here) for found in each), key=_merit) for here in given]

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        single, multi = totals[..., :2], totals[..., 2:]
        parts = zip(self.signatures, (single + multi, single, multi), strict=True)
        return {name: 100 * ratio(part[..., 0], part[..., 1], np.nan) for name, part in parts}


def _counts(annotations: list[Annotation], given: Counter[str]) -> TermCounts:
    counts = [0, 0, 0, 0]
    for term in annotations:
        counts[2 * term.is_multi] += min(given[term.target], term.times)
        counts[2 * term.is_multi + 1] += term.times
    return TermCounts(*counts)


def _merit(counts: TermCounts) -> tuple[float, int]:
    terms = counts.single_terms + counts.multi_terms
    return (counts.single_hits + counts.multi_hits) / terms, terms


def _percent(hits: int, terms: int) -> float | None:
    return 100 * hits / terms if terms else None
