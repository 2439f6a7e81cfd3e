"""What a list of memories holds for a text: its stored translation, or similar pairs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Example
from sobita.core.recent import Recent
from sobita.core.records import Match, Progress
from sobita.memory import matching
from sobita.memory.index import Index, Shard
from sobita.store import Memory
from sobita.text.examples import sentence_pairs
from sobita.text.languages import base
from sobita.text.shape import refill

EXAMPLES = 24
_PAGE = 100
_POSTINGS_READ = 48_000
"""For each sentence, shared among the shards, so that a larger memory costs little more."""
_indexes: Recent[Index] = Recent(64)


class Stored(NamedTuple):
    text: str
    match: Match


class _Pick(NamedTuple):
    memory: int
    id: int
    part: int
    measures: list[float]


class Memories:
    """Memories in order of precedence."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self.memories = list(memories)
        self._indexes = [_indexes.get(memory.uid, partial(Index, memory)) for memory in memories]

    def stored(self, text: str, context: str = "") -> Stored | None:
        """The translation of this very text, or else of one that differs only in its codes and numbers.

        Among several, the same context wins, then the earlier memory, then the newer pair.
        """
        found = [(pair, memory) for memory in self.memories for pair in memory.same_shape(text)]
        found.sort(key=lambda hit: (hit[0].source.strip() != text.strip(), hit[0].context != context))
        for pair, memory in found:
            if (filled := refill(pair, text, memory.target)) is not None:
                return Stored(filled, Match(pair.source, pair.target, 1.0, memory.name))
        return None

    def index(self, progress: Progress | None = None) -> list[tuple[int, Shard]]:
        """Bring the indexes up to date, and list their shards with the number of each one's memory."""
        pairs = enumerate(zip(self._indexes, self.memories, strict=True))
        return [(number, shard) for number, (index, memory) in pairs for shard in index.shards(memory, progress)[::-1]]

    def examples(self, sentences: Sequence[str], wanted: int = EXAMPLES) -> list[list[Example]]:
        """For each bare sentence, the most similar pairs and then those that cover the rest of its words."""
        picks = self._pick(sentences, wanted)
        pairs = [
            memory.get({pick.id for chosen in picks for pick in chosen if pick.memory == number})
            for number, memory in enumerate(self.memories)
        ]
        results = []
        for chosen in picks:
            examples: dict[tuple[str, int], Example] = {}
            for number, id, part, measures in chosen:
                # A correction ranks before the pair that it corrects, and hides it.
                if (pair := pairs[number].get(id)) and (pair.source, part) not in examples:
                    name, cache = self.memories[number].name, self._indexes[number].cache
                    examples[pair.source, part] = Example(pair, part, name, cache, *measures)
            results.append(list(examples.values()))
        return results

    def pages(self) -> Iterator[tuple[int, list[Example]]]:
        """Every pair, a few at a time: how many, and their sentences as examples."""
        for memory, index in zip(self.memories, self._indexes, strict=True):
            languages, last = (base(memory.source), base(memory.target)), 0
            while rows := memory.after(last, _PAGE):
                parts = [(pair, part) for _, pair in rows for part in sentence_pairs(pair, *languages)]
                yield len(rows), [Example(pair, part, memory.name, index.cache) for pair, part in parts]
                last = rows[-1][0]

    def _pick(self, sentences: Sequence[str], wanted: int) -> list[list[_Pick]]:
        picks: list[list[_Pick]] = [[] for _ in sentences]
        shards = self.index()
        if not shards or not sentences:
            return picks
        queries = matching.hash_words(sentences)
        features = matching.features(queries)
        lists = [shard.lists(features) for _, shard in shards]
        counts = np.sum([bounds[..., 1] - bounds[..., 0] for bounds in lists], axis=0)
        idf = np.log1p((sum(len(shard.ids) for _, shard in shards) + 1) / (counts + 0.5)).astype(np.float32)
        scratch = np.zeros(max(len(shard.ids) for _, shard in shards), np.float32)
        budget = _POSTINGS_READ // min(max(len(shards), 4), 25)
        for chosen, start, end in zip(picks, queries.starts, queries.starts[1:], strict=False):
            weights = idf[start:end].ravel()
            order = np.argsort(-weights, kind="stable")
            found = [
                matching.gather(
                    bounds[start:end].reshape(-1, 2), weights, order, shard.postings, shard.starts, scratch, budget
                )
                for (_, shard), bounds in zip(shards, lists, strict=True)
            ]
            # The candidates of all shards compete, or a small shard would fill places with poor ones.
            kept = list(zip(shards, matching.shortlist(found), strict=True))
            words, lengths = map(
                np.concatenate, zip(*(matching.words_of(e, s.words, s.starts) for (_, s), e in kept), strict=True)
            )
            rows = matching.choose(queries.words[start:end], idf[start:end], words, lengths.cumsum(), wanted)
            places = np.hstack([[np.full(len(e), number), s.ids[e], s.parts[e]] for (number, s), e in kept])
            chosen += map(_Pick, *places[:, rows[:, 0].astype(np.int64)].tolist(), rows[:, 1:].tolist(), strict=True)
        return picks
