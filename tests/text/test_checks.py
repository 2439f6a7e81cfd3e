import pytest

from sobita.text.checks import problems


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("1,000.5 kg", "1.000,5 kg"),
        ("1,000.5 kg", "1 000,5 kg"),
        ("10,000", "10&nbsp;000"),
        ("4 001", "4001"),
        ("2.50", "2,5"),
        ("at 7:40pm", "um 19.40 Uhr"),
        ("at 7:30 p.m.", "à 19h30"),
        ("from 3 to 5 pm", "von 15 bis 17 Uhr"),
        ("%1x%2", "%1 × %2"),
        ("at 9:00", "um 9 Uhr"),
        ("on 3/4/2020", "am 04.03.2020"),
        ("in 5 states", "in fünf Staaten"),
        ("25", "٢٥"),
        ("%s of %d", "%2$d: %1$s"),
        ("<b>a</b> <i>b</i>", "<i>b</i> <b>a</b>"),
        ("a.txt", "a.txt-Datei"),
        ("{n, plural, one {# a} other {# b}}", "{n, plural, one {# c} few {# d} other {# e}}"),
    ],
)
def test_faithful_translations_have_no_problems(source, translation):
    assert problems(source, translation) == []


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("36 months", "24 Monate", [("number", "36")]),
        ("1.5 kg", "15 kg", [("number", "1.5")]),
        ("1,000 kg", "100 kg", [("number", "1,000")]),
        ("20 by 20", "20", [("number", "20")]),
        ("at 7 am", "um 19 Uhr", [("number", "7")]),
        ("Open {name}", "{Name} öffnen", [("placeholder", "{name}"), ("placeholder", "{Name}")]),
        ("%s has %d", "%d hat %s", [("placeholder", "%s"), ("placeholder", "%d")]),
        ("%d%% done", "%d% fertig", [("placeholder", "%%")]),
        ("<b>a</b>", "</b>a<b>", [("placeholder", "</b>")]),
        ("See https://example.org/1", "Siehe", [("placeholder", "https://example.org/1")]),
        ("{n, plural, other {cats}}", "Katzen", [("placeholder", "{n, plural,")]),
    ],
)
def test_faults_are_named(source, translation, expected):
    assert [(problem.kind, problem.text) for problem in problems(source, translation)] == expected
