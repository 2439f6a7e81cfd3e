"""A cheaper output layer: a low-rank preview of all logits, and exact ones for the tokens that could win."""

from collections.abc import Mapping

import numpy as np

from sobita.core.compiling import kernel
from sobita.neural.convert import padded, round_up, widened
from sobita.neural.dense import Dense
from sobita.neural.kernels.lanes import (
    IMPOSSIBLE,
    WIDTH,
    largest,
    load,
    maximum,
    prefetch,
    spread,
    store,
)
from sobita.neural.kernels.layers import convert, dot
from sobita.neural.kernels.matmul import BLOCK, input_type, multiply, pack

_FEWEST_WORDS = 12_000
_RANKS = (3 / 8, 1 / 2)  # of the model's size
_LEAST_RECALL = 0.995
_MARGIN = 8.0
"""A token whose preview is this far below the best preview hardly ever wins."""


class Screen:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._reduce = Dense(arrays["screen.weight"], arrays["screen.bias"])
        self._panels, self._vectors = arrays["screen.panels"], arrays["screen.vectors"]
        self._rows, self._biases = arrays["screen.rows"], arrays["screen.biases"]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        reduced, logits = self._reduce(x), np.empty((len(x), len(self._biases)), np.float32)
        multiply(reduced, self._panels, self._vectors, logits, np.empty(reduced.size, input_type(self._panels)), False)
        _refine(x, self._rows, self._biases, logits)
        return logits


def fit_screen(weight: np.ndarray, bias: np.ndarray, states: np.ndarray) -> dict[str, np.ndarray]:
    """The arrays of a `Screen` for an output layer, or none if it would not pay or would miss the best token."""
    if len(weight) < _FEWEST_WORDS:
        return {}
    size, held_out, seen = weight.shape[1], states[::4], np.delete(states, np.s_[::4], axis=0)
    mean = seen[:, :size].mean(axis=0)
    weight = weight - weight.mean(axis=0)  # moves all of a row's logits alike, which softmax ignores
    variances, axes = np.linalg.eigh(np.cov(seen[:, :size].T))
    spreads = np.sqrt(np.maximum(variances, 1e-4 * variances.mean()))
    # In whitened states, the principal components of the weights are those of the logits.
    whitened = weight @ (axes * spreads).astype(np.float32)
    components = np.linalg.eigh((whitened.T @ whitened).astype(np.float64))[1][:, ::-1]
    best = (held_out[:, :size] @ weight.T + bias).argmax(axis=1)
    rows = np.empty((len(weight), round_up(size)), np.uint16)
    convert(widened(weight), rows)
    for share in _RANKS:
        kept = components[:, : round_up(int(share * size))].astype(np.float32)
        down = ((axes / spreads) @ kept).astype(np.float32)
        panels, vectors = pack(padded(whitened @ kept), bias + weight @ mean, np.int8)
        arrays = {"weight": down, "bias": -mean @ down, "panels": panels, "vectors": vectors}
        arrays |= {"rows": rows, "biases": bias.astype(np.float32)}
        arrays = {f"screen.{name}": array for name, array in arrays.items()}
        if (Screen(arrays)(np.ascontiguousarray(held_out)).argmax(axis=1) == best).mean() >= _LEAST_RECALL:
            return arrays
    return {}


@kernel
def _refine(x: np.ndarray, rows: np.ndarray, biases: np.ndarray, logits: np.ndarray) -> None:
    """Make the highest of each row's logits exact."""
    width, count = x.shape[1], logits.shape[1]
    peaks, block_peaks = np.empty(BLOCK, np.float32), np.empty(count // BLOCK, np.float32)
    chosen = np.empty(count + 1, np.int64)
    for row in range(len(x)):
        # Dealt into 64 piles, the lowest pile's best has at least 64 logits above it, and seldom many more.
        a = b = c = d = spread(IMPOSSIBLE)
        for block in range(len(block_peaks)):
            i = row * count + block * BLOCK
            for line in range(0, BLOCK, WIDTH):
                prefetch(logits, i + 16 * BLOCK + line)
            e, f, g, h = (
                load(logits, i),
                load(logits, i + WIDTH),
                load(logits, i + 2 * WIDTH),
                load(logits, i + 3 * WIDTH),
            )
            a, b, c, d = maximum(a, e), maximum(b, f), maximum(c, g), maximum(d, h)
            block_peaks[block] = largest(maximum(maximum(e, f), maximum(g, h)))
        for i, lanes in enumerate((a, b, c, d)):
            store(peaks, i * WIDTH, lanes)
        threshold, found = max(peaks.min(), peaks.max() - np.float32(_MARGIN)), 0
        for block in range(len(block_peaks)):
            if block_peaks[block] >= threshold:
                for token in range(block * BLOCK, (block + 1) * BLOCK):
                    chosen[found] = token
                    found += logits[row, token] >= threshold
        for i in range(found):
            token, later = chosen[i], chosen[min(i + 4, found - 1)]
            logits[row, token] = dot(x, row * width, rows, token * width, width, later * width) + biases[token]
