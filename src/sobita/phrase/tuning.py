"""Tuning a model's weights on a dev set: translate, add the n best to a pool, optimise on it, and repeat."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Sentence
from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair, Progress
from sobita.phrase import bleu, mert, tokens
from sobita.phrase.corpus import MAX_WORDS
from sobita.phrase.decoder import Task, decode, prepare
from sobita.phrase.features import default_weights
from sobita.phrase.model import PhraseModel
from sobita.phrase.search import Limits
from sobita.text.examples import sentence_pairs
from sobita.text.inflection.dictionary import fold
from sobita.text.languages import base

Item = tuple[str, Sequence[str]]
"""A source text and its references."""

RUNS = 5
ROUNDS = 6
MAX_SENTENCES = 10_000
_BEST = 100
_RESTARTS = 2
_SCATTER = 0.15
_CHUNK = 32
_LIMITS = Limits(tries=250, stack=40, margin=6.0)  # narrower than for translating, at little loss to the weights


class Tuned(NamedTuple):
    """The best run's weights, and dev BLEU before tuning and after each run."""

    weights: np.ndarray
    before: float
    runs: tuple[float, ...]


class _Example(NamedTuple):
    task: Task
    coded: np.ndarray
    references: bleu.References


class _Translations(NamedTuple):
    keys: np.ndarray
    features: np.ndarray
    statistics: np.ndarray


def tune(
    model: PhraseModel,
    dev: Sequence[Item],
    *,
    runs: int = RUNS,
    seed: int = 0,
    threads: int = 1,
    progress: Progress | None = None,
) -> Tuned:
    """Every run starts from the default weights. `progress` counts to `runs * ROUNDS`."""
    examples = list(_examples(model, dev))
    chunks = [examples[start : start + _CHUNK] for start in range(0, len(examples), _CHUNK)]
    with ThreadPoolExecutor(threads) as workers:

        def translate(weights: np.ndarray, wanted: int) -> list[_Translations]:
            parts = workers.map(lambda chunk: [_translate(model, one, weights, wanted) for one in chunk], chunks)
            return list(chain.from_iterable(parts))

        first = translate(default_weights(), _BEST)
        rngs = np.random.default_rng(seed).spawn(runs)
        # Runs go side by side too, since one run's optimiser keeps only one core busy.
        with ThreadPoolExecutor(min(threads, runs)) as runners:
            results = list(runners.map(partial(_run, translate, first, progress or (lambda done: None)), rngs))
    best = max(results, key=lambda result: result[0])
    return Tuned(best[1], _top_bleu(first), tuple(score for score, _ in results))


def cross_validation(dev: Sequence[Item], folds: int) -> list[tuple[list[Item], list[int]]]:
    """For each fold, the items to tune on and the numbers of those to test on. With one fold, both are all."""
    own = _folds(dev, folds) if folds > 1 else [0] * len(dev)
    return [
        (
            [item for item, other in zip(dev, own, strict=True) if other != fold or folds == 1],
            [number for number, other in enumerate(own) if other == fold],
        )
        for fold in range(folds)
    ]


def _folds(dev: Sequence[Item], folds: int) -> list[int]:
    """The fold of each item. Items that share a source or a reference stay together, or they would test each other."""
    leaders = list(range(len(dev)))

    def leader(number: int) -> int:
        while leaders[number] != number:
            leaders[number] = leaders[leaders[number]]
            number = leaders[number]
        return number

    firsts: dict[tuple[bool, str], int] = {}
    for number, (source, references) in enumerate(dev):
        for key in ((True, fold(source)), *((False, fold(text)) for text in references)):
            leaders[leader(number)] = leader(firsts.setdefault(key, number))
    groups = defaultdict(list)
    for number in range(len(dev)):
        groups[leader(number)].append(number)
    if len(groups) < folds:
        raise InputError(f"{folds} folds need as many different sentences, and the dev set has {len(groups)}")
    found, sizes = [0] * len(dev), [0] * folds
    for members in groups.values():
        smallest = sizes.index(min(sizes))
        sizes[smallest] += len(members)
        for number in members:
            found[number] = smallest
    return found


def _examples(model: PhraseModel, dev: Sequence[Item]) -> Iterator[_Example]:
    languages, vocabulary = (base(model.source), base(model.target)), model.target_vocabulary
    sentences: dict[str, dict[str, None]] = defaultdict(dict)
    for text, references in dev:
        for reference in references:
            for source, target in sentence_pairs(Pair(text, reference), *languages).values():
                if len(tokens.words(source, languages[0])) <= MAX_WORDS:
                    sentences[source][target] = None
    if not sentences:
        raise InputError(f"the dev set has no usable sentence pairs from {model.source} to {model.target}")
    if len(sentences) > MAX_SENTENCES:
        raise LimitError(f"the dev set has {len(sentences):,} sentences; tune on {MAX_SENTENCES:,} at most")
    known = bleu.codes(vocabulary.words)
    for source, targets in sentences.items():
        task = prepare(model, Sentence(source))
        numbers, strangers = task.options.words, task.options.words >= len(known)
        coded = known[np.where(strangers, 0, numbers)]
        coded[strangers] = bleu.codes(task.options.strangers)[numbers[strangers] - len(known)]
        wanted = [vocabulary.truecase(tokens.words(target, languages[1])) for target in targets]
        yield _Example(task, coded, bleu.References.of(wanted))


def _translate(model: PhraseModel, example: _Example, weights: np.ndarray, wanted: int) -> _Translations:
    paths = decode(model, example.task, weights, wanted, _LIMITS)
    counted = bleu.statistics(paths.options, example.task.options.rows, example.coded, *example.references)
    return _Translations(paths.keys, paths.features, counted)


def _top_bleu(lists: list[_Translations]) -> float:
    return bleu.bleu(np.array([each.statistics[0] for each in lists], np.int64).sum(axis=0))


def _run(
    translate: Callable[[np.ndarray, int], list[_Translations]],
    first: list[_Translations],
    progress: Progress,
    rng: np.random.Generator,
) -> tuple[float, np.ndarray]:
    """The weights that really translated best, which the last need not be: the pool flatters them."""
    weights = default_weights()
    best, lists = (_top_bleu(first), weights), first
    for done in range(1, ROUNDS + 1):
        features = np.concatenate([each.features for each in lists]).T.copy()
        starts = np.cumsum([0, *(len(each.keys) for each in lists)])
        pool = mert.Pool(features, np.concatenate([each.statistics for each in lists]), starts)
        scatter = rng.normal(0, _SCATTER, (_RESTARTS, len(weights))) * mert.varying(pool)
        climbs = [mert.optimise(pool, start, rng) for start in (best[1], *(best[1] + scatter))]
        weights = max(climbs, key=lambda climb: climb[0])[1]
        latest = translate(weights, _BEST if done < ROUNDS else 1)
        best = max(best, (_top_bleu(latest), weights), key=lambda result: result[0])
        lists = list(map(_merged, lists, latest, strict=True))
        progress(1)
    return best


def _merged(old: _Translations, new: _Translations) -> _Translations:
    unseen = ~(new.keys[:, None] == old.keys).any(axis=1)
    return _Translations(*(np.concatenate([kept, added[unseen]]) for kept, added in zip(old, new, strict=True)))
