"""From the chances of two directional models to one set of links, and how good those are."""

from collections.abc import Iterable

import numpy as np

Links = list[tuple[int, int]]
"""(source word, target word), counted from 0 and sorted."""

THRESHOLD = 0.2
_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


def agreed(chances: np.ndarray) -> Links:
    """The links that both models believe in. `chances` is (source words, target words, 2)."""
    rows, columns = np.nonzero(chances[..., 0] * chances[..., 1] > THRESHOLD**2)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def directed(chances: np.ndarray) -> tuple[Links, Links]:
    """The likeliest source word of each target word, and the reverse, unless the empty word is likelier."""
    return sorted((i, j) for j, i in _best(chances[..., 0].T)), _best(chances[..., 1])


def _best(chances: np.ndarray) -> Links:
    linked = np.flatnonzero(chances.max(axis=1) > 1 - chances.sum(axis=1))
    return list(zip(linked.tolist(), chances.argmax(axis=1)[linked].tolist(), strict=True))


def intersection(forward: Links, backward: Links) -> Links:
    return sorted(set(forward) & set(backward))


def grow_diag_final_and(forward: Links, backward: Links) -> Links:
    """Koehn and others (2005): grow the intersection into the union, while a link brings in a word that had none."""
    links = intersection(forward, backward)
    spare = set(forward) ^ set(backward)
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.append((i, j))
        sources.add(i)
        targets.add(j)

    for i, j in links:  # also visits those that are added
        for down, right in _NEIGHBOURS:
            if (i + down, j + right) in spare and (i + down not in sources or j + right not in targets):
                add(i + down, j + right)
    for i, j in forward + backward:
        if i not in sources and j not in targets:
            add(i, j)
    return sorted(links)


def pharaoh(links: Links) -> str:
    return " ".join(f"{i}-{j}" for i, j in links)


def error_rate(found: Iterable[Links], gold: Iterable[Links]) -> float:
    """Alignment error rate in percent, where all gold links are sure ones."""
    shared = total = 0
    for ours, theirs in zip(found, gold, strict=True):
        shared += len(set(ours) & set(theirs))
        total += len(set(ours)) + len(set(theirs))
    return 100 - 200 * shared / total if total else 0.0
