"""Aligning one sentence pair, when the chances of its words are known from elsewhere."""

import numpy as np

from sobita.alignment import kernels, links
from sobita.alignment.model import EMPTY_ODDS, first_jumps

_JUMPS = first_jumps()[0]


def align_pair(lexicon: np.ndarray, source_shares: np.ndarray, target_shares: np.ndarray) -> links.Links:
    """`lexicon` is (source words, target words, 2): p(target | source) and the reverse, all above 0.

    The shares say how much of its language's text each word makes up.
    """
    forward, backward = lexicon[..., 0].T.copy(), lexicon[..., 1].copy()
    for chances, shares in ((forward, target_shares), (backward, source_shares)):
        kernels.hmm(chances, EMPTY_ODDS * shares, _JUMPS, np.zeros(len(_JUMPS) - 1))
    return links.agreed(np.dstack([forward.T, backward]))
