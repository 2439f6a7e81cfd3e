import random
from itertools import product

import numpy as np
import pytest
from sacrebleu.metrics import BLEU

from sobita.metrics.evaluation import evaluate
from sobita.metrics.scorer import Scorer


def corpus(size, seed=0):
    rng = random.Random(seed)
    return [" ".join(str(rng.randrange(50)) for _ in range(rng.randint(6, 12))) for _ in range(size)]


def spoiled(texts, rate, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < rate else word for word in text.split()) for text in texts]


def test_identical_systems_get_one_and_a_clear_gain_gets_nearly_zero():
    references = corpus(80)
    poor, good = spoiled(references, 0.4, 1), spoiled(references, 0.1, 2)
    result = evaluate(Scorer(references), {"poor": [poor], "copy": [poor], "good": [good]})
    assert {score.p for score in result.row("poor").scores.values()} == {None}
    assert {score.p for score in result.row("copy").scores.values()} == {1}
    assert all(result.row("good").scores[name].p < 0.001 for name in ("BLEU", "chrF", "METEOR", "TER"))


def test_p_is_that_of_trying_every_swap():
    references = corpus(8)
    first, second = spoiled(references, 0.3, 1), spoiled(references, 0.2, 2)
    gaps = []
    for swaps in product((1, -1), repeat=len(references)):
        sides = zip(*((a, b)[::swap] for a, b, swap in zip(first, second, swaps, strict=True)), strict=True)
        one, other = (BLEU().corpus_score(side, [references]).score for side in sides)
        gaps.append(abs(one - other))
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-9)
    result = evaluate(Scorer(references, metrics=()), {"first": [first], "second": [second]})
    assert 0.02 < exact < 0.98
    assert result.row("second").scores["BLEU"].p == pytest.approx(exact, abs=0.02)


def test_the_interval_is_as_wide_as_sacrebleus():
    references = corpus(200)
    output = spoiled(references, 0.3, 1)
    ours = evaluate(Scorer(references, metrics=()), {"a": [output]}).row("a").scores["BLEU"]
    theirs = BLEU().corpus_score(output, [references], n_bootstrap=1000)
    assert ours.low < ours.score < ours.high
    assert (ours.high - ours.low) / 2 == pytest.approx(theirs._ci, rel=0.15)


def test_runs_give_a_mean_and_a_deviation_and_a_copied_run_proves_nothing():
    references = corpus(40)
    runs = [spoiled(references, 0.3, seed) for seed in range(3)]
    scorer = Scorer(references, metrics=())
    each = [scorer.score(run)["BLEU"] for run in runs]
    estimate = evaluate(scorer, {"a": runs}).row("a").scores["BLEU"]
    assert (estimate.score, estimate.s_opt) == pytest.approx((np.mean(each), np.std(each, ddof=1)))
    once, thrice = (evaluate(scorer, {"a": runs[:1] * n, "b": runs[1:2] * n}).row("b").scores["BLEU"] for n in (1, 3))
    assert once.p == thrice.p


def test_a_domains_row_is_the_score_of_its_segments():
    references = corpus(30)
    output, domains = spoiled(references, 0.3, 1), ["law", "chat", ""] * 10
    result = evaluate(Scorer(references), {"a": [output]}, domains)
    assert [(row.domain, row.segments) for row in result.rows] == [(None, 30), ("chat", 10), ("law", 10)]
    scores = {name: estimate.score for name, estimate in result.row("a", "law").scores.items()}
    assert scores == pytest.approx(Scorer(references[::3]).score(output[::3]))


def test_multevals_published_table(shared):
    folder = shared / "data/oracles/multeval"

    def lines(name):
        return (folder / name).read_text("utf-8").removesuffix("\n").split("\n")

    names = "baseline", "sys1", "sys2"
    systems = {name: [lines(f"hyps.lc.tok.en.{name}.opt{run}") for run in range(3)] for name in names}
    result = evaluate(Scorer(lines("refs.test2010.lc.tok.en.0"), metrics=["ter"], tokenize="none"), systems)
    published = {
        "baseline": {"BLEU": (18.5, 0.3, 0.1), "TER": (65.7, 0.4, 0.2), "length": (107.5, 0.4, 0.1)},
        "sys1": {"BLEU": (18.8, 0.3, 0.3), "TER": (64.8, 0.4, 0.6), "length": (107.7, 0.3, 0.7)},
    }
    for system, row in published.items():
        for name, figures in row.items():
            ours = result.row(system).scores[name]
            assert (ours.score, ours.s_sel, ours.s_opt) == pytest.approx(figures, abs=0.3)
            assert name == "TER" or round(ours.score, 1) == figures[0]
    assert result.row("sys1").scores["BLEU"].p < 0.05
    assert {score.p for score in result.row("sys2").scores.values()} == {1}
