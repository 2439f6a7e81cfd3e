"""From the outputs of a comparison to its figures. Scores and shares are percentages."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sobita.core.records import Term
from sobita.metrics.evaluation import Estimate, Evaluation, summarise
from sobita.metrics.scorer import Scorer
from sobita.metrics.similarity import THRESHOLD
from sobita.study.neighbours import Neighbour
from sobita.study.terminology import Terminology, study_terms
from sobita.study.trials import Results, Setup

JSON_VERSION = 1
_BAND_EDGES = (0.3, 0.5, 0.7)
_SESSION_POINTS = 8


@dataclass(frozen=True)
class Cost:
    setup_seconds: float
    segments_per_second: float
    warm_segments_per_second: float | None


@dataclass(frozen=True)
class Part:
    """Some of the test segments, and each method's BLEU on them."""

    label: str
    segments: int
    bleu: dict[str, float]


@dataclass(frozen=True)
class Similarity:
    """Means are from 0 to 1. `correlations` are Pearson's, with the gain in sentence BLEU where there is a pair."""

    exact_matches: int
    mean: float
    mean_where_retrieved: float | None
    retrieved: Part
    bands: list[Part]
    correlations: dict[str, float | None]


@dataclass(frozen=True)
class Session:
    """A post-editing run against the same start without learning, and both on ever more of the first segments."""

    evaluation: Evaluation
    so_far: list[Part]


@dataclass(frozen=True)
class Findings:
    """`against_retrieval` has the BLEU of the further methods, tested against that of retrieval.

    `sizes` has a system for each size of memory. `sentence_bleu` has each method's score for each segment.
    """

    evaluation: Evaluation
    best: str
    against_retrieval: dict[str, Estimate]
    costs: dict[str, Cost]
    similarity: Similarity
    terminology: Terminology | None
    sizes: Evaluation | None
    post_editing: dict[str, Session]
    sentence_bleu: dict[str, list[float]]

    def as_json(self) -> dict[str, Any]:
        return {"version": JSON_VERSION, **asdict(self)}


def analyse(setup: Setup, results: Results, nearest: Sequence[Neighbour], terms: Sequence[Term]) -> Findings:
    """The first two trials are generic and retrieval."""
    outputs = {name: trial.texts for name, trial in results.trials.items()}
    every = [*outputs.values(), *results.sizes.values(), *results.post_editing.values()]
    scorer = _scorer(setup, terms, every)
    counted = iter(scorer.statistics(every))
    methods = {name: next(counted) for name in outputs}
    sizes = {str(size): next(counted) for size in results.sizes}
    sessions = {name: {"static": methods[name], "learning": next(counted)} for name in results.post_editing}

    def evaluation(systems: Mapping[str, np.ndarray], domains: Sequence[str] = ()) -> Evaluation:
        return summarise(scorer, {name: rows[None] for name, rows in systems.items()}, domains, seed=setup.seed)

    overall = evaluation(methods, [entry.domain for entry in setup.test])
    best = max(methods, key=lambda name: overall.row(name).scores["BLEU"].score)
    adapted = {name: rows for name, rows in methods.items() if name != "generic"}
    has_terms = "terms" in overall.rows[0].scores
    ends = np.unique(np.linspace(0, len(setup.test), _SESSION_POINTS + 1).astype(int).clip(1)[1:])
    return Findings(
        overall,
        best,
        {row.system: row.scores["BLEU"] for row in evaluation(adapted).rows[1:]},
        {name: Cost(*trial[1:]) for name, trial in results.trials.items()},
        _similarity(scorer, methods, nearest, results),
        study_terms(terms, setup.test, nearest, outputs, best) if has_terms else None,
        evaluation(sizes) if sizes else None,
        {
            name: Session(evaluation(runs), [_part(scorer, runs, f"{end:,}", np.arange(end)) for end in ends])
            for name, runs in sessions.items()
        },
        {name: scorer.sentence_bleu(rows).round(2).tolist() for name, rows in methods.items()},
    )


def _scorer(setup: Setup, terms: Sequence[Term], outputs: Sequence[Sequence[str]]) -> Scorer:
    """With every metric, unless a segment is too long for those that align words."""
    references, sources = [entry.references for entry in setup.test], [entry.source for entry in setup.test]
    scorer = Scorer(references, setup.target, sources=sources, terms=terms)
    if scorer.overlong(outputs):
        return Scorer(references, setup.target, sources=sources, terms=terms, metrics=["chrf"])
    return scorer


def _part(scorer: Scorer, systems: Mapping[str, np.ndarray], label: str, chosen: np.ndarray) -> Part:
    bleu = {name: float(scorer.scores(rows[chosen].sum(axis=0))["BLEU"]) for name, rows in systems.items()}
    return Part(label, len(chosen), bleu)


def _similarity(
    scorer: Scorer, methods: Mapping[str, np.ndarray], nearest: Sequence[Neighbour], results: Results
) -> Similarity:
    values = np.array([pair.similarity for pair in nearest])
    found = np.flatnonzero(values)
    edges = [THRESHOLD, *(edge for edge in _BAND_EDGES if edge > THRESHOLD), 1]
    labels = [f"under {THRESHOLD}", *(f"{low}–{high}" for low, high in pairwise(edges))]
    band = np.digitize(values, edges[:-1])
    each = {name: scorer.sentence_bleu(rows[found]) for name, rows in methods.items()}
    baseline = each.pop("generic")
    return Similarity(
        max(sum(one.origin == "exact" for one in trial.translations) for trial in results.trials.values()),
        float(values.mean()),
        float(values[found].mean()) if len(found) else None,
        _part(scorer, methods, "with a retrieved pair", found),
        [_part(scorer, methods, labels[i], np.flatnonzero(band == i)) for i in np.unique(band)],
        {name: _correlation(values[found], scores - baseline) for name, scores in each.items()},
    )


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    defined = len(first) > 2 and np.ptp(first) > 1e-9 and np.ptp(second) > 1e-9
    return float(np.corrcoef(first, second)[0, 1]) if defined else None
