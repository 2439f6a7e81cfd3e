"""The model as search sees it: encode sources, take a step, force given targets."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from sobita.neural.convert import round_up
from sobita.neural.families import Family, Side
from sobita.neural.kernels import layers
from sobita.neural.kernels.lanes import WIDTH
from sobita.neural.kernels.matmul import input_type, multiply
from sobita.neural.screen import Screen

Ids = Sequence[int]


class Cache:
    """Attention keys and values of one sentence's source or target: [layers, positions, 2 * inner], in halves."""

    __slots__ = ("cells", "place")

    def __init__(self, cells: np.ndarray) -> None:
        self.cells = cells
        self.place = (cells.ctypes.data, cells.strides[0])

    def copy(self, length: int, capacity: int = 0) -> Cache:
        """A cache of its own that starts with the first `length` positions of this one."""
        count, room, width = self.cells.shape
        cells = np.empty((count, max(room, capacity), width), np.uint16)
        cells[:, :length] = self.cells[:, :length]
        return Cache(cells)


class Row(NamedTuple):
    """One token to feed to the decoder. `past` has room for `position`."""

    source: Cache
    past: Cache
    token: int
    position: int


class Step(NamedTuple):
    logits: np.ndarray  # [rows, vocabulary and spare columns]
    states: np.ndarray  # [rows, width]: the input of the last feed-forward block
    attention: np.ndarray  # [rows, longest source]: the mean of the heads that align words


class Network:
    """An encoder-decoder Transformer on the CPU. It keeps no state, so any number of threads can share it."""

    chains_rows = True
    """Whether the rows of one step may be successive tokens with the same past."""

    def __init__(self, family: Family, arrays: Mapping[str, np.ndarray]) -> None:
        self.family, self._arrays = family, arrays
        self._matrices, self._vectors = arrays["matrices"], arrays["vectors"]
        self._embeddings = {
            side: arrays.get(f"{side}.embeddings", arrays["encoder.embeddings"]) for side in family.layers
        }
        self.words = len(self._embeddings["decoder"])
        self.source_words = len(self._embeddings["encoder"])
        self.width = round_up(family.size)
        self._cell = int(arrays["sources"][0, 2])
        gated = len(family.names["decoder"].feed_in) == 2
        self._shapes = {
            side: layers.Shape(
                size=family.size,
                heads=family.heads,
                head_size=round_up(family.head_size, WIDTH),
                hidden=int(arrays[f"{side}.table"][0, layers.FEED, layers.INTO, 2]) // (1 + gated),
                activation=family.activation,
                gated=gated,
                norm_first=family.norm_first,
                centred=family.centred,
                epsilon=family.epsilon,
            )
            for side in family.layers
        }
        self._deepest = max(self.width, self._cell, *(shape.hidden for shape in self._shapes.values()))
        self._screen = Screen(arrays) if "screen.rows" in arrays else None
        self._channels = np.full((family.layers["decoder"], family.heads), -1, np.int64)
        self._channels.flat[arrays.get("aligning_heads", [0])] = 0

    def encode(self, sources: Sequence[Ids]) -> list[Cache]:
        lengths = [len(ids) for ids in sources]
        x = self._run_whole("encoder", sources, None, self._channels, finish=True)[0]
        cells = np.empty((self.family.layers["decoder"], len(x), self._cell), np.uint16)
        projected = np.empty(cells.shape[1:], np.float32)
        for layer, entry in enumerate(self._arrays["sources"]):
            layers.convert(self._multiply(x, entry, projected), cells[layer])
        return [Cache(part) for part in np.split(cells, np.cumsum(lengths)[:-1], axis=1)]

    def new_past(self, capacity: int) -> Cache:
        return Cache(np.empty((self.family.layers["decoder"], capacity, self._cell), np.uint16))

    def step(self, rows: Sequence[Row]) -> Step:
        own = [(*row.past.place, row.position + 1, row.position) for row in rows]
        spans = np.array([own, [_whole(row.source) for row in rows]], np.int64)
        x, states, watched = self._run("decoder", [row.token for row in rows], spans, self._channels, finish=True)
        return Step(self.logits(x), states, watched[:, 0])

    def logits(self, x: np.ndarray) -> np.ndarray:
        """From the decoder's output. Where the model has a `Screen`, only the high ones are exact."""
        if self._screen:
            return self._screen(x)
        return self._multiply(x, self._arrays["output"], np.empty((len(x), self._arrays["output"][2]), np.float32))

    def force(self, sources: Sequence[Ids], fed: Sequence[Ids]) -> tuple[np.ndarray, np.ndarray]:
        """The `states` and `attention` of `step` for every token in `fed`, sentence after sentence, in one pass."""
        _, states, watched = self._run_whole("decoder", fed, self.encode(sources), self._channels, finish=False)
        return states, watched[:, 0]

    def outputs(self, sources: Sequence[Ids], fed: Sequence[Ids]) -> np.ndarray:
        """Like `force`, but the decoder's output."""
        return self._run_whole("decoder", fed, self.encode(sources), self._channels, finish=True)[0]

    def attention_by_head(self, source: Ids, fed: Ids) -> np.ndarray:
        """[target position, layer * heads + head, source position]"""
        channels = np.arange(self._channels.size, dtype=np.int64).reshape(self._channels.shape)
        return self._run_whole("decoder", [fed], self.encode([source]), channels, finish=False)[2]

    def _run_whole(
        self, side: Side, sentences: Sequence[Ids], sources: list[Cache] | None, channels: np.ndarray, *, finish: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All positions at once. No later step reads their keys, so the layers take turns in one buffer."""
        lengths = np.array([len(ids) for ids in sentences])
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        positions = np.arange(len(starts)) - starts
        cells = np.empty((len(starts), self._cell), np.uint16)
        spans = np.zeros((2, len(starts), 4), np.int64)
        spans[0, :, 0] = cells.ctypes.data + starts * cells.strides[0]
        spans[0, :, 2] = np.repeat(lengths, lengths) if sources is None else positions + 1
        spans[0, :, 3] = positions
        if sources is not None:
            spans[1] = np.repeat([_whole(source) for source in sources], lengths, axis=0)
        return self._run(side, list(chain.from_iterable(sentences)), spans, channels, finish=finish)

    def _run(
        self, side: Side, tokens: Ids, spans: np.ndarray, channels: np.ndarray, *, finish: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        arrays, shape = self._arrays, self._shapes[side]
        x = self._embeddings[side].take(tokens, axis=0).astype(np.float32)
        x *= self.family.embedding_scale
        x += arrays["positions"].take(spans[0, :, 3], axis=0)
        states = np.empty_like(x)
        watched = np.zeros((len(x), channels.max() + 1, spans[1, :, 2].max()), np.float32)
        table, biases = arrays[f"{side}.table"], arrays[f"{side}.biases"]
        layers.run_stack(
            x, self._matrices, self._vectors, table, shape, biases, spans, channels, watched, states,
            self._scratch(x), finish,
        )  # fmt: skip
        if finish and (norm := arrays.get(f"{side}.norm")) is not None:
            layers.normalise(x, self._vectors[norm[1] :], shape, x)
        watched /= np.count_nonzero(channels == 0)
        return x, states, watched

    def _multiply(self, x: np.ndarray, entry: np.ndarray, out: np.ndarray) -> np.ndarray:
        multiply(x, self._matrices[entry[0] :], self._vectors[entry[1] :], out, self._scratch(x), False)
        return out

    def _scratch(self, x: np.ndarray) -> np.ndarray:
        return np.empty(len(x) * self._deepest, input_type(self._matrices))


def _whole(source: Cache) -> tuple[int, int, int, int]:
    return (*source.place, source.cells.shape[1], 0)
