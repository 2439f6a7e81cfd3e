from itertools import product

import numpy as np
import pytest
import safetensors.numpy

from sobita.core.errors import InputError, StoreError
from sobita.memory.retrieval import Memories
from sobita.neural import keys, tuning
from sobita.neural.fitting import Steps, blank_gate, fit, gradients, loss
from sobita.neural.gate import DEFAULT_GATE, Gate, tuned_path

VERBS = {"Open": "aufmachen", "Close": "zumachen", "Delete": "wegtun", "Copy": "vervielfachen", "Move": "rücken"}
NOUNS = {"file": "Akte", "folder": "Mappe", "window": "Luke", "image": "Abbild", "list": "Reihe", "page": "Blatt"}
PAIRS = [(f"{verb} the {noun}", f"{NOUNS[noun]} {VERBS[verb]}") for verb, noun in product(VERBS, NOUNS)]


def made_up_steps(count):
    random = np.random.default_rng(0)
    features = random.normal(size=(count, 12, 64)).astype(np.float32)
    scores = np.log(random.dirichlet(np.ones(13), count)[:, :12]).astype(np.float32)
    return Steps(features, scores, np.eye(12, dtype=bool)[features[..., 3].argmax(axis=1)])


def test_gradients_are_the_slope_of_the_loss():
    steps, weights = made_up_steps(50), dict(Gate.load(DEFAULT_GATE).weights)
    steps = steps._replace(features=steps.features / 10)
    for name, gradient in gradients(weights, steps).items():
        nudge = 1e-3 * gradient / np.linalg.norm(gradient)
        above, below = (loss(Gate(weights | {name: weights[name] + sign * nudge}), steps) for sign in (1, -1))
        assert (above - below) / 2e-3 == pytest.approx(np.linalg.norm(gradient), rel=0.05)


def test_fitting_finds_the_telling_feature():
    steps = made_up_steps(1000)
    assert loss(fit(blank_gate(), steps, epochs=30, rate=0.02), steps) < loss(blank_gate(), steps) / 2


def test_a_gate_of_another_format_is_refused(tmp_path):
    safetensors.numpy.save_file(dict(blank_gate().weights), tmp_path / "gate", {"version": "99"})
    with pytest.raises(StoreError, match="format 99"):
        Gate.load(tmp_path / "gate")


def test_tuning_hides_each_pair_from_itself_and_is_used_afterwards(german):
    translator = german(PAIRS)
    engine, memories = translator.engine, Memories(translator.memories)
    for lesson in tuning.make_lessons(engine, memories, tuning.sample(memories, 10)):
        assert lesson.sentence.examples
        assert lesson.sentence.text not in [example.pair.source for example in lesson.sentence.examples]
    tuned = tuning.tune(engine, memories)
    assert (tuned.sentences, tuned.folds) == (30, 5)
    assert tuned.after < tuned.before
    tuned.gate.save(tuned_path(engine.model.identity, translator.memories[0].uid))
    assert german(memory=translator.memories).engine.setting.gate.fingerprint == tuned.gate.fingerprint


def test_too_few_pairs_cannot_be_tuned_on(german):
    translator = german(PAIRS[:5])
    with pytest.raises(InputError, match="needs 20 sentences"):
        tuning.tune(translator.engine, Memories(translator.memories))


def test_the_key_cache_stays_within_its_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "MOST_BYTES", 1 << 20)
    file = keys._File(tmp_path / "keys.sqlite")
    for first in range(0, 2000, 10):
        file.put({hash: keys.Keys(b"f" * 500, b"s" * 2000) for hash in range(first, first + 10)})
    file.close()
    assert (tmp_path / "keys.sqlite").stat().st_size < 1.2 * keys.MOST_BYTES
    assert list(file.get([0, 1999])) == [1999]
