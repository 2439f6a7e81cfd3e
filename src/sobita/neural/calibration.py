"""What is learned about a model when it is converted. It needs no text: the model is made to copy made-up input."""

from collections.abc import Mapping

import numpy as np

from sobita.neural.convert import output_layer
from sobita.neural.network import Network
from sobita.neural.prompts import Prompt
from sobita.neural.screen import fit_screen
from sobita.neural.vocabulary import ID_MASK, Vocabulary

KEY_WIDTH = 192
_ALIGNING_HEADS = 6
_NAMES = ("Paris", "Linux", "Anna", "Toronto", "Samsung", "Marco", "Oslo")


def calibrate(network: Network, vocabulary: Vocabulary, prompt: Prompt) -> dict[str, np.ndarray]:
    weight, bias = _key_projection(network, prompt)
    return {"aligning_heads": _aligning_heads(network, vocabulary, prompt), "key_weight": weight, "key_bias": bias}


def screen(network: Network, prompt: Prompt, tensors: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return fit_screen(*output_layer(network.family, tensors), network.outputs(*_copying(network, prompt)))


def _aligning_heads(network: Network, vocabulary: Vocabulary, prompt: Prompt) -> np.ndarray:
    """The cross-attention heads that look at the word being translated.

    Only the top third of the layers count: lower heads copy well too, but do not follow a word that changes.
    """
    random, family = np.random.default_rng(0), network.family
    scores = np.zeros(family.layers["decoder"] * family.heads)
    for _ in range(8):
        text = ", ".join(random.permutation([*_NAMES, *map(str, random.integers(10, 3000, 4))])[:6])
        source = vocabulary.encode_source(text, prompt)
        target = [*prompt.opening, *(token & ID_MASK for token in vocabulary.encode_target(text))]
        room = family.positions
        attention = network.attention_by_head(source.ids[:room], [family.start, *target][:room])
        for token, weights in zip(target, attention, strict=False):
            same = source.folded[:room] == vocabulary.traits[token, 0]
            if same.sum() == 1:
                scores += weights[:, same][:, 0]
    first = family.layers["decoder"] * 2 // 3 * family.heads
    return first + np.argsort(-scores[first:], kind="stable")[:_ALIGNING_HEADS]


def _key_projection(network: Network, prompt: Prompt) -> tuple[np.ndarray, np.ndarray]:
    """From a decoder state to its key: each value standardised, then the principal components.

    That finds the right neighbour a little more often than the whole state does, and takes less room.
    """
    states = network.force(*_copying(network, prompt))[0]
    mean, scale = states.mean(axis=0), 1 / np.maximum(states.std(axis=0), 1e-6)
    standard = ((states - mean) * scale).astype(np.float64)
    axes = np.linalg.eigh(standard.T @ standard)[1][:, ::-1][:, : min(KEY_WIDTH, network.family.size)]
    axes *= np.sign(np.power(axes, 3).sum(axis=0))  # the same on every machine
    weight = (scale[:, None] * axes).astype(np.float32)
    return weight, -mean @ weight


def _copying(network: Network, prompt: Prompt) -> tuple[list[list[int]], list[list[int]]]:
    """Random sources, and the decoder's input when it copies them."""
    random, family = np.random.default_rng(0), network.family
    # Vocabularies list common pieces first, so log-uniform ids have a natural frequency curve.
    low, high = np.log([4, min(network.words, network.source_words) - 1])
    texts = np.exp(random.uniform(low, high, (120, min(16, family.positions // 2)))).astype(int).tolist()
    sources = [[*prompt.prefix, *ids, family.end] for ids in texts]
    return sources, [[family.start, *prompt.opening, *ids] for ids in texts]
