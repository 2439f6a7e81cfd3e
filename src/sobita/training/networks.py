"""Two networks for `neural.search` that can stop below the decoder's last feed-forward block: int8, and torch."""

import atexit
import copy
import threading
from collections.abc import Callable, Sequence
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from sobita.core.recent import Recent
from sobita.neural.convert import SPARE_COLUMNS, round_up
from sobita.neural.kernels.lanes import IMPOSSIBLE
from sobita.neural.model import Model
from sobita.neural.network import Cache, Ids, Network, Row, Step
from sobita.neural.tensors import Tensors
from sobita.training.transformer import KeysValues, Tokens, Transformer, View

_EXIT_SECONDS = 10
_shared: WeakKeyDictionary[Model, Recent[Model]] = WeakKeyDictionary()


class OpenNetwork(Network):
    """The int8 network, with `transformer` for what lies above the opening. Activations are [tokens, size]."""

    chains_rows = False

    def __init__(self, network: Network, transformer: Transformer) -> None:
        vars(self).update(vars(network))
        self.transformer = transformer

    def step_below(self, rows: Sequence[Row]) -> tuple[Tensor, np.ndarray]:
        """The activations that enter the top block, and `Step.attention`."""
        own = [(*row.past.place, row.position + 1, row.position) for row in rows]
        sources = [(*row.source.place, row.source.cells.shape[1], 0) for row in rows]
        tokens, spans = [row.token for row in rows], np.array([own, sources], np.int64)
        x, _, watched = self._run("decoder", tokens, spans, self._channels, finish=False)
        return torch.from_numpy(x[:, : self.family.size]), watched[:, 0]

    def force_below(self, sources: Sequence[Ids], fed: Sequence[Ids]) -> tuple[Tensor, np.ndarray]:
        x, _, watched = self._run_whole("decoder", fed, self.encode(sources), self._channels, finish=False)
        return torch.from_numpy(x[:, : self.family.size]), watched[:, 0]

    def logits_above(self, x: Tensor) -> np.ndarray:
        """`Step.logits` from the activations that leave the top block."""
        return self.logits(self.widened(self.transformer.finish("decoder", x)))

    def states(self, x: Tensor) -> np.ndarray:
        """`Step.states` from the activations that enter the top block."""
        return self.widened(self.transformer.block_input("decoder", self.transformer.top, x))

    def widened(self, x: Tensor) -> np.ndarray:
        return functional.pad(x, (0, self.width - self.family.size)).contiguous().cpu().numpy()


class _TensorCache:
    """A `Cache` on a torch device."""

    def __init__(self, cells: Tensor) -> None:
        self.cells = cells

    def copy(self, length: int, capacity: int = 0) -> _TensorCache:
        return _TensorCache(functional.pad(self.cells, (0, 0, 0, max(capacity - self.cells.shape[1], 0))))


class TorchNetwork(OpenNetwork):
    """All of the model in float32 on the transformer's device, with whatever weights that has at the time."""

    @torch.no_grad()
    def encode(self, sources: Sequence[Ids]) -> list[Cache]:
        transformer = self.transformer
        encoded = transformer.encode(self._tokens(sources))
        layers = range(self.family.layers["decoder"])
        cells = torch.stack([torch.cat(transformer.source_keys(encoded, layer), -1) for layer in layers], 1)
        return [cast(Cache, _TensorCache(own[:, : len(ids)].clone())) for own, ids in zip(cells, sources, strict=True)]

    def new_past(self, capacity: int) -> Cache:
        shape = self.family.layers["decoder"], capacity, 2 * self.family.heads * self.family.head_size
        return cast(Cache, _TensorCache(torch.zeros(shape, device=self.transformer.device)))

    @torch.no_grad()
    def step(self, rows: Sequence[Row]) -> Step:
        x, attention = self.step_below(rows)
        above = self.transformer.run("decoder", [self.transformer.top], x, View(x))
        return Step(self.logits_above(above), self.states(x), attention)

    @torch.no_grad()
    def force(self, sources: Sequence[Ids], fed: Sequence[Ids]) -> tuple[np.ndarray, np.ndarray]:
        x, attention = self.force_below(sources, fed)
        return self.states(x), attention

    @torch.no_grad()
    def step_below(self, rows: Sequence[Row]) -> tuple[Tensor, np.ndarray]:
        transformer, device = self.transformer, self.transformer.device
        facts = [(row.token, row.position, row.source.cells.shape[1]) for row in rows]
        tokens, positions, lengths = torch.tensor(facts, device=device).T[:, :, None]  # each [rows, 1]
        sources = _gathered([row.source.cells for row in rows])
        pasts = _gathered([row.past.cells[:, : row.position + 1] for row in rows])
        each = torch.arange(len(rows), device=device)

        def with_past(layer: int, key: Tensor, value: Tensor) -> KeysValues:
            pasts[each, positions[:, 0], layer] = torch.cat([key, value], -1)[:, 0]
            return _halves(pasts[:, :, layer])

        ahead = (torch.arange(pasts.shape[1], device=device) - positions)[:, None]
        view = View(
            transformer.mask(ahead <= 0, "decoder", ahead),
            transformer.mask((torch.arange(sources.shape[1], device=device) < lengths)[:, None]),
            lambda layer: _halves(sources[:, :, layer]),
            with_past,
        )
        x, attention = self._below(transformer.embed("decoder", tokens, positions), view)
        for row, past in zip(rows, pasts, strict=True):
            row.past.cells[:, row.position] = past[row.position]
        return x[:, 0], attention[:, 0].cpu().numpy()

    @torch.no_grad()
    def force_below(self, sources: Sequence[Ids], fed: Sequence[Ids]) -> tuple[Tensor, np.ndarray]:
        targets = self._tokens(fed)
        x, attention = self._below(*self.transformer.start(self._tokens(sources), targets))
        return x[targets.sentences > 0], attention[targets.sentences > 0].cpu().numpy()

    def logits_above(self, x: Tensor) -> np.ndarray:
        logits = self.transformer.logits(x, *self.transformer.output_layer())
        spare = round_up(self.words + SPARE_COLUMNS) - self.words
        return functional.pad(logits, (0, spare), value=float(IMPOSSIBLE)).cpu().numpy()

    def _below(self, x: Tensor, view: View) -> tuple[Tensor, Tensor]:
        watched: list[Tensor] = []
        x = self.transformer.run("decoder", self.transformer.blocks("decoder")[:-1], x, view._replace(watched=watched))
        return x, torch.cat(watched, 1)[:, np.flatnonzero(self._channels == 0).tolist()].mean(1)

    def _tokens(self, sentences: Sequence[Ids]) -> Tokens:
        return Tokens.of([[ids] for ids in sentences], self.transformer.device)


def on_device(model: Model, device: torch.device) -> TorchNetwork:
    return TorchNetwork(model.network, Transformer(model.network.family, Tensors(model.folder), device))


def opened(model: Model, device: torch.device) -> OpenNetwork:
    """The faster of the two networks on that device."""
    if device.type != "cpu":
        return on_device(model, device)
    return OpenNetwork(model.network, Transformer(model.network.family, Tensors(model.folder), device, top_only=True))


def running_on(model: Model, network: Network) -> Model:
    """The model with another network in place of its own."""
    other = copy.copy(model)
    other.network, other._schedulers = network, {}
    return other


def shared(model: Model, device: torch.device, build: Callable[[Model, torch.device], Network]) -> Model:
    """The model on a network that is built once, so that all its translators share the weights and the batches."""
    return _shared.setdefault(model, Recent(4)).get((device, build), lambda: running_on(model, build(model, device)))


@atexit.register
def _await_workers() -> None:
    """Python ends by stopping the scheduler's threads where they stand, which inside torch aborts the process."""
    for thread in threading.enumerate():
        if thread.name == "sobita":
            thread.join(_EXIT_SECONDS)


def _gathered(caches: list[Any]) -> Tensor:
    """Tensors of [layers, positions, cell] to [rows, most positions, layers, cell]"""
    return pad_sequence([cells.transpose(0, 1) for cells in caches], batch_first=True)


def _halves(cells: Tensor) -> KeysValues:
    keys, values = cells.chunk(2, -1)
    return keys, values
