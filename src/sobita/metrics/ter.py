"""Translation edit rate by sacreBLEU's own search for shifts, over a compiled edit distance.

sacreBLEU spends nearly all of its time in that distance. Ours has the same band and breaks ties the same way, so the
counts are equal.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from numba import njit
from sacrebleu.metrics import TER, lib_ter

from sobita.metrics.base import Segment, ratio
from sobita.metrics.standard import signature

_BAND = lib_ter._BEAM_WIDTH
_MATCH, _SUBSTITUTE, _DELETE, _INSERT = (ord(step) for step in " sdi")


class Ter:
    """A row has the fewest edits to any reference, and the references' mean length."""

    def __init__(self, unspaced: bool, references: int) -> None:
        self._metric = TER(normalized=unspaced, asian_support=unspaced)
        self.signatures = {"TER": signature(self._metric, references)}

    def statistics(self, outputs: Sequence[str], segment: Segment) -> list[Sequence[float]]:
        letters: dict[str, int] = defaultdict(count(1).__next__)

        def spelled(text: str) -> str:
            return "".join(chr(letters[word]) for word in self._metric.tokenizer(text.rstrip()).split())

        # sacreBLEU tokenises a reference twice.
        references = [spelled(self._metric.tokenizer(text.rstrip())) for text in segment.references]
        length = sum(map(len, references)) / len(references)
        return [(min(_edits(words, other) for other in references), length) for words in map(spelled, outputs)]

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        edits, length = totals[..., 0], totals[..., 1]
        return {"TER": 100 * np.where(length > 0, ratio(edits, length), edits > 0)}


def _edits(output: str, reference: str) -> int:
    """Shifts and other edits between two texts that have a character for each word."""
    if not output or not reference or output == reference:
        return abs(len(output) - len(reference))
    wanted = _numbers(reference)

    def distance(words: str) -> tuple[int, str]:
        cost, steps = _distance(_numbers(words), wanted)
        return cost, steps.tobytes().decode()

    shifts = tried = 0
    while True:
        gain, shifted, tried = lib_ter._shift(output, reference, distance, tried)  # type: ignore[arg-type]
        if gain <= 0 or tried >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + distance(output)[0]
        shifts, output = shifts + 1, "".join(shifted)


def _numbers(words: str) -> np.ndarray:
    return np.frombuffer(words.encode("utf-32-le", "surrogatepass"), np.uint32)


@njit(cache=True)
def _distance(output: np.ndarray, reference: np.ndarray) -> tuple[int, np.ndarray]:
    """The word edit distance within a band around the diagonal, and its steps."""
    rows, width = len(output), len(reference)
    slope = width / rows
    band = math.ceil(slope / 2 + _BAND) if slope / 2 > _BAND else _BAND
    cost = np.full((rows + 1, width + 1), 1 << 30, np.int32)
    cost[0] = np.arange(width + 1)
    for i in range(1, rows + 1):
        middle = math.floor(i * slope)
        for j in range(max(0, middle - band), width + 1 if i == rows else min(width + 1, middle + band)):
            best = cost[i - 1, j] + 1
            if j:
                best = min(best, cost[i, j - 1] + 1, cost[i - 1, j - 1] + (output[i - 1] != reference[j - 1]))
            cost[i, j] = best
    steps = np.empty(rows + width, np.uint8)
    i, j, first = rows, width, len(steps)
    while i or j:
        first -= 1
        if i and j and cost[i, j] == cost[i - 1, j - 1] + (output[i - 1] != reference[j - 1]):
            i, j = i - 1, j - 1
            steps[first] = _MATCH if output[i] == reference[j] else _SUBSTITUTE
        elif i and cost[i, j] == cost[i - 1, j] + 1:
            i, steps[first] = i - 1, _DELETE
        else:
            j, steps[first] = j - 1, _INSERT
    return cost[rows, width], steps[first:]
