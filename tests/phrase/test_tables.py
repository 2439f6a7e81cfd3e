import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError
from sobita.phrase import extraction, mixture, moses, tokens
from sobita.phrase.corpus import Bitext, Text
from sobita.phrase.table import MAX_LENGTH, index, row_keys
from sobita.phrase.training import train
from sobita.phrase.vocabulary import Vocabulary


def bitext(sentences):
    sides = zip(*sentences, strict=True)
    parts = [
        Text(np.array([item for one in side for item in one], np.int32), np.cumsum([0, *map(len, side)]))
        for side in sides
    ]
    return Bitext(*parts[:2], parts[2]._replace(words=parts[2].words.astype(np.int16).reshape(-1, 2)))


def extracted(corpus):
    return extraction.occurrences(corpus, np.zeros(20, np.uint64), np.zeros(20, np.uint64))


def entries(lines):
    fields = [[field.strip() for field in line.split("|||")] for line in lines]
    return {(row[0], row[1]): (list(map(float, row[2].split())), row[3]) for row in fields}


@pytest.mark.parametrize("seed", range(25))
def test_extraction_finds_every_consistent_pair_of_spans(seed):
    rng = random.Random(seed)
    rows, columns = rng.randint(1, 10), rng.randint(1, 10)
    links = [(i, j) for i in range(rows) for j in range(columns) if rng.random() < 0.5 / (1 + (i - j) ** 2)]
    expected = Counter()
    for a, m, c, n in product(range(rows), range(1, MAX_LENGTH + 1), range(columns), range(1, MAX_LENGTH + 1)):
        inside = [(a <= i < a + m, c <= j < c + n) for i, j in links]
        if a + m <= rows and c + n <= columns and (True, True) in inside and all(x == y for x, y in inside):
            expected[a, c, m, n] += 1
    found = extracted(bitext([(range(rows), range(columns), links)]))
    assert Counter(row[1:5] for row in found.tolist()) == expected


def test_the_four_scores_are_relative_frequencies_and_lexical_weights():
    one, two, both = [(0, 0)], [(0, 0), (0, 1)], [(0, 1), (1, 0)]
    corpus = bitext([([1], [1], one)] * 30 + [([1], [2, 3], two)] * 10 + [([2, 3], [4, 1], both)] * 10)
    rows = extraction.scored(corpus, extracted(corpus))
    assert rows["scores"][0] == pytest.approx([30 / 40, 30 / 40, 30 / 40, 30 / 50])
    assert rows["scores"][1] == pytest.approx([1, 1, 10 / 40, 10 / 50 * 10 / 50])


@pytest.mark.parametrize(
    ("case", "weights"), [(1, [[0.5, 0.5]] * 4), (2, [[0.1, 0.9], [0.1, 1], [0.2, 0.8], [0.5, 0.5]])]
)
def test_interpolation_equals_tmcombine(shared, case, weights):
    folder, vocabularies = shared / "data/oracles/tmcombine", (Vocabulary(), Vocabulary())
    reader = moses.Reader(*vocabularies)
    tables = [reader.phrases(folder / f"model{n}/model/phrase-table") for n in (1, 2)]
    rows = mixture.interpolate(tables, [row_keys(table, *reader.words) for table in tables], np.array(weights))
    rows = rows[: len(tables[0])] if case == 1 else rows  # that case keeps only the first model's pairs
    found = entries(moses.format_table(index(rows, *reader.words), *vocabularies))
    expected = entries((folder / f"phrase-table_test{case}").read_text().splitlines())
    assert found.keys() == expected.keys()
    for pair, (scores, links) in expected.items():
        assert found[pair] == (pytest.approx(scores, rel=2e-5), links)


def test_fitted_weights_have_the_least_perplexity_on_a_grid():
    rng = np.random.default_rng(0)
    chances = rng.random((200, 3)) ** 3 * (rng.random((200, 3)) < [0.8, 0.5, 0.4])
    known = chances[chances.any(axis=1)]
    grid = np.array([(a, b, 101 - a - b) for a in range(1, 100) for b in range(1, 101 - a)]) / 101
    assert np.log(known @ mixture.fit_weights(chances)).sum() >= np.log(known @ grid.T).sum(axis=0).max() - 1e-3


def test_the_pairs_to_weigh_on_give_no_phrases_or_ngrams(corpus):
    corpora = {"a": corpus(100), "b": corpus(100, 1)}
    model, _ = train(corpora, "fr", "en", weigh_on=corpus(30, 2, porte="gate"))
    gate = model.target_vocabulary.ids["gate"]
    assert gate not in model.table.target_words
    assert np.count_nonzero(model.language_model.ngrams["word"] == gate) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a ||| b", "expected source"),
        ("a ||| b ||| 0.1 0.2", "expected 4 scores, found 2"),
        ("a ||| b ||| -1 -1 -1 -1", "not logarithms"),
        ("a ||| b ||| 1 1 1 1 ||| 0-1", "0-1 is not a link"),
        ("a [X] ||| b [X] ||| 1 1 1 1", "hierarchical"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(tmp_path, line, message):
    (tmp_path / "table").write_text(f"c ||| d ||| 1 1 1 1\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        moses.Reader(Vocabulary(), Vocabulary()).phrases(tmp_path / "table")


@given(st.lists(st.text("abÉ1.,'’-()?%«»<>|&/…", min_size=1), min_size=1), st.sampled_from(["en", "fr"]))
def test_words_join_to_the_text_and_survive_moses_escapes(chunks, language):
    words = tokens.words(" ".join(chunks), language)
    assert tokens.join(words) == " ".join(chunks)
    assert [moses.unescape(moses.escape(word)) for word in words] == words
