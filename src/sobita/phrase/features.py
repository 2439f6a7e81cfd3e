"""The features of a translation, and their weights before tuning."""

import numpy as np

from sobita.phrase.table import SCORES

_ORIENTATIONS = [f"{kind} {side}" for side in ("before", "after") for kind in ("monotone", "swap", "discontinuous")]
DEFAULT_WEIGHTS = {
    **dict.fromkeys(SCORES, 0.2),
    **dict.fromkeys(_ORIENTATIONS, 0.3),
    "distortion": 0.3,
    "language model": 0.5,
    "word penalty": -1.0,
    "phrase penalty": 0.2,
    "back-off": 0.3,
    "copy": 6.0,
}
"""Moses' defaults, and two for unknown words. Phrases count up from 0, as in Moses; the other counts go down."""
FEATURES = len(DEFAULT_WEIGHTS)
REORDERING = len(SCORES)
DISTORTION, LANGUAGE_MODEL, WORDS, PHRASES, BACK_OFF, COPY = range(REORDERING + len(_ORIENTATIONS), FEATURES)


def default_weights() -> np.ndarray:
    return np.array(list(DEFAULT_WEIGHTS.values()))


def rescaled(weights: np.ndarray) -> np.ndarray:
    """The same ranking on the scale of the defaults, on which the beam and the preference for a memory are set."""
    models = [*range(REORDERING), LANGUAGE_MODEL]
    return weights * default_weights()[models].sum() / max(np.abs(weights[models]).sum(), 1e-9)
