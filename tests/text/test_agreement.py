import pytest

from sobita.text.agreement import agreeing, head, open_phrase


@pytest.mark.parametrize(
    ("language", "before", "noun", "genders", "expected"),
    [
        ("de", "Ich öffne einen neuen ", "Mappe", (0, 1), ["eine neue Mappe"]),
        ("de", "Das ", "Wagen", (2, 0), ["Der Wagen", "Den Wagen"]),
        ("de", "Es liegt im ", "Ablage", (0, 1), ["in der Ablage"]),
        ("de", "Es liegt in der ", "Fach", (1, 2), ["im Fach"]),
        ("de", "mit meiner alten roten ", "Brett", (1, 2), ["meinem alten roten Brett", "meines alten roten Brett"]),
        ("de", "Der ", "Mappe", (0, 1), ["Die Mappe"]),
        ("fr", "Ouvrez l’", "dossier", (1, 0), ["le dossier"]),
        ("fr", "Le nom du ", "image", (0, 1), ["de l'image"]),
        ("it", "Apri la ", "archivio", (1, 0), ["l'archivio"]),
    ],
)
def test_the_words_before_a_noun_agree_with_it(language, before, noun, genders, expected):
    assert agreeing(open_phrase(before, language), genders[0], noun, genders[1], language) == expected


@pytest.mark.parametrize(("language", "before"), [("de", "Das Haus hat "), ("de", "oder "), ("ja", "その")])
def test_without_a_determiner_nothing_has_to_agree(language, before):
    assert open_phrase(before, language) is None


def test_the_head_of_a_term():
    assert [head(term, "de") for term in ("virtuelle Maschine", "E-Mail-Konto", "speichern")] == [
        "Maschine",
        "Konto",
        None,
    ]
    assert head("espace de travail", "fr") == "espace"
