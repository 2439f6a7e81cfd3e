"""Refit the gate to a model and a memory, from the memory itself or from a dev set."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Sentence
from sobita.core.errors import InputError
from sobita.core.records import Pair, Progress
from sobita.memory.retrieval import EXAMPLES, Memories
from sobita.neural.engine import NeuralEngine
from sobita.neural.fitting import Steps, fit, loss
from sobita.neural.gate import Gate, read_gate
from sobita.neural.kernels.lanes import IMPOSSIBLE
from sobita.neural.scheduler import Job
from sobita.neural.search import Search
from sobita.neural.vocabulary import ID_MASK
from sobita.text.examples import sentence_pairs

SAMPLE = 2000
FEWEST = 20
_AT_ONCE = 200
_FOLDS = 5
_CROSS_VALIDATED_BELOW = 1000
_PULLS = (30.0, 3.0, 0.3)
"""How firmly the weights are held to the default gate's. Less data needs a firmer hold."""


class Lesson(NamedTuple):
    """A bare sentence and what the gate should have written. Without a `target`, the model's own output is right."""

    sentence: Sentence
    target: str | None


class Tuned(NamedTuple):
    """`before` and `after` are perplexities on sentences that the fit did not see."""

    gate: Gate
    sentences: int
    folds: int
    before: float
    after: float


def tune(engine: NeuralEngine, memories: Memories, dev: Sequence[Pair] = (), progress: Progress | None = None) -> Tuned:
    """The gate that does best on held-out sentences, which may be the default one."""
    lessons = make_lessons(engine, memories, dev or sample(memories, SAMPLE))
    # On what the model knows by heart, the gate would learn to ignore the memory.
    new = [lesson for lesson in lessons if (lesson.sentence.text, lesson.target or "") not in (engine.learned or ())]
    recorded = record(engine, new, progress)
    if len(recorded) < FEWEST:
        needed = f"tuning needs {FEWEST} sentences with a similar pair in the memory, and has {len(recorded)}"
        raise InputError(needed + "; those that the model was fine-tuned on do not count" * (len(new) < len(lessons)))
    return refitted(recorded)


def refitted(recorded: list[Steps]) -> Tuned:
    random.Random(0).shuffle(recorded)
    folds = _FOLDS if len(recorded) < _CROSS_VALIDATED_BELOW else 1
    start = read_gate()

    def refit(steps: Steps, pull: float | None) -> Gate:
        return start if pull is None else fit(start, steps, epochs=4, rate=1e-3, pull=pull)

    losses: dict[float | None, float] = dict.fromkeys([None, *_PULLS], 0.0)
    for fold in range(folds):
        seen = Steps.join([steps for i, steps in enumerate(recorded) if i % _FOLDS != fold])
        unseen = Steps.join(recorded[fold::_FOLDS])
        for pull in losses:
            losses[pull] += loss(refit(seen, pull), unseen) / folds
    best = min(losses, key=losses.__getitem__)
    return Tuned(refit(Steps.join(recorded), best), len(recorded), folds, np.exp(losses[None]), np.exp(losses[best]))


def sample(memories: Memories, count: int, seed: int = 0) -> list[Pair]:
    """Pairs drawn with a chance that grows with their length, as if a word were drawn."""
    generator, drawn = random.Random(seed), []
    for _, examples in memories.pages():
        pairs = dict.fromkeys(example.pair for example in examples)
        drawn += [(generator.expovariate(min(len(pair.source), 150)), pair) for pair in pairs]
        if len(drawn) > 2 * count:
            drawn = sorted(drawn)[:count]
    return [pair for _, pair in sorted(drawn)[:count]]


def make_lessons(engine: NeuralEngine, memories: Memories, pairs: Sequence[Pair]) -> list[Lesson]:
    sides = [side for pair in pairs for side in sentence_pairs(pair, *engine.languages).values()]
    return with_examples(engine, memories, sides)


def with_examples(engine: NeuralEngine, memories: Memories, sides: Sequence[tuple[str, str]]) -> list[Lesson]:
    """Bare sentence pairs with their examples, among which neither they nor their duplicates are."""
    lessons = []
    for (text, target), examples in zip(
        sides, memories.examples([text for text, _ in sides], EXAMPLES + 3), strict=True
    ):
        others = [one for one in examples if one.similarity < 0.7 or _gist(engine.sides(one)[0]) != _gist(text)]
        lessons.append(Lesson(Sentence(text, others[:EXAMPLES]), target))
    return lessons


def record(engine: NeuralEngine, lessons: Sequence[Lesson], progress: Progress | None = None) -> list[Steps]:
    """What the gate sees at each token of each lesson that has examples."""
    recorded = []
    for first in range(0, len(lessons), _AT_ONCE):
        jobs = [_force(engine, lesson) for lesson in lessons[first : first + _AT_ONCE]]
        recorded += [future.result() for future in engine.scheduler.submit(jobs, urgent=False)]
        if progress:
            progress(len(jobs))
    return [steps for steps in recorded if steps]


def _gist(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def _force(engine: NeuralEngine, lesson: Lesson) -> Job[Steps | None]:
    vocabulary, opening = engine.model.vocabulary, engine.prompt.opening
    source = vocabulary.encode_source(lesson.sentence.text, engine.prompt)
    if len(source.ids) > engine.longest:
        return None
    if lesson.target is None:
        yield [plain := Search(engine.setting, source, (), 1, (opening,))]
        target = tuple(plain.ended[0].tokens)
    else:
        target = vocabulary.whole_target(lesson.target, source, engine.prompt)
    search = Search(engine.setting, source, lesson.sentence.examples, 1, (target,))
    search.observations = []
    yield [search]
    if not search.observations[len(opening) :]:
        return None
    features, tokens, scores = (np.stack(rows[len(opening) :]) for rows in zip(*search.observations, strict=True))
    written = np.array(search.ended[0].tokens[len(opening) :]) & ID_MASK
    return Steps(features, scores, (tokens == written[:, None]) & (scores > IMPOSSIBLE / 2))
