import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF, TER

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Term
from sobita.metrics.meteor import align
from sobita.metrics.scorer import Scorer

WORDS = st.lists(st.sampled_from(["the", "The", "cat", "cats", "sat", "on", "a", "mat.", "x,y", "Öl"]), max_size=12)
TEXT = WORDS.map(" ".join)
REFERENCE = TEXT.filter(bool)


@given(st.lists(st.tuples(TEXT, REFERENCE, REFERENCE), min_size=1, max_size=5), st.booleans(), st.booleans())
def test_scores_and_signatures_are_sacrebleus(rows, two, lowercase):
    output, *references = zip(*rows, strict=True)
    references = references[: 1 + two]
    scorer = Scorer(list(zip(*references, strict=True)), "en", lowercase=lowercase)
    ours = scorer.score(output)
    for name, metric in {"BLEU": BLEU(lowercase=lowercase), "chrF": CHRF(lowercase=lowercase), "TER": TER()}.items():
        assert ours[name] == pytest.approx(metric.corpus_score(output, references).score, abs=1e-9)
        assert scorer.signatures[name] == metric.get_signature().format()


@given(TEXT, REFERENCE)
def test_sentence_bleu_is_sacrebleus(output, reference):
    scorer = Scorer([reference], metrics=())
    expected = BLEU(effective_order=True).sentence_score(output, [reference]).score
    assert scorer.sentence_bleu(scorer.statistics([[output]]))[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("given", "wanted"), [(30, 34), (70, 28), (12, 90), (1, 120), (2, 130), (65, 65)])
def test_ter_is_sacrebleus_where_its_band_and_its_limits_bind(given, wanted):
    rng = random.Random(given)
    reference = [str(rng.randrange(60)) for _ in range(wanted)]
    output = (reference[wanted // 2 :] + reference * 3)[:given]
    output, reference = " ".join(output), " ".join(reference)
    assert Scorer([reference]).score([output])["TER"] == pytest.approx(TER().sentence_score(output, [reference]).score)


def test_unspaced_scripts_are_scored_by_character():
    output, reference = ["请打开这个文件夹。"], ["请关闭这个文件夹。"]
    scores = Scorer(reference, "zh-Hans").score(output)
    assert scores["BLEU"] == pytest.approx(BLEU(tokenize="zh").corpus_score(output, [reference]).score)
    assert scores["TER"] == pytest.approx(100 * 2 / 9)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("the cat sat on the mat", 1 - 0.5 * (1 / 6) ** 3),
        ("on the mat the cat sat", 1 - 0.5 * (2 / 6) ** 3),
        ("The cats sat on the mats", 1 - 0.5 * (1 / 6) ** 3),  # stems
        ("the cat was sat on the mat", 10 * (6 / 7) / (1 + 9 * 6 / 7) * (1 - 0.5 * (2 / 6) ** 3)),
        ("dogs bark", 0),
        ("", 0),
    ],
)
def test_meteor_on_paper(output, expected):
    scorer = Scorer([["birds fly", "the cat sat on the mat"]], "en")
    assert scorer.score([output])["METEOR"] == pytest.approx(100 * expected)


@given(WORDS, WORDS)
def test_meteor_pairs_every_word_that_it_can(output, reference):
    matches, chunks = align(output, reference)
    assert matches == sum(min(output.count(word), reference.count(word)) for word in set(output))
    assert bool(matches) <= chunks <= matches


def test_a_blank_among_references_is_none():
    assert Scorer([["a b c d", " "]]).score(["a b"]) == Scorer(["a b c d"]).score(["a b"])


def test_terms_go_by_the_reference_that_suits_the_output():
    terms = [Term("folder", "Ordner"), Term("folder", "Verzeichnis")]
    scorer = Scorer([["ein Ordner", "ein Verzeichnis", "eine Mappe"]], sources=["a folder"], terms=terms)
    assert [scorer.score([text])["terms"] for text in ("Ordner", "Verzeichnis", "Mappe")] == [100, 100, 0]
    assert np.isnan(scorer.score(["Ordner"])["multi-word"])


def test_long_segments_are_refused_only_by_the_metrics_that_align():
    texts = ["short", "word " * 501]
    with pytest.raises(LimitError, match="segment 2 has more than the 500 words"):
        Scorer(texts).score(texts)
    assert Scorer(texts, metrics=["chrf"]).score(texts)["chrF"] == 100
    with pytest.raises(InputError, match="has 1 segments, but there are 2"):
        Scorer(texts).score(["short"])
