"""A metric is statistics for each segment and a formula over their sum, so scores, intervals and tests share a path."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


class Segment(NamedTuple):
    """What outputs are scored against: one or several references, and the source if it is known."""

    references: Sequence[str]
    source: str = ""


class Metric(Protocol):
    @property
    def signatures(self) -> dict[str, str]:
        """The name of each score that it gives, and the settings that it depends on."""

    def statistics(self, outputs: Sequence[str], segment: Segment) -> list[Sequence[float]]:
        """A row of numbers for each of several translations of one segment."""

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        """Percentages from summed rows, which lie along the last axis. NaN where there is nothing to count."""


def ratio(top: np.ndarray, bottom: np.ndarray, empty: float = 0.0) -> np.ndarray:
    """`top / bottom`, or `empty` where that would divide by zero."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), empty)
