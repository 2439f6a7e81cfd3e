"""What a corpus is about: the share of each labelled domain, or of each nearest memory."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sobita.core.records import Progress
from sobita.memory.retrieval import Memories
from sobita.store import Memory
from sobita.text.segment import Segment

FAR = "(near no memory)"

_NEAR = 0.3
_Z = 1.96
_CHUNK = 500


class Share(NamedTuple):
    """Percentages: a label's share of the sentences, and Wilson's 95 % interval for it."""

    label: str
    sentences: int
    percent: float
    low: float
    high: float


def distribution(labels: Iterable[str]) -> list[Share]:
    """Commonest first."""
    counts = Counter(labels)
    total = counts.total()
    shares = []
    for label, count in counts.most_common():
        middle, spread = count + _Z**2 / 2, _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
        low, high = (100 * (middle + sign * spread) / (total + _Z**2) for sign in (-1, 1))
        shares.append(Share(label, count, 100 * count / total, max(low, 0), min(high, 100)))
    return shares


def nearest_memories(texts: Sequence[str], memories: Sequence[Memory], progress: Progress | None = None) -> list[str]:
    """For each text, the name of the memory that has the most similar source by word edit distance, or `FAR`."""
    source, target = memories[0].source, memories[0].target
    searches = [(memory.name, Memories([memory])) for memory in memories]
    names = []
    for start in range(0, len(texts), _CHUNK):
        bare = [" ".join(Segment(text, source, target).sentences) for text in texts[start : start + _CHUNK]]
        best = [(_NEAR, FAR)] * len(bare)
        for name, search in searches:
            for i, found in enumerate(search.examples(bare, 1)):
                if found and found[0].similarity > best[i][0]:
                    best[i] = found[0].similarity, name
        names += [name for _, name in best]
        if progress:
            progress(len(bare))
    return names
