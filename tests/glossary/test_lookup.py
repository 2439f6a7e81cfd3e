import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.records import AppliedTerm, Term
from sobita.core.slots import slot
from sobita.glossary.lookup import Lookup

WORKSPACE = Term("workspace", "Werkraum")


def lookup(*terms, source="en", target="de"):
    return Lookup([[Term(*term) for term in terms]], source, target)


def matched(glossary, sentence):
    return [sentence[constraint.start : constraint.end] for constraint in glossary.constraints(sentence)]


def forms(entry, translation, sentence, **languages):
    (constraint,) = lookup((entry, translation), **languages).constraints(sentence)
    return constraint.forms


@pytest.mark.parametrize(
    ("entry", "sentence", "expected"),
    [
        ("workspace", "Workspace settings apply to this workspace.", ["Workspace", "workspace"]),
        ("workspace", f"{slot(0)}workspaces{slot(1)}", ["workspaces"]),
        ("workspace", "the workspace’s name", ["workspace"]),
        ("port", "The report is important.", []),
        ("port", "It was ported.", []),
        ("IT", "Ask IT about it. It helps.", ["IT"]),
        ("USB", "a usb stick", ["usb"]),
        ("API", "two APIs", ["APIs"]),
        ("HTTP", "Use HTTPS", []),
        ("settings", "Set the setting.", []),
        ("new", "the news", []),
        ("child", "two children", ["children"]),
        ("shelf", "two shelves", ["shelves"]),
        ("zorbox", "two zorboxes", ["zorboxes"]),
        ("real-time clock", "real time  clocks", ["real time  clocks"]),
        ("point of view", "points of view", ["points of view"]),
        ("file name", f"a file. Name it, file {slot(0)} name, file - name", []),
        ("file", "file_name, file.txt", []),
        ("mail", "an e-mail", []),
        ("C", "C++ and C# but C, not c", ["C"]),
        ("C++", "C and C++", ["C++"]),
        ("café", unicodedata.normalize("NFD", "a Café"), [unicodedata.normalize("NFD", "Café")]),
    ],
)
def test_whole_words_match_across_case_and_inflection(entry, sentence, expected):
    assert matched(lookup((entry, "Werkraum")), sentence) == expected


@pytest.mark.parametrize(
    ("language", "entry", "sentence", "expected"),
    [
        ("de", "virtuelle Maschine", "mit virtuellen Maschinen", ["virtuellen Maschinen"]),
        ("de", "Zauberraum", "drei Zauberräume", ["Zauberräume"]),
        (
            "fr",
            "espace de travail",
            "l’espace de travail, les espaces de travail",
            ["espace de travail", "espaces de travail"],
        ),
        ("ja", "ポート", "レポートとポートを開く", ["ポート"]),
        ("zh", "工作区", "打开工作区设置", ["工作区"]),
        ("ko", "작업공간", "작업공간을 열다", ["작업공간을"]),
        ("eu", "karpeta", "karpetak eta karpetagilea", ["karpetak"]),
    ],
)
def test_other_source_languages(language, entry, sentence, expected):
    assert matched(lookup((entry, "workspace"), source=language, target="en"), sentence) == expected


def test_the_longest_term_wins_wherever_it_starts():
    glossary = lookup(("new address", "Anschrift"), ("address book entry", "Kontakt"), ("book", "Buch"))
    assert matched(glossary, "a new address book entry for the book") == ["address book entry", "book"]


def test_exact_form_and_case_outrank_and_earlier_glossaries_outrank_both():
    general = [Term("glass", "Glas"), Term("glasses", "Brille"), Term("Turkey", "Türkei"), Term("turkey", "Pute")]
    sentence = "glasses from Turkey"
    assert [c.targets for c in Lookup([general], "en", "de").constraints(sentence)] == [("Brille",), ("Türkei",)]
    assert Lookup([[Term("glass", "Becher")], general], "en", "de").constraints(sentence)[0].targets == ("Becher",)


@pytest.mark.parametrize(
    ("target", "singular", "plural"),
    [
        ("Werkraum", "Werkraum Werkraums Werkraumes", "Werkräume Werkräumen"),
        ("Zauberraum", "Zauberraum Zauberraums Zauberraumes", "Zauberräume Zauberräumen"),
        ("IMAP-Server", "IMAP-Server IMAP-Servers", "IMAP-Server IMAP-Servern"),
        ("Anschluss", "Anschluss Anschlusses", "Anschlüsse Anschlüssen"),
        ("Kunde", "Kunde Kunden", "Kunden"),
        ("Nummer", "Nummer", "Nummern"),
        ("Auto", "Auto Autos", "Autos"),
        ("Einstellungen", "Einstellungen", "Einstellungen"),
        ("Sobita", "Sobita", "Sobita"),
    ],
)
def test_german_nouns_follow_the_number_of_the_source(target, singular, plural):
    assert forms("workspace", target, "one workspace") == tuple(singular.split())
    assert forms("workspace", target, "three workspaces") == tuple(plural.split())


@pytest.mark.parametrize(
    ("language", "target", "plural"),
    [
        ("de", "virtuelle Maschine", ("virtuelle Maschinen", "virtuellen Maschinen", "virtueller Maschinen")),
        ("de", "Liste der Dateien", ("Listen der Dateien",)),
        ("fr", "espace de travail", ("espaces de travail",)),
        ("fr", "nouveau réseau local", ("nouveaux réseaux locaux",)),
        ("fr", "mot-clé", ("mots-clés",)),
        ("it", "disco rigido", ("dischi rigidi",)),
        ("it", "file", ("file",)),
        ("es", "aplicación virtual", ("aplicaciones virtuales",)),
        ("ja", "作業領域", ("作業領域",)),
    ],
)
def test_plural_phrases(language, target, plural):
    assert forms("workspace", target, "three workspaces", target=language) == plural


def test_verbs_conjugate_and_labels_lose_their_capital():
    assert {"speichern", "speichert", "gespeichert"} <= set(forms("save", "Speichern", "It was saved"))
    assert "Speichern" not in forms("save", "Speichern", "It was saved")
    assert {"enregistrez", "enregistrée"} <= set(forms("save", "enregistrer", "Save it", target="fr"))
    assert forms("folder", "Dossier", "the folder", target="fr")[0] == "dossier"
    assert forms("data", "Daten", "the data") == ("Daten",)
    assert forms("Werkraum", "workspace", "drei Werkräume", source="de", target="en") == ("workspaces",)


@pytest.mark.parametrize(
    ("target", "found", "missed"),
    [
        ("Werkraum", "WERKRÄUME werkraums Werkraumeinstellungen Standardwerkraum", "Raum Werk"),
        ("Port", "Ports Portnummer Serverport", "Report Transport Export Support Portal Portugal Sport"),
        ("Ende", "Zeilenende", "folgende Legende Kalender Absender"),
        ("Adresse", "Adressbuch Mailadressen", "adressieren"),
        ("Bild", "Bildgröße Hintergrundbilder", "Bildung Ausbildung Schild"),
        ("Auto-Filter", "Autofilter Auto-Filtern", "Filter"),
        ("MIT", "MIT", "mit"),
    ],
)
def test_find_accepts_compounds_but_no_chance_substring(target, found, missed):
    glossary = lookup(("thing", target))
    (constraint,) = glossary.constraints("thing")
    text = f"{missed} {found}".replace(" ", ", ")
    assert [text[start:end] for start, end in glossary.find(constraint, text)] == found.split()


def test_a_verb_is_found_when_it_falls_in_two():
    glossary = lookup(("apply", "anwenden"))
    assert not glossary.check("Apply it", "Wenden Sie es an")[1]
    assert glossary.check("Apply it", "Wenden Sie es")[1]
    assert not lookup(("add", "Hinzufügen")).check("Adds pixels", "Fügt Pixel hinzu")[1]


@pytest.mark.parametrize(
    ("verb", "participle"),
    [("aktivieren", "aktiviertem"), ("einrichten", "eingerichteten"), ("schließen", "geschlossene")],
)
def test_participles_decline(verb, participle):
    assert participle in forms("close", verb, "the closed file")


def test_check_counts_once_per_occurrence():
    glossary = lookup(WORKSPACE, ("settings", "Einstellungen"), ("studio", "Werkraum"))
    applied, problems = glossary.check("Workspace settings of this workspace", "Werkraum-Einstellungen des Bereichs")
    assert applied == [AppliedTerm("Workspace", "Werkraum"), AppliedTerm("settings", "Einstellungen")]
    assert [(problem.kind, problem.text) for problem in problems] == [("term", "workspace")]
    assert not glossary.check("workspace settings", "Werkraumeinstellungen")[1]
    assert len(glossary.check("a workspace and a studio", "ein Werkraum")[1]) == 1


def test_several_targets_are_all_allowed():
    glossary = lookup(("folder", "Ordner"), ("folder", "Verzeichnis"))
    assert glossary.constraints("a folder")[0].targets == ("Ordner", "Verzeichnis")
    assert not glossary.check("folder to folder", "Ordner in Verzeichnisse")[1]


def test_a_kept_name_is_not_the_everyday_word():
    glossary = lookup(("Windows", "", "keep"), ("Sobita", "Sobita", "keep"))
    constraints = glossary.constraints("Close the windows of sobita on Windows")
    assert [constraint.forms for constraint in constraints] == [("sobita",), ("Windows",)]
    assert glossary.check("on Windows", "unter Fenstern")[1]


def test_forbidden_targets():
    glossary = lookup(("account", "Konto"), ("account", "Benutzerkonto", "forbid"), ("login", "Login", "forbid"))
    account, login = glossary.constraints("account login")
    assert (login.targets, login.forms, login.forbidden) == ((), (), ("Login",))
    assert glossary.find(account, "Benutzerkonten") == []
    assert glossary.find_forbidden(account, "Benutzerkonten") == [(0, 14)]
    assert not glossary.check("account login", "Kontoanmeldung")[1]
    assert [problem.text for problem in glossary.check("account login", "Konto-Login")[1]] == ["login"]


def test_a_forbidden_word_may_be_part_of_the_allowed_one_or_translate_another_term():
    glossary = lookup(("account", "Benutzerkonto"), ("account", "Konto", "forbid"), ("balance", "Konto"))
    assert not glossary.check("the account and the balance", "das Benutzerkonto und das Konto")[1]
    assert len(glossary.check("the account", "das Konto")[1]) == 2


def test_an_earlier_glossary_overrules_a_ban_and_its_ban_overrules_a_later_target():
    use, ban = [WORKSPACE], [WORKSPACE._replace(rule="forbid")]
    assert Lookup([use, ban], "en", "de").constraints("workspace")[0][2:5:2] == (("Werkraum",), ())
    assert Lookup([ban, use], "en", "de").constraints("workspace")[0][2:5:2] == ((), ("Werkraum",))


PIECES = st.sampled_from(["file", "files", "Name", "IT", "saved", "Raum", "ß", "İ", "-", " ", " ", "’", "区", slot(0)])
TEXTS = st.lists(PIECES, max_size=5).map("".join) | st.text(max_size=8)


@given(st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from(["use", "keep", "forbid"])), max_size=5), TEXTS)
def test_constraints_never_overlap_and_every_form_is_found(terms, filler):
    glossary = lookup(*terms)
    sentence = " ".join([filler, *(term[0] for term in terms)])
    end = 0
    for constraint in glossary.constraints(sentence):
        assert end <= constraint.start < constraint.end <= len(sentence)
        end = constraint.end
        assert bool(constraint.targets) == bool(constraint.forms)
        for form in constraint.forms:
            assert glossary.find(constraint._replace(forbidden=()), form)
    glossary.check(sentence, filler)
