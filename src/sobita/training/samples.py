"""Pairs as token ids, exactly as the engine would read and write them, packed into batches."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from sobita.core.records import Pair
from sobita.neural.model import Model
from sobita.neural.prompts import Prompt
from sobita.text.examples import sentence_pairs
from sobita.training.transformer import Tokens

MAX_TOKENS = 256
"""Longer sentences are not learned from."""
_ROW = 48
_OPEN_ROWS = 24

Sides = tuple[str, str]
"""A bare sentence and its translation."""


class Sample(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    """The decoder's start, then every token that it is to write."""


class Batch(NamedTuple):
    source: Tokens
    fed: Tokens
    labels: torch.Tensor  # [target tokens], row after row

    def real(self, x: torch.Tensor) -> torch.Tensor:
        """[rows, length, ...] to [target tokens, ...]"""
        return x[self.fed.sentences > 0]


class Rows(NamedTuple):
    """A batch before it is laid out in tensors. A length of 0 is that of the longest row."""

    rows: Sequence[Sequence[Sample]]
    source_length: int = 0
    target_length: int = 0

    def on(self, device: torch.device) -> Batch:
        sources = [[sample.source.tolist() for sample in row] for row in self.rows]
        fed = [[sample.target[:-1].tolist() for sample in row] for row in self.rows]
        labels = np.concatenate([sample.target[1:] for row in self.rows for sample in row])
        return Batch(
            Tokens.of(sources, device, self.source_length),
            Tokens.of(fed, device, self.target_length),
            torch.from_numpy(labels).to(device, torch.int64),
        )


def bare_sentences(pairs: Iterable[Pair], source: str, target: str) -> list[Sides]:
    """Each different sentence pair in the pairs, with slots for its placeholders and without its tags."""
    return list(dict.fromkeys(sides for pair in pairs for sides in sentence_pairs(pair, source, target).values()))


def to_samples(model: Model, prompt: Prompt, sentences: Iterable[Sides]) -> list[Sample]:
    """Leaves out what is too long. A slot is learned as the stand-in that search would read it from."""
    vocabulary, family, samples = model.vocabulary, model.network.family, []
    for text, translation in sentences:
        source = vocabulary.encode_source(text, prompt)
        written = vocabulary.whole_target(translation, source, prompt)
        target = [family.start, *(vocabulary.fed(token, source.slots) for token in written)]
        fits = max(len(source.ids), len(target)) <= min(MAX_TOKENS, family.positions)
        if fits and len(written) > len(prompt.opening) + 1:
            samples.append(Sample(np.array(source.ids, np.int32), np.array(target, np.int32)))
    return samples


def pack(samples: Sequence[Sample], tokens: int, random: np.random.Generator) -> list[Rows]:
    """Shuffled batches with room for about `tokens` target tokens.

    Sentences share rows of a few fixed lengths. So a batch mixes short and long ones, yet has little padding, and
    the matrix kernels meet few shapes.
    """
    sizes = np.array([(len(sample.source), len(sample.target) - 1) for sample in samples])
    shortest = np.ceil(_ROW * sizes.mean(axis=0) / sizes.mean() / 4).astype(int) * 4
    classes = np.ceil(np.log2((sizes / shortest).max(axis=1))).clip(0).astype(int)
    batches = []
    for doublings in np.unique(classes).tolist():
        room = (shortest << doublings).tolist()
        rows = _fill([samples[i] for i in random.permutation(np.flatnonzero(classes == doublings))], *room)
        count = -(-len(rows) // max(tokens // room[1], 1))
        batches += [Rows(rows[first::count], *room) for first in range(count)]
    return [batches[i] for i in random.permutation(len(batches))]


def _fill(samples: Iterable[Sample], source_room: int, target_room: int) -> list[list[Sample]]:
    """Each sample goes into the first of the newest rows that has room on both sides."""
    rows: list[list[Sample]] = []
    free: list[tuple[int, int]] = []
    for sample in samples:
        source, target = len(sample.source), len(sample.target) - 1
        newest = range(max(len(rows) - _OPEN_ROWS, 0), len(rows))
        i = next((i for i in newest if free[i][0] >= source and free[i][1] >= target), len(rows))
        if i == len(rows):
            rows.append([])
            free.append((source_room, target_room))
        rows[i].append(sample)
        free[i] = free[i][0] - source, free[i][1] - target
    return rows
