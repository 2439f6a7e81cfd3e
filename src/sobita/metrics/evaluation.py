"""Systems side by side, after Clark and others (ACL 2011): scores with their uncertainty, overall and by domain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sobita.core.records import Progress
from sobita.metrics import significance
from sobita.metrics.scorer import Scorer

JSON_VERSION = 1


@dataclass(frozen=True)
class Estimate:
    """A score, as the mean of its `runs`.

    `low` and `high` bound its 95 % bootstrap interval. `s_sel` is a run's deviation over the choice of test set, and
    `s_opt` the deviation between runs. `p` is from the paired test against the first system.
    """

    score: float
    low: float
    high: float
    s_sel: float
    s_opt: float | None
    p: float | None
    runs: tuple[float, ...]


@dataclass(frozen=True)
class Row:
    """One system on one domain, or with `domain` None on all segments. Scores with nothing to count are left out."""

    system: str
    domain: str | None
    segments: int
    scores: dict[str, Estimate]


@dataclass(frozen=True)
class Evaluation:
    rows: list[Row]
    signatures: dict[str, str]
    resampling: str

    def row(self, system: str, domain: str | None = None) -> Row:
        return {(row.system, row.domain): row for row in self.rows}[system, domain]

    def as_json(self) -> dict[str, Any]:
        return {"version": JSON_VERSION, **asdict(self)}


def evaluate(
    scorer: Scorer,
    systems: Mapping[str, Sequence[Sequence[str]]],
    domains: Sequence[str] | None = None,
    *,
    seed: int = significance.SEED,
    progress: Progress | None = None,
) -> Evaluation:
    """Score each system's runs, of which there may be just one. The first system is the baseline.

    `domains` has a label for each segment, and each label that is not empty gets rows of its own.
    """
    counted = scorer.statistics([run for runs in systems.values() for run in runs], progress)
    ends = np.cumsum([len(runs) for runs in systems.values()])
    return summarise(scorer, dict(zip(systems, np.split(counted, ends[:-1]), strict=True)), domains, seed=seed)


def summarise(
    scorer: Scorer,
    systems: Mapping[str, np.ndarray],
    domains: Sequence[str] | None = None,
    *,
    seed: int = significance.SEED,
) -> Evaluation:
    """As `evaluate`, from each system's statistics [run, segment, statistic]."""
    members = defaultdict(list)
    for number, (label, _) in enumerate(zip(domains, scorer.segments, strict=True) if domains else ()):
        if label:
            members[label].append(number)
    rows = _rows(scorer, systems, None, seed)
    for label in sorted(members, key=lambda label: (-len(members[label]), label)):
        rows += _rows(scorer, {name: runs[:, members[label]] for name, runs in systems.items()}, label, seed)
    resampling = f"bootstrap:{significance.BOOTSTRAP_SAMPLES}|randomisations:{significance.RANDOMISATIONS}|seed:{seed}"
    return Evaluation(rows, scorer.signatures, resampling)


def _rows(scorer: Scorer, systems: Mapping[str, np.ndarray], domain: str | None, seed: int) -> list[Row]:
    rows: list[Row] = []
    baseline = next(iter(systems.values())).mean(axis=0)
    for system, runs in systems.items():
        # Every system draws the same numbers, so that its figures do not depend on which others are given.
        rng = np.random.default_rng(seed)
        sampled = scorer.scores(significance.bootstrap(runs, rng))
        # A segment's runs change sides together. They are not independent, and a copied run must prove nothing.
        p = significance.p_values(baseline, runs.mean(axis=0), scorer.scores, rng) if rows else {}
        scores = {
            name: _estimate(values, sampled[name], p.get(name, np.nan))
            for name, values in scorer.scores(runs.sum(axis=1)).items()
            if not np.isnan(values).any()
        }
        rows.append(Row(system, domain, runs.shape[1], scores))
    return rows


def _estimate(runs: np.ndarray, sampled: np.ndarray, p: float) -> Estimate:
    sampled = sampled[:, ~np.isnan(sampled).any(axis=0)]  # a sample may lack terms
    low, high = np.percentile(sampled.mean(axis=0), [2.5, 97.5]).tolist()
    s_sel = float(sampled.std(axis=1, ddof=1).mean())
    s_opt = float(runs.std(ddof=1)) if len(runs) > 1 else None
    return Estimate(float(runs.mean()), low, high, s_sel, s_opt, None if np.isnan(p) else p, tuple(runs.tolist()))
