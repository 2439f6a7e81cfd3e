"""A float32 linear layer for small matrices. Unlike BLAS, it rounds a row the same way in every batch."""

import numpy as np

from sobita.neural.convert import padded
from sobita.neural.kernels.matmul import multiply, pack


class Dense:
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        """`weight` is [inputs, outputs]. Inputs and outputs are padded with zeros to whole blocks."""
        self._panels, self._vectors = pack(padded(weight.T), padded(bias), np.float32)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        out = np.empty((len(x), len(self._vectors) // 3), np.float32)
        multiply(x, self._panels, self._vectors, out, np.empty(x.size, np.float32), False)
        return out
