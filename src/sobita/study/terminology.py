"""What became of each term of a test set: whether the retrieved pair had it, and which methods got it right."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sobita.core.records import Term
from sobita.metrics.terms import Annotation, TermHitRate
from sobita.study.entries import Entry
from sobita.study.neighbours import Neighbour
from sobita.text.terms import term_key

_MOST_MISSED = 20


@dataclass(frozen=True)
class TermGroup:
    """Counts of occurrences, for one type of term.

    `retrieved` are in segments with a retrieved pair, which has `in_source` and `in_target` of them. `correctable`
    are those in its target that the generic translation misses, and each method has `corrected` some of these.
    """

    retrieved: int
    in_source: int
    in_target: int
    correctable: int
    corrected: dict[str, int]


@dataclass(frozen=True)
class MissedTerm:
    source: str
    target: str
    occurrences: int
    misses: dict[str, int]


@dataclass(frozen=True)
class Terminology:
    groups: dict[str, TermGroup]
    most_missed: list[MissedTerm]


class _Use(NamedTuple):
    term: Annotation
    retrieved: bool
    in_source: bool
    in_target: bool
    hits: dict[str, int]


def study_terms(
    terms: Sequence[Term],
    test: Sequence[Entry],
    nearest: Sequence[Neighbour],
    outputs: Mapping[str, Sequence[str]],
    best: str,
) -> Terminology:
    """Terms are annotated in a segment's first reference that has any. They are ranked by the misses of `best`."""
    uses = list(_uses(TermHitRate(terms), test, nearest, outputs))
    single, multi = ([use for use in uses if use.term.is_multi == wanted] for wanted in (False, True))
    groups = {"terms": uses, "single-word": single, "multi-word": multi}
    by_term = defaultdict(list)
    for use in uses:
        by_term[use.term[:2]].append(use)
    sources, targets = ({term_key(term[side]): term[side] for term in reversed(terms)} for side in (0, 1))
    missed = [
        MissedTerm(
            sources[source],
            targets.get(target) or sources[target],
            _times(found),
            {name: _times(found) - sum(use.hits[name] for use in found) for name in outputs},
        )
        for (source, target), found in by_term.items()
    ]
    missed = sorted(
        (term for term in missed if any(term.misses.values())),
        key=lambda term: (-term.misses[best], -term.misses["generic"]),
    )
    return Terminology({name: _group(found, outputs) for name, found in groups.items()}, missed[:_MOST_MISSED])


def _uses(
    rate: TermHitRate, test: Sequence[Entry], nearest: Sequence[Neighbour], outputs: Mapping[str, Sequence[str]]
) -> Iterator[_Use]:
    for i, (entry, pair) in enumerate(zip(test, nearest, strict=True)):
        annotated = next(filter(None, (rate.annotations(entry.source, text) for text in entry.references)), [])
        sources, targets = rate.terms_in(pair.source), rate.translations_in(pair.target)
        given = {name: rate.translations_in(texts[i]) for name, texts in outputs.items()}
        for term in annotated:
            hits = {name: min(found[term.target], term.times) for name, found in given.items()}
            yield _Use(term, pair.similarity > 0, term.source in sources, term.target in targets, hits)


def _group(uses: Sequence[_Use], methods: Iterable[str]) -> TermGroup:
    offered = [use for use in uses if use.in_target]
    return TermGroup(
        _times(use for use in uses if use.retrieved),
        _times(use for use in uses if use.in_source),
        _times(offered),
        _times(offered) - sum(use.hits["generic"] for use in offered),
        {
            name: sum(max(use.hits[name] - use.hits["generic"], 0) for use in offered)
            for name in methods
            if name != "generic"
        },
    )


def _times(uses: Iterable[_Use]) -> int:
    return sum(use.term.times for use in uses)
