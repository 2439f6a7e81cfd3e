"""A phrase-based model behind the translator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita import Translator
from sobita.alignment import METHODS
from sobita.core.errors import ModelError
from sobita.core.records import Pair
from sobita.phrase.training import train


@pytest.mark.parametrize("alignment", METHODS)
def test_each_alignment_learns_to_reorder(corpus, alignment):
    unseen = [pair for pair in corpus(400) if "lampe noire" not in pair.source]
    model = train({"": unseen}, "fr", "en", alignment=alignment)[0]
    assert Translator("fr", "en", model=model).translate("Elle vend une lampe noire.").text == "She sells a black lamp."


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Il vend la xyzzy.", "He sells the xyzzy."),
        ("Il vend la voitures.", "He sells the car."),
        ("Il vend la maisonporte.", "He sells the house door."),
        ("Il vend la Voiturin.", "He sells the Voiturin."),
        ("la porte", "the door"),
        ("Porte", "Door"),
        ("IL OUVRE LA PORTE.", "HE OPENS THE DOOR."),
        ("Il voit la porte. Il vend la fleur.", "He sees the door. He sells the flower."),
        ("Il cherche {name} dans la maison.", "He seeks {name} in the house."),
        ("Marie voit la <b>porte</b> <i>rouge</i>.", "Marie sees the <i>red</i> <b>door</b>."),
    ],
)
def test_unknown_words_letter_case_and_protected_text(model, source, expected):
    assert Translator("fr", "en", model=model).translate(source).text == expected


@given(
    st.lists(st.sampled_from(["la", "porte", "rouge", "%s", "%d", "3,5", "(", ")", "日本", "￭", "<s>", "é", '"', "."]))
)
def test_any_text_keeps_its_placeholders_in_order(model, words):
    text = " ".join(words)
    translation = Translator("fr", "en", model=model).translate(text)
    assert [part[0] for part in translation.text.split("%")[1:]] == [part[0] for part in text.split("%")[1:]]
    assert not translation.problems


def test_a_glossary_replaces_keeps_and_forbids(corpus, tmp_path):
    model = train({"": corpus(300) + corpus(60, 1, lampe="light")}, "fr", "en")[0]
    rows = [
        "source\ttarget\trule",
        "porte\tfront gate\tuse",
        "fleur\t\tkeep",
        "lampe\tlamp\tforbid",
        "table\tdesk\tforbid",
    ]
    (tmp_path / "terms.tsv").write_text("\n".join(rows))
    translate = Translator("fr", "en", model=model, glossary=tmp_path / "terms.tsv").translate
    assert translate("Il voit la porte et la fleur.").text == "He sees the front gate and the fleur."
    assert translate("Il vend la lampe.").text == "He sells the light."
    assert translate("Il vend la table.").text == "He sells the table."
    assert translate("Marie voit la porte rouge.").terms[0].target == "front gate"


def test_a_correction_serves_the_next_sentence(model):
    translator = Translator("fr", "en", model=model, memory="mine", create=True)
    assert translator.translate("Il vend la voiture.").text == "He sells the car."
    translator.learn("Il voit la voiture.", "He sees the motor coach.")
    translator.learn("Il ouvre la fenêtre.", "He opens the window.")
    exact, similar, new = translator.translate(["Il voit la voiture.", "Il vend la voiture.", "Il cherche la fenêtre."])
    assert (exact.text, exact.origin) == ("He sees the motor coach.", "exact")
    assert (similar.text, similar.origin) == ("He sells the motor coach.", "adapted")
    assert new.text == "He seeks the window."


def test_a_pair_that_is_one_term_serves_inside_a_sentence(model):
    translator = Translator("fr", "en", model=model).with_pairs([Pair("Maison", "Cottage")], "mine")
    assert translator.translate("Il vend la maison et la porte.").text == "He sells the cottage and the door."


def test_threads_do_not_change_the_output(model, corpus):
    sources = [pair.source for pair in corpus(150, 5)]
    one, many = (Translator("fr", "en", model=model, threads=threads).translate(sources) for threads in (1, 4))
    assert one == many


def test_other_languages_are_refused(model):
    with pytest.raises(ModelError, match="translates fr to en, not en to fr"):
        Translator("en", "fr", model=model)
