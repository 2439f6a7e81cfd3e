from itertools import pairwise

import numpy as np
import pytest

from sobita import Translator
from sobita.core.errors import InputError
from sobita.core.records import Pair
from sobita.metrics.scorer import Scorer
from sobita.metrics.standard import bleu
from sobita.phrase import mert, tuning
from sobita.phrase.training import train


@pytest.mark.parametrize("seed", range(20))
def test_no_point_of_a_dense_grid_beats_the_line_search(seed):
    rng = np.random.default_rng(seed)
    starts = np.cumsum([0, *rng.integers(1, 30, 12)])
    scores, slopes = rng.normal(size=(2, starts[-1])).astype(np.float32)
    if seed % 2:  # counts, such as the word penalty, give parallel lines
        slopes = slopes.round()
    lengths = rng.integers(8, 14, (starts[-1], 1))
    counted = lengths - np.arange(4)
    statistics = np.hstack([lengths, np.full_like(lengths, 11), rng.integers(1, counted), counted]).astype(np.int16)

    def at(steps):
        heights = scores + steps[:, None] * slopes
        picks = [start + heights[:, start:end].argmax(axis=1) for start, end in pairwise(starts)]
        return bleu(statistics[np.array(picks)].sum(axis=0).astype(float))

    step, score = mert.line_search(scores, slopes, statistics, starts)
    assert at(np.array([step]))[0] == pytest.approx(score)
    assert score >= at(np.tan(np.linspace(-1.5707, 1.5707, 20_000))).max() - 1e-9


def test_tuning_counts_bleu_as_the_scorer_does(model, corpus):
    dev = [
        (source, [target.replace(" the ", " well-known "), target.replace("He ", "He isn't one who ")])
        for source, target, _ in corpus(30, 1, porte="gate")
        if "%s" not in source  # one word to the decoder, two to the scorer
    ]
    dev = list(dict(dev).items())
    outputs = [each.text for each in Translator("fr", "en", model=model).translate([source for source, _ in dev])]
    expected = Scorer([references for _, references in dev], metrics=()).score(outputs)["BLEU"]
    assert 20 < expected < 90
    assert tuning.tune(model, dev, runs=1).before == pytest.approx(expected)


def test_tuning_learns_what_the_dev_set_prefers_on_any_number_of_threads(corpus):
    def terse(pairs):
        return [Pair(source, target.replace(" the ", " ")) for source, target, _ in pairs]

    model = train({"both": corpus(250) + terse(corpus(60, 1))}, "fr", "en")[0]
    dev = [(source, [target]) for source, target, _ in terse(corpus(40, 2))]
    tuned = tuning.tune(model, dev, runs=2)
    assert max(tuned.runs) > tuned.before + 20
    translator = Translator("fr", "en", model=model.with_weights(tuned.weights))
    assert translator.translate("Il vend la lampe et la fleur.").text == "He sells lamp and flower."
    assert np.array_equal(tuning.tune(model, dev, runs=2, threads=3).weights, tuned.weights)


def test_folds_cover_the_set_and_keep_paraphrases_together():
    dev = [("a", ["1"]), ("b", ["2"]), ("c", ["3", "1"]), ("d", ["3"]), ("B", ["4"]), ("e", ["5"])]
    (rest, first), (others, second) = tuning.cross_validation(dev, 2)
    assert (first, second) == ([0, 2, 3], [1, 4, 5])
    assert (rest, others) == ([dev[n] for n in second], [dev[n] for n in first])
    with pytest.raises(InputError, match="4 folds need"):
        tuning.cross_validation(dev, 4)
