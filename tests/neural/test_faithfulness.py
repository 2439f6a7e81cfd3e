"""Nothing dropped or invented, and terms always right, with t5-small."""

import json
import re

import pytest

CLEAN = [("Apply the changes", "Änderungen übernehmen"), ("Discard the changes", "Änderungen verwerfen")]


def test_similar_pairs_lend_their_wording_and_letters_that_the_model_lacks(german):
    result = german([*CLEAN, ("Save the file", "Datei speichern")]).translate("Discard changes")
    assert (result.text, result.origin) == ("Änderungen verwerfen", "adapted")
    assert result.matches[0].source == "Discard the changes"


@pytest.mark.parametrize(
    ("pair", "text", "wanted", "unwanted"),
    [
        (("The trial ends in 14 days.", "Die Testphase endet in 14 Tagen."), "The trial ends in 30 weeks.", "30", "14"),
        (("Wait 10 minutes, please.", "Bitte 10 Minuten warten."), "Wait some minutes, please.", "Minuten", "10"),
        (("Send the report to Anna.", "Den Bericht an Anna senden."), "Send the report to Peter.", "Peter", "Anna"),
        (("Firefox must be restarted.", "Firefox muss neu starten."), "It must be restarted.", "neu", "Firefox"),
        (("The file was found.", "Die Datei wurde gefunden."), "The file was not found.", "nicht", "$^"),
        (("The file was not sent.", "Die Datei wurde nicht gesendet."), "The file was sent.", "Datei", "nicht"),
        (("Apply the changes", "Änderungen übernehmen"), "Apply all changes", "[Aa]lle", "$^"),
        (("Open the folder", "Ordner öffnen"), "Open the window", "Fenster", "Ordner"),
        (("Open the folder", "Ordner öffnen"), "Open the door", "Tür", "Ordner"),
        (("Open the folder", "Ordner öffnen"), "Open the new folder", "[Nn]eue", "$^"),
        (("Turn left at the station.", "Am Bahnhof links abbiegen."), "Turn right at the station.", "rechts", "links"),
        (("Turn left at the station.", "Am Bahnhof links abbiegen."), "Turn left at the church.", "Kirche", "Bahnhof"),
        (("Close the door", "Tür schließen"), "Close the door and call your sister tomorrow", "Schwester", "$^"),
    ],
)
def test_a_near_match_brings_nothing_of_its_own(german, pair, text, wanted, unwanted):
    output = german([pair]).translate(text).text
    assert re.search(wanted, output)
    assert not re.search(unwanted, output)


def test_a_stored_sentence_is_used_within_a_longer_text(german):
    output = german([("Thank you.", "Besten Dank auch!")]).translate("It is <b>ready</b>.  Thank you.\n").text
    assert output.endswith(".  Besten Dank auch!\n")


@pytest.mark.parametrize("text", ["", " \t", "742", "3.5 %", "---", "%s", "https://example.org"])
def test_text_without_words_is_copied(german, text):
    result = german().translate(text)
    assert (result.text, result.origin) == (text, "copied")


@pytest.mark.parametrize("word", ["Friday", "Cancel", "yes", "Settings", "Kubernetes", "OK", "a"])
def test_one_word_gives_a_word_or_two(german, word):
    assert 1 <= len(german().translate(word).text.split()) <= 2


@pytest.mark.parametrize(
    ("terms", "text", "pattern"),
    [
        ([("board", "Tafel")], "She cleaned two boards.", "zwei Tafeln"),
        ([("folder", "Mappe")], "The folder is empty.", "^Die Mappe ist leer"),
        ([("car", "Kiste")], "The car is red, and my car is blue.", "^Die Kiste .* meine Kiste "),
        ([("change", "Änderung")], "This change is small.", "^Diese Änderung ist"),
        ([("Cloud Sync", "", "keep")], "Turn on Cloud Sync today.", "Cloud Sync"),
        ([("computer", "Computer", "forbid")], "The computer is old.", "^(?!.*Computer).* alt"),
        ([("dog", "Köter"), ("dog", "Hund")], "The dog sleeps.", "^Der Hund"),
    ],
)
def test_terms_are_written_in_place_and_fit_the_sentence(german, terms, text, pattern):
    result = german(terms=terms).translate(text)
    assert re.search(pattern, result.text)
    assert not result.problems


def test_the_glossary_outranks_near_matches_but_not_an_exact_one(german):
    translator = german([("Open the folder", "Ordner öffnen")], [("folder", "Mappe")])
    near, exact = translator.translate(["Open the new folder", "Open the folder"])
    assert "Ordner" not in near.text
    assert [(term.source, term.target) for term in near.terms] == [("folder", "Mappe")]
    assert (exact.text, [problem.kind for problem in exact.problems]) == ("Ordner öffnen", ["term"])


def test_the_shared_cases(german, shared):
    cases = [json.loads(line) for line in (shared / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
    failed = {}
    for case in (case for case in cases if "file" not in case):
        output = german(case.get("memory"), case.get("glossary")).translate(case["source"]).text
        if (
            not all(text in output for text in case.get("must_contain", ()))
            or any(text in output for text in case.get("must_not_contain", ()))
            or not re.search(case.get("must_match", ""), output)
        ):
            failed[case["id"]] = output
    assert cases
    assert not failed


def test_an_article_agrees_with_a_noun_from_the_memory(german):
    pairs = [("Add a board", "Eine Pinnwand anlegen"), ("Enter a board name", "Namen für eine Pinnwand eingeben")]
    pairs += [("Delete this board", "Diese Pinnwand löschen"), ("Only a board", "Nur eine Pinnwand")]
    assert "diese Pinnwand" in german(pairs).translate("Do you really want to delete this board?").text
