"""The one graph of `neural.families` in torch: differentiable, and open between any two blocks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sobita.neural import families
from sobita.neural.families import Family, Side
from sobita.neural.kernels.layers import CROSS, FEED, GELU, RELU, SELF, SWISH

_ACTIVATIONS: dict[int, Callable[[Tensor], Tensor]] = {
    RELU: functional.relu,
    SWISH: functional.silu,
    GELU: partial(functional.gelu, approximate="tanh"),
}
_HIDDEN = -1e9

Block = tuple[int, int]
"""A layer's number, and SELF, CROSS or FEED."""
KeysValues = tuple[Tensor, Tensor]


class Tokens(NamedTuple):
    """Rows that hold any number of sentences end to end, each tensor [rows, length]."""

    ids: Tensor
    positions: Tensor
    sentences: Tensor
    """Which sentence of its row a token belongs to, from 1. Padding has 0."""

    @staticmethod
    def of(rows: Sequence[Sequence[Sequence[int]]], device: torch.device, length: int = 0) -> Tokens:
        cells = np.zeros((3, len(rows), length or max(sum(map(len, row)) for row in rows)), np.int64)
        for number, row in enumerate(rows):
            columns = [(id, at, sentence) for sentence, ids in enumerate(row, 1) for at, id in enumerate(ids)]
            cells[:, number, : len(columns)] = np.array(columns).T
        return Tokens(*torch.from_numpy(cells).to(device))


class View(NamedTuple):
    """What the tokens of one pass attend to. Masks are added to the scores [rows, heads, queries, keys]."""

    own_mask: Tensor
    source_mask: Tensor | None = None
    source: Callable[[int], KeysValues] | None = None  # by layer
    with_past: Callable[[int, Tensor, Tensor], KeysValues] | None = None
    watched: list[Tensor] | None = None  # receives each cross-attention's weights


class Transformer:
    """`weights` has the checkpoint's own names, and each tied tensor once. `top_only` loads just what follows the
    last attention block."""

    def __init__(
        self, family: Family, tensors: Mapping[str, np.ndarray], device: torch.device, *, top_only: bool = False
    ) -> None:
        self.family, self.device, self.dropout = family, device, 0.0
        self.embeddings = {side: families.embedding_name(family, tensors, side) for side in family.layers}
        self.output = families.output_name(family, tensors)
        aliases = ("embed_tokens.weight", "embed_positions.weight", "embed_positions.weights", "lm_head.weight")
        names = {*self.embeddings.values(), self.output, *(name for name in tensors if not name.endswith(aliases))}
        self.top: Block = (family.layers["decoder"] - 1, FEED)
        if top_only:
            parts = (*self.matrices("decoder", self.top), self._norm_name("decoder", self.top), "final_logits_bias")
            wanted = (*parts, self.output, family.names["decoder"].final_norm or self.output)
            names = {name for name in names if name.startswith(wanted)}
        self.weights = {name: torch.tensor(tensors[name], device=device) for name in sorted(names)}
        self._positions = torch.tensor(families.position_table(family), device=device)
        self._biases = {
            side: torch.tensor(families.distance_biases(family, tensors, side), device=device) for side in family.layers
        }

    def blocks(self, side: Side) -> list[Block]:
        kinds = (SELF, CROSS, FEED) if side == "decoder" else (SELF, FEED)
        return [(layer, kind) for layer in range(self.family.layers[side]) for kind in kinds]

    def matrices(self, side: Side, block: Block) -> list[str]:
        """The names, less `.weight`, of a block's linear maps. The one out of the block is last."""
        names, (layer, kind) = self.family.names[side], block
        if kind == FEED:
            return [names.layer.format(layer) + name for name in (*names.feed_in, names.feed_out)]
        return [f"{names.layer.format(layer)}{names.attention[kind]}.{part}" for part in names.projections]

    def embed(self, side: Side, ids: Tensor, positions: Tensor) -> Tensor:
        x = functional.embedding(ids, self.weights[self.embeddings[side]]).float()
        return self._drop(x * self.family.embedding_scale + self._positions[positions])

    def mask(self, visible: Tensor, side: Side | None = None, distances: Tensor | None = None) -> Tensor:
        """From which keys each query sees, and for self-attention how far ahead they are: [rows, queries, keys]."""
        mask = torch.where(visible, 0.0, _HIDDEN)[:, None]
        if side and distances is not None and len(biases := self._biases[side]):
            mask = mask + biases[:, distances + biases.shape[1] // 2].transpose(0, 1)
        return mask

    def encode(self, source: Tokens) -> Tensor:
        x = self.embed("encoder", source.ids, source.positions)
        view = View(self._own_mask("encoder", source))
        return self.finish("encoder", self.run("encoder", self.blocks("encoder"), x, view))

    def source_keys(self, encoded: Tensor, layer: int) -> KeysValues:
        _, key, value, _ = self.matrices("decoder", (layer, CROSS))
        return self.linear(key, encoded), self.linear(value, encoded)

    def start(self, source: Tokens, fed: Tokens) -> tuple[Tensor, View]:
        """The input of the first decoder block for whole targets, and what it attends to."""
        source_mask = self.mask(fed.sentences[:, :, None] == source.sentences[:, None])
        view = View(self._own_mask("decoder", fed), source_mask, partial(self.source_keys, self.encode(source)))
        return self.embed("decoder", fed.ids, fed.positions), view

    def run(self, side: Side, blocks: Sequence[Block], x: Tensor, view: View) -> Tensor:
        for block in blocks:
            inner = self.block_input(side, block, x)
            inner = self.hidden(side, block, inner) if block[1] == FEED else self._attend(side, block, inner, view)
            x = self.block_output(side, block, x + self._drop(self.linear(self.matrices(side, block)[-1], inner)))
        return x

    def block_input(self, side: Side, block: Block, x: Tensor) -> Tensor:
        return self._norm(self._norm_name(side, block), x) if self.family.norm_first else x

    def block_output(self, side: Side, block: Block, x: Tensor) -> Tensor:
        return x if self.family.norm_first else self._norm(self._norm_name(side, block), x)

    def hidden(self, side: Side, block: Block, x: Tensor) -> Tensor:
        """The activations inside a feed-forward block."""
        into, *gates, _ = self.matrices(side, block)
        hidden = _ACTIVATIONS[self.family.activation](self.linear(into, x))
        return hidden * self.linear(gates[0], x) if gates else hidden

    def finish(self, side: Side, x: Tensor) -> Tensor:
        name = self.family.names[side].final_norm
        return self._norm(name, x) if name else x

    def output_layer(self, words: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The weights and biases of all target words, or of some."""
        weight = self.weights[self.output]
        bias = self.weights.get("final_logits_bias", weight.new_zeros(len(weight))).flatten()
        return (weight, bias) if words is None else (weight[words], bias[words])

    def logits(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(self.finish("decoder", x) * self.family.output_scale, weight, bias)

    def linear(self, name: str, x: Tensor) -> Tensor:
        return functional.linear(x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def _by_heads(self, x: Tensor) -> Tensor:
        """[rows, length, inner] to [rows, heads, length, head size]"""
        return x.unflatten(-1, (self.family.heads, -1)).transpose(1, 2)

    def _attend(self, side: Side, block: Block, x: Tensor, view: View) -> Tensor:
        query_name, key_name, value_name, _ = self.matrices(side, block)
        query = self.linear(query_name, x)
        if block[1] == SELF:
            key, value = self.linear(key_name, x), self.linear(value_name, x)
            if view.with_past:
                key, value = view.with_past(block[0], key, value)
        else:
            assert view.source
            key, value = view.source(block[0])
        # On a CPU, torch's fused attention takes five times as long as this to differentiate.
        scores = self._by_heads(query) @ self._by_heads(key).transpose(2, 3)
        mask = view.own_mask if block[1] == SELF else view.source_mask
        assert mask is not None
        shares = torch.add(mask, scores, alpha=self.family.query_scale).softmax(-1)
        if view.watched is not None and block[1] == CROSS:
            view.watched.append(shares)
        return (shares @ self._by_heads(value)).transpose(1, 2).flatten(2)

    def _own_mask(self, side: Side, tokens: Tokens) -> Tensor:
        distances = tokens.positions[:, None] - tokens.positions[:, :, None]
        visible = tokens.sentences[:, None] == tokens.sentences[:, :, None]
        return self.mask(visible & (distances <= 0) if side == "decoder" else visible, side, distances)

    def _norm_name(self, side: Side, block: Block) -> str:
        names = self.family.names[side]
        return names.layer.format(block[0]) + names.norms[block[1]]

    def _norm(self, name: str, x: Tensor) -> Tensor:
        gain, epsilon = self.weights[f"{name}.weight"], self.family.epsilon
        if self.family.centred:
            return functional.layer_norm(x, gain.shape, gain, self.weights[f"{name}.bias"], epsilon)
        return functional.rms_norm(x, gain.shape, gain, epsilon)

    def _drop(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.dropout) if self.dropout and torch.is_grad_enabled() else x
