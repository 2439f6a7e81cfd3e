"""The gate: a small network that decides, at each step, how far to trust the model and each token of the examples.

For a candidate with model probability p it gives two numbers, a and b, and the candidate's weight is p·eᵃ + eᵇ. All
other tokens keep their probability, and the whole is normalised.
"""

import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from sobita.core.errors import StoreError
from sobita.core.paths import data_folder, replacing
from sobita.core.recent import Recent
from sobita.neural.dense import Dense

FORMAT_VERSION = 1
LAYERS = 3
Weights = Mapping[str, np.ndarray]
"""`w0` [inputs, outputs], `b0`, and so on for each layer."""


class Gate:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self._layers = [Dense(weights[f"w{i}"], weights[f"b{i}"]) for i in range(LAYERS)]
        self.fingerprint = hashlib.blake2b(weights["w0"].tobytes(), digest_size=8).hexdigest()

    @classmethod
    def load(cls, path: Path, remedy: str = "run `sobita tune` again, or delete it") -> Gate:
        try:
            with safetensors.safe_open(path, "numpy") as file:
                version = (file.metadata() or {}).get("version")
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except safetensors.SafetensorError as error:
            raise StoreError(f"the gate {path} is damaged; {remedy}") from error
        if version != str(FORMAT_VERSION):
            raise StoreError(f"the gate {path} has format {version}, and this sobita reads {FORMAT_VERSION}")
        return cls(weights)

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.weights.items()}
        with replacing(path) as scratch:
            scratch.write_bytes(safetensors.numpy.save(arrays, {"version": str(FORMAT_VERSION)}))

    def outputs(self, features: np.ndarray) -> np.ndarray:
        """a and b for each candidate, along the last axis."""
        x = features.reshape(-1, features.shape[-1])
        for number, layer in enumerate(self._layers):
            x = layer(np.maximum(x, 0, out=x) if number else x)
        return x[:, :2].reshape(*features.shape[:-1], 2)


DEFAULT_GATE = Path(str(files(__package__) / "gate.safetensors"))
_loaded: Recent[Gate] = Recent(64)


def tuned_path(model: str, memory: str) -> Path:
    """Where `sobita tune` keeps the gate for a model's identity and a memory's uid."""
    return data_folder() / "gates" / f"{model}-{memory}.safetensors"


def tuned_gate(model: str, memories: Sequence[str]) -> Gate | None:
    """That of the first of the memories that has one."""
    return next(map(read_gate, filter(Path.exists, (tuned_path(model, memory) for memory in memories))), None)


def read_gate(path: Path = DEFAULT_GATE) -> Gate:
    return _loaded.get((path, path.stat().st_mtime_ns), lambda: Gate.load(path))


def mixture(outputs: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the gate's outputs and the model's log probabilities [rows, candidates], the mixed probabilities.

    Returns the two shares of each candidate [rows, candidates, 2], and the factor on every other token's probability.
    """
    model = np.exp(np.maximum(scores, -60))
    shares = np.exp(np.clip(outputs, -20, 20))
    shares[..., 0] *= model
    shares[..., 1] *= scores > -1e20
    rest = np.maximum(1 - model.sum(axis=1), 1e-6)
    factor = 1 / (rest + shares.reshape(len(shares), -1).sum(axis=1))
    return shares * factor[:, None, None], factor
