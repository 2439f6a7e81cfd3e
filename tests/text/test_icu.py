import pytest
from fake_engines import echo, sentences, translate

from sobita.core.errors import LimitError
from sobita.text.checks import problems

FILES = "You have {n, plural, one {# file} other {# files}} in {folder}."


def test_branches_are_whole_sentences_with_a_sample_number():
    assert sentences(FILES) == ["You have 1 file in §0.", "You have 5 files in §0."]
    translation = translate(FILES, "In §0 ist eine Datei.", "In §0 sind 5 Dateien.")
    assert translation == "In {folder} {n, plural, one {ist # Datei} other {sind # Dateien}}."


def test_the_target_language_decides_the_categories():
    text = "{n, plural, =0 {No files} one {# file} other {# files}}"
    assert sentences(text, target="pl") == ["No files", "1 file", "2 files", "5 files", "1.5 files"]
    assert translate(text, "Brak", "1 plik", "2 pliki", "5 plików", "1,5 pliku", target="pl") == (
        "{n, plural, =0 {Brak} one {# plik} few {# pliki} many {# plików} other {# pliku}}"
    )
    assert echo(text, target="ja") == "{n, plural, =0 {No files} other {# files}}"


def test_a_wording_for_one_does_not_serve_twenty_one():
    translation = echo("{n, plural, one {One file} other {# files}}", target="ru")
    assert translation.startswith("{n, plural, =1 {One file} one {# files} few")


def test_ordinals():
    text = "{n, selectordinal, one {#st try} two {#nd try} few {#rd try} other {#th try}}"
    assert sentences(text) == ["25th try"]
    assert translate(text, "25. Versuch") == "{n, selectordinal, other {#. Versuch}}"


@pytest.mark.parametrize(
    "text",
    [
        "{g, select, female {She has {n, plural, one {# cat} other {# cats}}} other {They left}}",
        "{a, plural, one {# file} other {# files}} in {b, plural, one {# folder} other {# folders}}",
        "{n, plural, offset:1\n  =1 {Just you}\n  one {You and # other}\n  other {You and # others}\n}",
        "Ticket #7 has {n, plural, one {# reply} other {# replies}}",
        "It''s '{'here'}': {n, plural, one {<b>#</b> cat} other {<b>#</b> cats}}",
        "{g, select, male {} other {}}",
    ],
)
def test_structure_and_layout_are_kept(text):
    assert echo(text) == text
    assert problems(text, text) == []


def test_choices_in_different_sentences_each_take_their_own():
    text = "I see {a, plural, one {# cat} other {# cats}}. You see {b, select, x {me} other {us}}."
    assert sentences(text) == ["I see 1 cat.", "I see 5 cats.", "You see me.", "You see us."]


def test_an_apostrophe_does_not_quote_a_placeholder():
    assert translate("{g, select, other {From {name}}}", "D'§0", target="fr") == "{g, select, other {D''{name}}}"


def test_a_malformed_choice_is_copied_and_reported():
    text = "See {n, plural, one # file other {# files}}"
    assert translate(text, "Siehe §0") == "Siehe {n, plural, one # file other {# files}}"
    assert "malformed" in problems(text, text)[0].message


def test_limits():
    with pytest.raises(LimitError, match="nested"):
        sentences("{a, select, other {" * 50 + "x" + "}}" * 50)
    with pytest.raises(LimitError, match="branches"):
        sentences("{a, plural, other {" * 6 + "x" + "}}" * 6, target="ar")
