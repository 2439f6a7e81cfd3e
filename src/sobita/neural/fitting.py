"""Fit the gate by likelihood, with Adam, on steps recorded while a known translation is forced."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sobita.neural.gate import LAYERS, Gate, Weights, mixture
from sobita.neural.kernels.evidence import FEATURES

_HIDDEN = 64
_BATCH = 256


class Steps(NamedTuple):
    features: np.ndarray  # [steps, candidates, features]
    scores: np.ndarray  # [steps, candidates]: the model's log probabilities
    right: np.ndarray  # [steps, candidates]: true for the token that was written, if it is a candidate

    @staticmethod
    def join(parts: Sequence[Steps]) -> Steps:
        return Steps(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def blank_gate(seed: int = 0) -> Gate:
    """An unfitted gate, which leaves the model's choice as it is."""
    random, sizes = np.random.default_rng(seed), [FEATURES, *[_HIDDEN] * (LAYERS - 1), 2]
    weights = {}
    for i, (inputs, outputs) in enumerate(pairwise(sizes)):
        weights[f"w{i}"] = random.normal(0, (i < LAYERS - 1) * inputs**-0.5, (inputs, outputs)).astype(np.float32)
        weights[f"b{i}"] = np.zeros(outputs, np.float32)
    weights[f"b{LAYERS - 1}"][1] = -6
    return Gate(weights)


def loss(gate: Gate, steps: Steps) -> float:
    """The mean negative log likelihood, with all tokens that are no candidates counted as one."""
    total = 0.0
    for start in range(0, len(steps.scores), 4096):
        features, scores, right = (array[start : start + 4096] for array in steps)
        shares = mixture(gate.outputs(features.astype(np.float32)), scores)[0].sum(axis=2)
        likelihood = np.where(right.any(axis=1), (shares * right).sum(axis=1), 1 - shares.sum(axis=1))
        total -= np.log(np.maximum(likelihood, 1e-7)).sum()
    return float(total / len(steps.scores))


def fit(start: Gate, steps: Steps, *, epochs: int, rate: float, pull: float = 0.0, seed: int = 0) -> Gate:
    """Go on from `start`, to which `pull` draws the weights back. The rate falls to zero in a straight line."""
    random = np.random.default_rng(seed)
    weights = {name: array.copy() for name, array in start.weights.items()}
    means, squares = ({name: np.zeros_like(array) for name, array in weights.items()} for _ in range(2))
    count = -(-len(steps.scores) // _BATCH)
    batches = (batch for _ in range(epochs) for batch in np.array_split(random.permutation(len(steps.scores)), count))
    for time, batch in enumerate(batches, 1):
        size = rate * (1 - (time - 1) / (epochs * count))
        for name, gradient in gradients(weights, Steps(*(array[batch] for array in steps))).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient * gradient - squares[name])
            direction = means[name] / (1 - 0.9**time) / (np.sqrt(squares[name] / (1 - 0.99**time)) + 1e-8)
            weights[name] -= size * (direction + pull * (weights[name] - start.weights[name]))
    return Gate(weights)


def gradients(weights: Weights, steps: Steps) -> dict[str, np.ndarray]:
    inputs = [steps.features.reshape(-1, FEATURES).astype(np.float32)]
    for i in range(LAYERS):
        out = inputs[-1] @ weights[f"w{i}"]
        out += weights[f"b{i}"]
        inputs.append(np.maximum(out, 0, out=out) if i < LAYERS - 1 else out)
    shares = mixture(inputs.pop().reshape(*steps.scores.shape, 2), steps.scores)[0]
    earned = shares * steps.right[..., None]
    error = ((shares - earned / (earned.sum(axis=(1, 2), keepdims=True) + 1e-30)) / len(shares)).reshape(-1, 2)
    error[np.abs(error) < 1e-12] = 0  # denormal numbers would slow the products tenfold
    found = {}
    for i in reversed(range(LAYERS)):
        found[f"w{i}"], found[f"b{i}"] = inputs[i].T @ error, error.sum(axis=0)
        if i:
            error = error @ weights[f"w{i}"].T
            error *= inputs[i] > 0
    return found
