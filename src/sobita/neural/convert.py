"""Turn a checkpoint into the flat, padded, quantised arrays that the kernels run on."""

from collections.abc import Mapping

import numpy as np

from sobita.neural import families
from sobita.neural.families import Family, Side
from sobita.neural.kernels.lanes import IMPOSSIBLE, WIDTH
from sobita.neural.kernels.layers import CROSS, FEED, SELF
from sobita.neural.kernels.matmul import BLOCK, pack

SPARE_COLUMNS = 2
"""Logits past the vocabulary that search may use for tokens of its own."""

_Entry = tuple[int, int, int]
_Linear = tuple[np.ndarray, np.ndarray]


def round_up(size: int, multiple: int = BLOCK) -> int:
    return -(-size // multiple) * multiple


def padded(array: np.ndarray) -> np.ndarray:
    return np.pad(array, [(0, round_up(size) - size) for size in array.shape])


def convert(family: Family, tensors: Mapping[str, np.ndarray], dtype: type) -> dict[str, np.ndarray]:
    """The arrays of a `Network`. Tables hold offsets into `matrices` and `vectors`, and numbers of outputs."""
    packer = _Packer(family, tensors, dtype)
    arrays = {"positions": widened(families.position_table(family))}
    for side, layers in family.layers.items():
        arrays[f"{side}.table"] = np.array([packer.layer(side, layer) for layer in range(layers)], np.int64)
        arrays[f"{side}.biases"] = families.distance_biases(family, tensors, side)
        if name := family.names[side].final_norm:
            arrays[f"{side}.norm"] = np.array(packer.norm(name), np.int64)
        if side == "encoder" or not family.shared_embeddings:
            embeddings = tensors[families.embedding_name(family, tensors, side)]
            arrays[f"{side}.embeddings"] = widened(embeddings.astype(np.float16 if dtype == np.int8 else np.float32))
    arrays["sources"] = np.array([packer.source(layer) for layer in range(family.layers["decoder"])], np.int64)
    arrays["output"] = np.array(packer.output(), np.int64)
    return arrays | {"matrices": np.concatenate(packer.matrices), "vectors": np.concatenate(packer.vectors)}


def output_layer(family: Family, tensors: Mapping[str, np.ndarray]) -> _Linear:
    """With spare rows, and padded."""
    weight = tensors[families.output_name(family, tensors)] * family.output_scale
    words = len(weight)
    bias = np.full(round_up(words + SPARE_COLUMNS), IMPOSSIBLE)
    bias[:words] = tensors.get("final_logits_bias", np.zeros(words)).ravel()
    return np.pad(weight, [(0, len(bias) - words), (0, 0)]), bias


def widened(table: np.ndarray) -> np.ndarray:
    return np.pad(table, [(0, 0), (0, round_up(table.shape[1]) - table.shape[1])])


class _Packer:
    def __init__(self, family: Family, tensors: Mapping[str, np.ndarray], dtype: type) -> None:
        self._family, self._tensors, self._dtype = family, tensors, dtype
        self.matrices: list[np.ndarray] = []
        self.vectors: list[np.ndarray] = []

    def layer(self, side: Side, layer: int) -> list[list[_Entry]]:
        names = self._family.names[side]
        prefix = names.layer.format(layer)
        blocks = [[(0, 0, 0)] * 3] * 3
        for block in (SELF, CROSS) if side == "decoder" else (SELF,):
            query, key, value, output = (f"{prefix}{names.attention[block]}.{part}" for part in names.projections)
            into = [self._by_heads(query, self._family.query_scale)]
            if block == SELF:
                into += [self._by_heads(key), self._by_heads(value)]
            weight, bias = self._linear(output)
            out_of = (self._spread_heads(weight.T).T, bias)
            blocks[block] = [self.norm(prefix + names.norms[block]), self._matrix(*into), self._matrix(out_of)]
        blocks[FEED] = [
            self.norm(prefix + names.norms[FEED]),
            self._matrix(*(self._linear(prefix + name) for name in names.feed_in)),
            self._matrix(self._linear(prefix + names.feed_out)),
        ]
        return blocks

    def source(self, layer: int) -> _Entry:
        """From the encoder's output to the keys and values of one layer's cross-attention."""
        names = self._family.names["decoder"]
        prefix = f"{names.layer.format(layer)}{names.attention[CROSS]}."
        return self._matrix(*(self._by_heads(prefix + part) for part in names.projections[1:3]))

    def output(self) -> _Entry:
        return self._matrix(output_layer(self._family, self._tensors))

    def norm(self, name: str) -> _Entry:
        gain, bias = self._linear(name)
        return self._add(
            np.empty(0, self._dtype), np.concatenate([padded(v) for v in (gain, bias, np.ones_like(gain))])
        )

    def _linear(self, name: str) -> _Linear:
        weight = self._tensors[f"{name}.weight"]
        return weight, self._tensors.get(f"{name}.bias", np.zeros(len(weight), np.float32))

    def _by_heads(self, name: str, scale: float = 1.0) -> _Linear:
        weight, bias = self._linear(name)
        return self._spread_heads(weight * scale), self._spread_heads(bias[:, None] * scale)[:, 0]

    def _spread_heads(self, rows: np.ndarray) -> np.ndarray:
        """Pad each head's rows to whole lanes."""
        size = self._family.head_size
        heads = rows.reshape(self._family.heads, size, -1)
        return np.pad(heads, [(0, 0), (0, round_up(size, WIDTH) - size), (0, 0)]).reshape(-1, rows.shape[1])

    def _matrix(self, *parts: _Linear) -> _Entry:
        packed = [pack(padded(weight), padded(bias), self._dtype) for weight, bias in parts]
        vectors = np.hstack([vectors.reshape(3, -1) for _, vectors in packed])
        return self._add(np.concatenate([panels for panels, _ in packed]), vectors.ravel())

    def _add(self, panels: np.ndarray, vectors: np.ndarray) -> _Entry:
        entry = (sum(map(len, self.matrices)), sum(map(len, self.vectors)), len(vectors) // 3)
        self.matrices.append(panels)
        self.vectors.append(vectors)
        return entry
