import pytest
from fake_engines import echo, sentences, shown, translate

from sobita.core.records import Pair
from sobita.core.slots import SLOT, is_numeric, is_ordered
from sobita.text.segment import Segment, bare_pair


@pytest.mark.parametrize(
    "code",
    [
        "%s", "%2$d", "%-5.2f", "%'d", "%lld", "%(name)s", "%1", "%L1", "%n", "%@", "%1$@", "%<PRIu64>", "%H:%M",
        "%APPDATA%", "%{name}", "{name}", "{}", "{0:.2f}", "{first name}", "{d, date, short}", "{{name}}", "{ $name }",
        "{{ user.name | upper }}", "${name}", "$HOME", "$(CC)", "[X12X]", "&copy;", "&lt;", "&lt;b&gt;", "`a < b`",
        "https://example.org/a_(b)?c=1&d=%20", "www.example.org", "example.com/help", "ann.lee+x@example.co.uk",
        "/usr/share/doc", "~/.config/app", "../a.txt", "src/main.py", r"C:\Program Files\App\new.exe", r"\\host\share",
        "settings.json", "--dry-run", "user_id", "👩‍👩‍👧", "🇪🇪", "1️⃣", "<code>x = 1</code>", '<b translate="no">Go</b>',
        '<x id="12"></x>', '<ph id="1">&lt;br/&gt;</ph>', "<x2/>", "<file>", "3f2a" * 10, "\U00100003",
    ],
)  # fmt: skip
def test_a_code_is_one_slot(code):
    assert sentences(f"Then use {code} here.") == ["Then use §0 here."]
    assert translate(f"Then use {code} here.", "Hier §0 nutzen.") == f"Hier {code} nutzen."


@pytest.mark.parametrize(
    "prose",
    [
        "50% of them", "100% sure", "Get 20%off", "Up 5 % a year", "One and/or two", "If a < b and c > d",
        "Our R&D team", "Tom & Jerry", "Barnes&Noble", "It costs $48", "At 10 km/h", "Use TCP/IP", "<no data here>",
        "I <3 it", "The `old' style and `new' style", "Pick {a few plain words}", "See the PDF", "NASA",
        "UNHCR", "Eine 2 %-ige Lösung", "On 3/4/2020 only",
    ],
)  # fmt: skip
def test_prose_is_not_misread(prose):
    assert sentences(prose) == [prose]


@pytest.mark.parametrize(
    "text", ["", "  \n", "742", "3.5 %", "%s: %d", "<b>{name}</b>", "https://example.org", "🎂", "..."]
)
def test_text_without_letters_never_reaches_the_engine(text):
    assert sentences(text) == []
    assert echo(text) == text


def test_slots_say_whether_they_count_and_keep_order():
    (sentence,) = Segment("Take %s %d %1$s {count} {} and {name}", "en", "de").sentences
    assert [(is_numeric(slot), is_ordered(slot)) for slot in SLOT.findall(sentence)] == [
        (False, True), (True, True), (False, False), (True, False), (False, True), (False, False),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "script", "expected"),
    [
        ("%1$s copied %2$d files", "§1 Dateien von §0", "%2$d Dateien von %1$s"),
        ("%s copied %d files", "§1 Dateien von §0", "%s Dateien von %d"),
        ("Open {a} now", "§0 jetzt §0 öffnen §4", "{a} jetzt öffnen"),
        ("The folder {a} is full.", "Der Ordner=folder ist voll.", "Der Ordner {a} ist voll."),
        ("Open it", "Öffnen %s <b>Sie</b>\nes", "Öffnen Sie es"),
        ("Open {a}", "", "Open {a}"),
        ("Page %1 of 5", "Seite §05", "Seite %1 5"),
        ("The https://example.org page", "Die §0-Seite", "Die https://example.org -Seite"),
        ("It is %.1f%% done", "Zu §0 % fertig", "Zu %.1f %% fertig"),
        ("It is %d%% done", "Zu §0 Prozent fertig", "Zu %d %% fertig"),
        ("%s is ten percent done", "§0 ist zu 10 % fertig", "%s ist zu 10 %% fertig"),
        ("Salt &amp; pepper", "Salz und Pfeffer", "Salz &amp; Pfeffer"),
        ("<b>Salt and pepper</b>", "Salz & Pfeffer", "<b>Salz und Pfeffer</b>"),
        ("<b>Research below five</b>", "F&E < 5", "<b>F&amp;E &lt; 5</b>"),
        ("<g1>Research</g1>", "F&E", "<g1>F&E</g1>"),
        ("Say &quot;yes&quot; now", "Sag „ja“ jetzt", "Sag &quot;ja&quot; jetzt"),
        ("Say &quot;yes&quot; now", "Sag jetzt=now ja=yes", "Sag jetzt &quot;ja&quot;"),
        ("It is 10&nbsp;km away", "Bis dort sind es 10 km", "Bis dort sind es 10&nbsp;km"),
        ("Don&#x27;t go", "Geh nicht", "Geh nicht"),
        ("It&#x27;s a caf&eacute;", "C'est un café", "C&#x27;est un caf&eacute;"),
        ("Ready 🎂", "Fertig", "Fertig 🎂"),
    ],
)
def test_restoring(text, script, expected):
    assert translate(text, script) == expected


def test_the_engine_reads_signs_in_plain_form():
    assert sentences("It&#x27;s %d%% &quot;salt&quot; &amp;&nbsp;pepper") == ['It\'s §0% "salt" & pepper']


@pytest.mark.parametrize(
    ("label", "bare", "script", "expected"),
    [
        ("New Win&dow", "New Window", "Neues Fenster", "&Neues Fenster"),
        ("Open _File…", "Open File…", "Datei öffnen…", "Datei ö_ffnen…"),
        ("E_xit", "Exit", "Ändern", "Ä_ndern"),
        ("Show hi_dden files", "Show hidden files", "Verborgene Dateien", "Verborgene _Dateien"),
        ("&Save %s", "Save §0", "§0 ablegen", "%s &ablegen"),
        ("&Cut && paste", "Cut & paste", "Schneiden & kleben", "S&chneiden && kleben"),
        ("<b>&amp;Open</b>", "Open", "Offen", "<b>&amp;Offen</b>"),
        ("&Open...", "Open...", "開く...", "開く(&O)..."),
        ("開く(&O)", "開く", "Open", "&Open"),
        ("Invalid user_id", "Invalid §0", "Falsche §0", "Falsche user_id"),
        ("The _id field is empty.", "The §0 field is empty.", "§0 ist leer.", "_id ist leer."),
    ],
)
def test_accelerators(label, bare, script, expected):
    assert sentences(label) == [bare]
    assert translate(label, script) == expected


@pytest.mark.parametrize(
    ("text", "bare", "script", "expected"),
    [
        ("SAVE THE PDF AS %s", "Save the PDF as §0", "PDF als §0 schließen", "PDF ALS %s SCHLIESSEN"),
        ("LOG IN", "Log in", "Anmelden", "ANMELDEN"),
        ("WARNING", "Warning", "Warnung", "WARNUNG"),
        ("Do NOT open it", "Do not open it", "Öffne=open es nicht", "Öffne es NICHT"),
        ("Use the SUM function", "Use the SUM function", "Nutze SUM", "Nutze SUM"),
    ],
)
def test_capitals(text, bare, script, expected):
    assert sentences(text) == [bare]
    assert translate(text, script) == expected


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Copy {a} to {b}", "Nach {b}: {a}", ("Copy §0 to §1", "Nach §1: §0")),
        ("%s of %s", "%2$s: %1$s", ("§0 of §1", "§1: §0")),
        (" <b>_Open</b> it\n", "Es <b>ö_ffnen</b>", ("Open it", "Es öffnen")),
        ("&File", "ファイル(&F)", ("File", "ファイル")),
        ("Me & you", "Ich &#38; du", ("Me & you", "Ich & du")),
        ("See /en/help", "Siehe /de/hilfe %s", ("See §0", "Siehe §0 §1")),
        ("- OPEN FILE", "- DATEI LADEN", ("Open file", "Datei laden")),
        ("{n, plural, one {# cat} other {# cats}}", "{n, plural, other {# Katzen}}", ("§0 cats", "§0 Katzen")),
    ],
)
def test_bare_pair(source, target, expected):
    bare = bare_pair(Pair(source, target))
    assert tuple(map(shown, bare)) == expected
    assert set(SLOT.findall(bare[0])) <= set(SLOT.findall(bare[1]))
