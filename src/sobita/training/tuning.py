"""Fit the rate of instance-based adaptation to a model and a memory."""

import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sobita.core.engine import Engine, Sentence
from sobita.core.errors import InputError
from sobita.core.records import Pair, Progress
from sobita.memory.retrieval import Memories
from sobita.metrics.similarity import nearest
from sobita.store import Memory
from sobita.text.examples import sides
from sobita.text.terms import term_key
from sobita.training.instance import RATES, InstanceEngine, save_rate, tuned_path
from sobita.training.judging import bleu_of
from sobita.training.samples import bare_sentences

_FACTORS = (1.0, 0.5, 1.5, 0.25, 2.0, 4.0, 0.0)  # of the default rate; among equals the first wins
ROUNDS = len(_FACTORS)
_FEWEST_MATCHES = 10
_SENTENCE_WORDS = 5


class Tunable(Protocol):
    """A `Translator`."""

    engine: Engine

    @property
    def memories(self) -> list[Memory]: ...


class Tuning(NamedTuple):
    rate: float
    bleu: dict[float, float]
    """By rate, on the sentences that have a match. A rate of 0 is no adaptation."""
    path: Path


def tune(
    translator: Tunable, dev: Iterable[Pair] | None = None, *, size: int = 300, progress: Progress | None = None
) -> Tuning:
    """Find the rate with the best BLEU, and keep it for the translator's model and first memory.

    Without `dev`, up to `size` sentences of that memory are translated, each with its own pairs hidden.
    """
    engine = translator.engine
    if not isinstance(engine, InstanceEngine) or not translator.memories:
        raise InputError("fitting the rate needs instance-based adaptation and a memory")
    languages, first = engine.generic.languages, translator.memories[0]
    pairs = bare_sentences(_sample(list(first), size) if dev is None else dev, *languages)
    found = Memories(translator.memories).examples([text for text, _ in pairs])
    sentences, references = [], []
    for (text, reference), examples in zip(pairs, found, strict=True):
        others = [one for one in examples if term_key(sides(one, *languages)[0]) != term_key(text)]
        if nearest(text, others, *languages):
            sentences.append(Sentence(text, others))
            references.append(reference)
    if len(sentences) < _FEWEST_MATCHES:
        raise InputError(
            f"{len(sentences)} sentences have a similar pair in the memory; fitting the rate needs {_FEWEST_MATCHES}"
        )
    scores = {}
    for rate in (round(RATES[engine.options.variant] * factor, 6) for factor in _FACTORS):
        scores[rate] = bleu_of(engine.at_rate(rate), sentences, references, languages[1])
        if progress:
            progress(1)
    best = max(scores, key=scores.__getitem__)
    path = tuned_path(engine.generic.model, first.uid, engine.options.variant)
    save_rate(path, best)
    return Tuning(best, dict(sorted(scores.items())), path)


def _sample(pairs: Sequence[Pair], size: int) -> list[Pair]:
    """Sentences before labels, which say little about the rate."""
    shuffled = random.Random(0).sample(pairs, len(pairs))
    return sorted(shuffled, key=lambda pair: len(pair.source.split()) < _SENTENCE_WORDS)[:size]
