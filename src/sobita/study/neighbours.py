"""How near the memory comes to each test segment, by the measure of Farajian and others (EAMT 2018)."""

from collections.abc import Sequence
from typing import NamedTuple

from sobita.memory.retrieval import Memories
from sobita.metrics.similarity import nearest
from sobita.store import Memory
from sobita.text.examples import sides
from sobita.text.languages import base
from sobita.text.segment import Segment

_CHUNK = 500


class Neighbour(NamedTuple):
    """The pair that is retrieved for a segment, as bare text. For several sentences, their pairs are joined.

    `similarity` is the sentence BLEU of the sources, from 0 to 1, as a mean over the sentences by their length.
    """

    similarity: float = 0.0
    source: str = ""
    target: str = ""


def neighbours(memory: Memory, texts: Sequence[str]) -> list[Neighbour]:
    languages = base(memory.source), base(memory.target)
    cut = [Segment(text, memory.source, memory.target).sentences for text in texts]
    sentences = list(dict.fromkeys(sentence for segment in cut for sentence in segment))
    best = {}
    for start in range(0, len(sentences), _CHUNK):
        some = sentences[start : start + _CHUNK]
        for sentence, examples in zip(some, Memories([memory]).examples(some), strict=True):
            for similarity, example in nearest(sentence, examples, *languages):
                best[sentence] = Neighbour(similarity, *sides(example, *languages))
    return [_joined(segment, best) for segment in cut]


def _joined(sentences: Sequence[str], best: dict[str, Neighbour]) -> Neighbour:
    matched = [sentence for sentence in sentences if sentence in best]
    if not matched:
        return Neighbour()
    similarity = sum(len(sentence) * best[sentence].similarity for sentence in matched) / sum(map(len, sentences))
    _, sources, targets = zip(*(best[sentence] for sentence in matched), strict=True)
    return Neighbour(similarity, "\n".join(sources), "\n".join(targets))
