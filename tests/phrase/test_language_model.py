import math
import random
from collections import Counter

import numpy as np
import pytest

from sobita.core.errors import InputError
from sobita.formats.exchange.lines import write_text
from sobita.phrase import arpa, kneser_ney, moses
from sobita.phrase.corpus import Text
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.vocabulary import END, Vocabulary

WORDS = ["the", "|", "<slot>", "'s", "&amp;", "õun", *(f"w{n}" for n in range(150))]
ARPA = """\\data\\
ngram 1=3
ngram 2=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.3\tcat\t-0.2

\\2-grams:
-0.1\t<s> cat

\\end\\
"""


def sentences(count, seed):
    rng = random.Random(seed)
    return [rng.choices(WORDS, [n**-1.5 for n in range(1, 157)], k=rng.randint(1, 9)) for _ in range(count)]


def text(numbered):
    return Text(np.concatenate(numbered).astype(np.int32), np.cumsum([0, *map(len, numbered)]))


def estimated(mixed=False, order=5):
    vocabulary = Vocabulary()
    training = text([vocabulary.add(words) for words in sentences(600, 0)])
    parts = [(range(100), 0.7), (range(100, 600), 0.3)] if mixed else None
    return kneser_ney.estimate(training, len(vocabulary), parts, order), vocabulary


def chances(ngrams, vocabulary, tested):
    return LanguageModel.build(ngrams).chances(text([vocabulary.find(words) for words in tested]))


@pytest.mark.parametrize("mixed", [False, True])
def test_kenlm_reads_the_arpa_file_and_gives_the_same_scores(tmp_path, mixed):
    kenlm = pytest.importorskip("kenlm")
    ngrams, vocabulary = estimated(mixed)
    write_text(tmp_path / "lm.arpa", arpa.format_arpa(ngrams, vocabulary))
    oracle = kenlm.Model(str(tmp_path / "lm.arpa"))
    tested = [*sentences(100, 1), *sentences(20, 0), ["the", "unheard", "the"]]
    expected = [score for words in tested for score, *_ in oracle.full_scores(" ".join(map(moses.escape, words)))]
    assert oracle.order == 5
    assert chances(ngrams, vocabulary, tested) / math.log(10) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("mixed", [False, True])
def test_the_chances_after_any_history_sum_to_one(mixed):
    ngrams, vocabulary = estimated(mixed)
    model = LanguageModel.build(ngrams)
    for history in map(list, map(vocabulary.find, [[], *sentences(4, 0), *sentences(4, 1)])):
        following = [0, *range(END, len(vocabulary))]
        logs = model.chances(text([[*history, word] for word in following])).reshape(len(following), -1)[:, -2]
        assert np.exp(logs).sum() == pytest.approx(1, abs=1e-4)


def test_bigrams_follow_chen_and_goodman():
    def smoothed(counts, lower):
        n = Counter(counts.values())
        y = n[1] / (n[1] + 2 * n[2])
        discount = [0, *(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))]

        def chance(history, word):
            own = {key[-1]: count for key, count in counts.items() if key[:-1] == history}
            spare = sum(discount[min(count, 3)] for count in own.values())
            return (own.get(word, 0) - discount[min(own.get(word, 0), 3)] + spare * lower(word)) / sum(own.values())

        return chance

    ngrams, vocabulary = estimated(order=2)
    bigrams = Counter(pair for s in sentences(600, 0) for pair in zip(["<s>", *s], [*s, "</s>"], strict=True))
    unigram = smoothed(Counter(pair[1:] for pair in bigrams), lambda word: 1 / (len(vocabulary) - 1))
    bigram = smoothed(bigrams, lambda word: unigram((), word))
    words = ["w3", "the", "the", "w20", "õun"]
    expected = [bigram((last,), word) for last, word in zip(["<s>", *words], [*words, "</s>"], strict=True)]
    assert np.exp(chances(ngrams, vocabulary, [words])) == pytest.approx(expected, rel=1e-4)


def test_a_written_model_reads_back(tmp_path):
    ngrams, vocabulary = estimated()
    write_text(tmp_path / "lm.arpa.gz", arpa.format_arpa(ngrams, vocabulary))
    tested = sentences(50, 1)
    read = chances(*arpa.read_arpa(tmp_path / "lm.arpa.gz"), tested)
    assert read == pytest.approx(chances(ngrams, vocabulary, tested), abs=1e-4)


def test_a_foreign_file_with_a_preamble_spaces_and_no_unknown_word(tmp_path):
    (tmp_path / "lm").write_text("made elsewhere\n" + ARPA.replace("\t", " "), newline="\r\n")
    logs = chances(*arpa.read_arpa(tmp_path / "lm"), [["cat", "dog"]]) / math.log(10)
    assert logs == pytest.approx([-0.1, -0.2 - 1, -1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "not a whole ARPA file"),
        ("1=3", "1=4", "line 10: the number of 1-grams"),
        ("<s> cat", "<s> dog", "line 11: .* not listed before"),
        ("-0.3", "0.3", "line 8: expected log probabilities"),
        ("-0.3", "x", "line 8"),
        ("</s>", "cat", "line 8: .* twice"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, old, new, message):
    (tmp_path / "lm").write_text(ARPA.replace(old, new))
    with pytest.raises(InputError, match=message):
        arpa.read_arpa(tmp_path / "lm")
