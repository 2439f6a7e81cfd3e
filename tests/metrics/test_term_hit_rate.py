import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError
from sobita.core.records import Term
from sobita.metrics.terms import TermHitRate

METRIC = TermHitRate(
    [
        Term("folder", "Ordner"),
        Term("folder", "Verzeichnis"),
        Term("directory", "Verzeichnis"),
        Term("key", "Schlüssel"),
        Term("private key", "privater Schlüssel"),
        Term("address book", "Adressbuch"),
        Term("key", "Taste", "forbid"),
    ]
)


@pytest.mark.parametrize(
    ("source", "output", "reference", "expected"),
    [
        ("a folder", "Ordner Ordner Ordner", "ein Ordner", (1, 1, 0, 0)),  # clipped
        ("folder to folder", "ORDNER", "Ordner zu Ordner", (1, 2, 0, 0)),
        ("a folder", "Verzeichnis", "Ordner", (0, 1, 0, 0)),  # valid, but not the reference's
        ("a folder", "Ordner", "eine Mappe", (0, 0, 0, 0)),  # the reference has no listed translation
        ("a thing", "Ordner", "Ordner", (0, 0, 0, 0)),
        ("a folder", "Unterordner, Ordners", "Ordner", (0, 1, 0, 0)),
        ("a private key", "geheimer Schlüssel", "privater Schlüssel", (1, 1, 0, 1)),  # nested
        ("Address Book", "Adressbuch", "Adressbuch", (0, 0, 1, 1)),
        ("folder or directory", "Verzeichnis", "Verzeichnis", (1, 1, 0, 0)),
        ("a key", "Taste", "Taste", (0, 0, 0, 0)),
    ],
)
def test_segment_statistics(source, output, reference, expected):
    assert METRIC.statistics(source, output, reference) == expected


def test_the_corpus_score_sums_before_it_divides():
    scores = METRIC.score(
        ["folder to folder", "a private key"], ["Ordner", "Schlüssel"], ["Ordner zu Ordner", "privater Schlüssel"]
    )
    assert scores[:3] == pytest.approx((50, 200 / 3, 0))
    assert METRIC.score([], [], [])[:3] == (None, None, None)
    with pytest.raises(InputError, match="1 sources, 0 outputs"):
        METRIC.score(["a"], [], ["b"])


GERMAN = st.lists(st.sampled_from(["Ordner", "privater", "Schlüssel", "und"])).map(" ".join)


@given(GERMAN, GERMAN)
def test_the_reference_is_perfect_and_nothing_beats_it(output, reference):
    source = "folder and private key"
    ours, best = METRIC.statistics(source, output, reference), METRIC.statistics(source, reference, reference)
    assert ours.single_hits <= best.single_hits == ours.single_terms
    assert ours.multi_hits <= best.multi_hits == ours.multi_terms
