"""The settings of a training run, and what it reports."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Recipe(NamedTuple):
    """The rate rises over `warmup` steps, stays, and then falls to zero at the last epoch or minute."""

    rate: float
    batch_tokens: int
    warmup: int
    dropout: float
    smoothing: float = 0.0
    seed: int = 0
    spacing: int = 0
    """The fewest steps between checks: on few pairs, an epoch is too short to move BLEU."""


class Limits(NamedTuple):
    """When to stop. Unlike a recipe, these may change when a run is resumed."""

    epochs: int
    minutes: float | None = None
    patience: int = 4


class Check(NamedTuple):
    """One look at the dev pairs. `score` is their perplexity, or their BLEU for a new model."""

    epoch: float
    steps: int
    seconds: float
    loss: float | None
    score: float
    best: bool


class Outcome(NamedTuple):
    """`seconds` and `cpu_seconds` add up over resumed runs. `pairs` counts the sentence pairs that were learned."""

    best: Check
    checks: list[Check]
    stopped_by: Literal["patience", "epochs", "time"]
    pairs: int
    seconds: float
    cpu_seconds: float


Listener = Callable[[float, Check | None], None]
"""Told after each step what share of the limits is used, and of each check."""
