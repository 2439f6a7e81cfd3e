"""The fast variant of instance-based adaptation: gradient steps on one matrix, over cached activations.

The matrix is the last of the decoder's last feed-forward block. Its inputs H do not depend on it, so a sum of
gradient steps has the form Aᵀ·H, and only A, a row for each learned token, has to be kept. The model's own weights
never change, and sentences with different updates share a batch.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sobita.neural.kernels.layers import best_tokens
from sobita.neural.network import Cache, Row, Step
from sobita.training.networks import OpenNetwork
from sobita.training.samples import Sample

_RIVALS = 12


class Update(NamedTuple):
    inputs: Tensor  # H, [tokens, hidden size]
    outputs: Tensor  # A, [tokens, size]


class Adapted(NamedTuple):
    """Takes the place of a search's encoded source."""

    source: Cache
    update: Update


class TopLayer:
    """A network that adds each row's own update to the matrix."""

    def __init__(self, network: OpenNetwork) -> None:
        self._network, self._transformer = network, network.transformer

    def __getattr__(self, name: str) -> Any:
        return getattr(self._network, name)

    def step(self, rows: Sequence[Row]) -> Step:
        adapted: list[Any] = [row.source for row in rows]
        plain = [row._replace(source=own.source) for row, own in zip(rows, adapted, strict=True)]
        x, attention = self._network.step_below(plain)
        hidden, sums = self._feed(x)
        sums += torch.stack([(inputs @ h) @ outputs for h, (_, (inputs, outputs)) in zip(hidden, adapted, strict=True)])
        return Step(self._network.logits_above(self._close(sums)), self._network.states(x), attention)

    def learn(self, samples: Sequence[Sample], rates: Sequence[float], steps: int) -> Update:
        """Each sample is learned at its own rate. A rate of 1 raises the logit of a missed token by about 1 a step."""
        transformer, device = self._transformer, self._transformer.device
        fed = [sample.target[:-1].tolist() for sample in samples]
        hidden, sums = self._feed(self._network.force_below([sample.source.tolist() for sample in samples], fed)[0])
        words, labels = self._shortlist(sums, np.concatenate([sample.target[1:] for sample in samples]))
        layer = transformer.output_layer(words)

        def slopes(sums: Tensor, objective: Callable[[Tensor], Tensor]) -> Tensor:
            sums = sums.detach().requires_grad_()
            with torch.enable_grad():
                logits = transformer.logits(self._close(sums), *layer)
                return torch.autograd.grad(objective(logits), sums)[0]

        # Tokens and models differ a thousandfold in how strongly a step moves their logits, so that is divided out.
        leverage = slopes(sums, lambda z: (z.gather(1, labels[:, None])[:, 0] - z.mean(1)).sum()).square().sum(1)
        overlaps = hidden @ hidden.T
        sizes = torch.tensor(np.repeat(rates, list(map(len, fed))), dtype=torch.float32, device=device)
        sizes /= (leverage * overlaps.diagonal()).clamp(1e-20)
        outputs = torch.zeros_like(sums)
        for _ in range(steps):
            slope = slopes(sums + overlaps @ outputs, lambda z: functional.cross_entropy(z, labels, reduction="sum"))
            outputs -= sizes[:, None] * slope
        return Update(hidden, outputs)

    def _feed(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The matrix's inputs, and its outputs added to `x`."""
        transformer, top = self._transformer, self._transformer.top
        hidden = transformer.hidden("decoder", top, transformer.block_input("decoder", top, x))
        return hidden, x + transformer.linear(transformer.matrices("decoder", top)[-1], hidden)

    def _close(self, sums: Tensor) -> Tensor:
        return self._transformer.block_output("decoder", self._transformer.top, sums)

    def _shortlist(self, sums: Tensor, labels: np.ndarray) -> tuple[Tensor, Tensor]:
        """The labels and their likeliest rivals, which hold nearly all of the gradient; and the labels' places."""
        rivals = np.empty((len(sums), _RIVALS), np.int64)
        scratch = np.empty(rivals.shape, np.float32), np.empty(len(sums), np.float32)
        best_tokens(self._network.logits_above(self._close(sums)), rivals, *scratch)
        words, device = np.union1d(rivals, labels), self._transformer.device
        return torch.from_numpy(words).to(device), torch.from_numpy(np.searchsorted(words, labels)).to(device)
