"""Term hit rate (Farajian and others, EAMT 2018): the share of the reference's terms that an output has too.

A term is annotated where the source has a listed term and the reference has one of its listed translations. Both are
matched as whole words, in any letter case and without inflection, nested ones too. An output earns no more hits for a
translation than the reference has occurrences of it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sobita.core.errors import InputError
from sobita.core.records import Term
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


class TermHitRate:
    def __init__(self, terms: Iterable[Term]) -> None:
        self._translations: dict[str, set[str]] = defaultdict(set)
        for term in terms:
            if term.rule != "forbid":
                target = term.source if term.rule == "keep" else term.target
                self._translations[term_key(term.source)].add(term_key(target))
        self._sources = TermIndex(self._translations)
        self._targets = TermIndex(target for targets in self._translations.values() for target in targets)

    def statistics(self, source: str, output: str, reference: str) -> TermCounts:
        # A translation that two terms of the source share is annotated once, as that of the longer term.
        is_multi: dict[str, bool] = defaultdict(bool)
        for key in {found.key for found in self._sources.occurrences(source)}:
            for target in self._translations[key]:
                is_multi[target] |= " " in key
        wanted, given = (Counter(found.key for found in self._targets.occurrences(t)) for t in (reference, output))
        counts = [0, 0, 0, 0]
        for target, multi in is_multi.items():
            counts[2 * multi] += min(given[target], wanted[target])
            counts[2 * multi + 1] += wanted[target]
        return TermCounts(*counts)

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
        return self.reduce(map(self.statistics, sources, outputs, references))


def _percent(hits: int, terms: int) -> float | None:
    return 100 * hits / terms if terms else None
