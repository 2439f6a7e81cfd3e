"""Aligning one sentence pair, when the chances of its words are known from elsewhere."""

import numpy as np

from sobita.alignment import kernels, links
from sobita.alignment.model import EMPTY_ODDS, first_jumps

_RARE = 1e-3
_JUMPS = first_jumps()[0]


def align_pair(lexicon: np.ndarray, source_shares: np.ndarray, target_shares: np.ndarray) -> links.Links:
    """`lexicon` is (source words, target words, 2): p(target | source) and the reverse, all above 0.

    The shares say how much of its language's text each word makes up.
    """
    forward, backward = lexicon[..., 0].T.copy(), lexicon[..., 1].copy()
    for chances, shares in ((forward, target_shares), (backward, source_shares)):
        kernels.hmm(chances, EMPTY_ODDS * shares, _JUMPS, np.zeros(len(_JUMPS) - 1))
    chances = np.dstack([forward.T, backward])
    found = links.agreed(chances)
    # A rare word does translate something. If the two directions differ on what, it gets the likeliest other such
    # word that is left, or else the word that its own direction prefers.
    rows, columns = source_shares < _RARE, target_shares < _RARE
    for i, j in found:
        rows[i] = columns[j] = False
    while rows.any() and columns.any():
        i, j = divmod(int(np.where(np.outer(rows, columns), chances.sum(axis=2), -1).argmax()), len(columns))
        found.append((i, j))
        rows[i] = columns[j] = False
    found += [(i, int(backward[i].argmax())) for i in np.flatnonzero(rows).tolist()]
    found += [(int(forward[j].argmax()), j) for j in np.flatnonzero(columns).tolist()]
    return sorted(set(found))
