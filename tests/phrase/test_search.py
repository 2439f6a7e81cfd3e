"""The decoder against a search of every derivation, scored from the definitions."""

import random
from collections import defaultdict

import numpy as np
import pytest

from sobita.phrase import features
from sobita.phrase.corpus import Text
from sobita.phrase.decoder import Task, decode
from sobita.phrase.options import Options, Phrase
from sobita.phrase.search import Limits
from sobita.phrase.tokens import Token


def random_task(model, rng, size, in_order=()):
    def phrase():
        words = tuple(rng.choices([*model.target_vocabulary.words[3:12], "stranger"], k=rng.randint(1, 2)))
        logs = [-3 * rng.random() for _ in range(10)]
        return Phrase(words, tuple(logs[:4]), tuple(logs[4:]), rng.random(), rng.random() < 0.1)

    spans = [(start, end) for start in range(size) for end in range(start + 1, min(size, start + 3) + 1)]
    proposals = [(a, b, phrase()) for a, b in spans for _ in range(rng.randint(b - a == 1, 2))]
    options = Options.in_table(model.table, np.zeros(0, np.int32), model.target_vocabulary).plus(proposals)
    return Task("x" * size, [Token("x", n, n + 1) for n in range(size)], options, np.array(in_order, int)), proposals


def derivations(proposals, left, limit, in_order, last_end=0):
    if not left:
        yield []
    for start, end, phrase in proposals:
        span = set(range(start, end))
        if not span <= left or abs(start - last_end) > limit or (start > min(left) and end - min(left) > limit):
            continue
        if not (span & in_order and min(left & in_order) < start):
            for rest in derivations(proposals, left - span, limit, in_order, end):
                yield [(start, end, phrase), *rest]


def scored(model, path, size):
    values = np.zeros(features.FEATURES)
    words = [word for *_, phrase in path for word in phrase.words]
    numbers = model.target_vocabulary.find(words)
    values[features.LANGUAGE_MODEL] = model.language_model.chances(Text(numbers, np.array([0, len(words)]))).sum()
    values[features.WORDS], values[features.PHRASES] = -len(words), len(path)
    for (a, b, last), (start, end, phrase) in zip([(0, 0, None), *path], [*path, (size, None, None)], strict=True):
        kind = 0 if start == b else 1 if end == a else 2
        if last:
            values[7 + kind] += last.reordering[3 + kind]
        if phrase:
            values[4 + kind] += phrase.reordering[kind]
            values[:4] += phrase.scores
            values[features.DISTORTION] -= abs(start - b)
            values[features.BACK_OFF] -= phrase.back_off
            values[features.COPY] -= phrase.copy
    return tuple(words), values


def spelled(task, path):
    rows = task.options.rows[path[path >= 0]]
    return tuple(word for row in rows for word in task.options.spelled(row["target"], row["length"]))


@pytest.mark.parametrize("seed", range(40))
def test_the_best_translations_are_those_of_exhaustive_search(model, seed):
    rng = random.Random(seed)
    size, limit = rng.randint(1, 5), rng.choice([0, 2, 3, 6])
    in_order = sorted(rng.sample(range(size), rng.randint(0, size))) if seed % 2 else []
    task, proposals = random_task(model, rng, size, in_order)
    weights = features.default_weights() + np.random.default_rng(seed).normal(0, 0.3, features.FEATURES)
    best = defaultdict(lambda: -np.inf)
    for path in derivations(proposals, set(range(size)), limit, set(in_order)):
        words, values = scored(model, path, size)
        best[words] = max(best[words], values @ weights)
    expected = sorted(best.values(), reverse=True)[:10]

    unpruned = Limits(limit, 100, 20_000, 5000, np.inf)
    found = decode(model, task, weights, 10, unpruned)
    assert found.scores == pytest.approx(expected, abs=1e-3)
    assert [best[spelled(task, path)] for path in found.options] == pytest.approx(expected, abs=1e-3)
    assert found.features @ weights == pytest.approx(expected, abs=1e-3)
    assert decode(model, task, weights, 1, unpruned).scores == pytest.approx(expected[:1], abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_narrowest_search_covers_each_word_of_a_long_sentence_once(model, seed):
    rng = random.Random(seed)
    in_order = sorted(rng.sample(range(150), 40))
    task, _ = random_task(model, rng, 150, in_order)
    weights = np.random.default_rng(seed).normal(0, 1, features.FEATURES)
    path = decode(model, task, weights, 1, Limits(6, 1, 1, 1, 0.0)).options[0]
    order = [word for row in task.options.rows[path[path >= 0]] for word in range(row["start"], row["end"])]
    assert sorted(order) == list(range(150))
    assert [word for word in order if word in in_order] == in_order
