"""Choosing among a caller's memories by their similarity to the text."""

from collections.abc import Callable, Sequence

from sobita.store import Memory
from sobita.store.catalogue import CORRECTIONS

_SAMPLE_TEXTS = 32
_SAMPLE_CHARACTERS = 2000
_MOST_CHOSEN = 3
_SHARE_OF_BEST = 0.8

Affinity = Callable[[list[Memory], list[str]], dict[str, float]]


def sample(texts: Sequence[str]) -> list[str]:
    """Enough of the texts to tell their domain, from beginning to end."""
    texts = [text for text in texts if text.strip()]
    return [text[:_SAMPLE_CHARACTERS] for text in texts[:: len(texts) // (_SAMPLE_TEXTS + 1) + 1]]


def rank(memories: list[Memory], texts: Sequence[str], affinity: Affinity) -> list[tuple[Memory, float]]:
    """The memories with their similarity to the texts, nearest first."""
    texts = sample(texts)
    scores = affinity(memories, texts) if memories and texts else {}
    return sorted(((memory, scores.get(memory.name, 0.0)) for memory in memories), key=lambda found: -found[1])


def choose(memories: list[Memory], texts: Sequence[str], affinity: Affinity) -> list[Memory]:
    """Corrections, then the nearest memories, then any other that has one of the texts itself."""
    corrections = [memory for memory in memories if memory.name == CORRECTIONS]
    others = [memory for memory in memories if memory.name != CORRECTIONS]
    if len(others) < 2:
        return corrections + others
    ranked = rank(others, texts, affinity)
    near = [memory for memory, score in ranked[:_MOST_CHOSEN] if score and score >= _SHARE_OF_BEST * ranked[0][1]]
    far = [memory for memory, _ in ranked[len(near) :]]
    return corrections + near + [memory for memory in far if any(map(memory.same_shape, texts))]
