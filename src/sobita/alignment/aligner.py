"""Word alignment of a parallel corpus, learned from that corpus alone."""

import os
from collections.abc import Iterable, Iterator, Sequence

from sobita.alignment import METHODS, links
from sobita.alignment.model import Model, Side
from sobita.core.errors import InputError, LimitError
from sobita.core.records import Progress

MAX_WORDS = 2000
"""The most words on one side of a pair."""
MAX_CELLS = 2_000_000_000
"""The most that source words times target words may sum to, over the corpus. Each takes four bytes."""

_MODEL1_ROUNDS = 5
_HMM_ROUNDS = 3
ROUNDS = _MODEL1_ROUNDS + _HMM_ROUNDS


def align(
    pairs: Iterable[tuple[Sequence[str], Sequence[str]]],
    method: str = METHODS[0],
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Iterator[links.Links]:
    """Train on pairs of tokenised sentences, then yield the links of each. `progress` counts to `ROUNDS`."""
    if method not in METHODS:
        raise InputError(f'"{method}" is no alignment method; choose from {", ".join(METHODS)}')
    source, target = Side(), Side()
    has_words = []
    cells = 0
    for number, (left, right) in enumerate(pairs, 1):
        cells += len(left) * len(right)
        if max(len(left), len(right)) > MAX_WORDS:
            raise LimitError(f"pair {number} has more than {MAX_WORDS:,} words on one side; split it into sentences")
        if cells > MAX_CELLS:
            raise LimitError(f"the corpus is too large to align at once; split it before pair {number:,}")
        has_words.append(bool(left and right))
        if has_words[-1]:
            source.add(left)
            target.add(right)
    if not cells:
        return ([] for _ in has_words)
    model = Model(source, target, threads or os.cpu_count() or 1)
    for done in range(ROUNDS):
        model.train(hmm=done >= _MODEL1_ROUNDS, agree=method == "agreement" and done > 0)
        if progress:
            progress(1)
    found = _links(model, source, target, method)
    return (next(found) if usable else [] for usable in has_words)


def _links(model: Model, source: Side, target: Side, method: str) -> Iterator[links.Links]:
    combine = links.intersection if method == "intersection" else links.grow_diag_final_and
    for batch in model.batches():
        start = 0
        for rows, columns in zip(source.lengths[batch.pairs], target.lengths[batch.pairs], strict=True):
            chances = batch.chances[start : start + rows * columns].reshape(rows, columns, 2)
            start += rows * columns
            yield links.agreed(chances) if method == "agreement" else combine(*links.directed(chances))
