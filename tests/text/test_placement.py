import re

import pytest
from fake_engines import echo, sentences, translate


@pytest.mark.parametrize(
    ("text", "script", "expected"),
    [
        ("<b>The door is open.</b>", "Die Tür ist offen.", "<b>Die Tür ist offen.</b>"),
        ("<b>The door is open</b>.", "Die Tür=door ist offen.", "<b>Die Tür ist offen</b>."),
        (
            'I bought a <i>red</i> car for my <a href="/people?id=7">sister</a>.',
            "Meiner=my Schwester=sister kaufte=bought ich=I ein=a rotes=red Auto=car.",
            'Meiner <a href="/people?id=7">Schwester</a> kaufte ich ein <i>rotes</i> Auto.',
        ),
        (
            "See <b>the <i>red</i> car</b> now",
            "Voir=See la=the voiture=car rouge=red vite=now",
            "Voir <b>la voiture <i>rouge</i></b> vite",
        ),
        (
            "Read <b>the very long book</b> now",
            "Lies=Read das=the sehr=now lange=long Buch=book jetzt=now",
            "Lies <b>das sehr lange Buch</b> jetzt",
        ),
        ("Click <b>Save</b>", "Klicke=Click auf=Save Sichern=Save", "Klicke auf <b>Sichern</b>"),
        ("It is _very good_ now", "Nun=now sehr=very gut=good", "Nun _sehr gut_"),
        ("<b>Today</b> we go", "Wir=we gehen=go heute=Today", "Wir gehen <b>heute</b>"),
        ("Ask <b>{name}</b> about it", "Dazu bitte gleich §0", "Dazu bitte gleich <b>{name}</b>"),
        ("Visit <b>Tallinn</b> in the spring", "Im Frühling Tallinn", "Im Frühling <b>Tallinn</b>"),
        ("one <b>two</b> three", "eins zwei drei", "eins <b>zwei</b> drei"),
        ('Say <b>"yes"</b>, please', "Sag=Say bitte=please „ja=yes“", "Sag bitte <b>„ja“</b>"),
        ("Drink H<sub>2</sub>O daily", "Täglich H2O trinken", "Täglich H<sub>2</sub>O trinken"),
        ("The report<g>7</g> came", "Es kam=came der Bericht=report", "Es kam der Bericht<g>7</g>"),
        ("<g1>red </g1><g2>car</g2>", "une voiture=car rouge=red", "<g2>une voiture </g2><g1>rouge</g1>"),
        ("<x1/>We go now.<x2/>", "Jetzt=now gehen=go wir=We.", "<x1/>Jetzt gehen wir.<x2/>"),
        ("<x1/> files were lost", "Verloren: §0 Dateien", "Verloren: <x1/> Dateien"),
        ("Exchange rate<x1/>July", "Kurs=rate Juli=July", "Kurs<x1/>Juli"),
        ("A <b>x <i>y</b> z</i> w", "§3 a §2 b §1 c §0", "<b> a <i> b </b> c </i>"),
        ("Open the <ph>door</ph>", "Tür=door auf=Open", "<ph>Tür</ph> auf"),
        ("Read [the guide](a.md) **now**", "Jetzt=now Hilfe=guide lesen=Read", "**Jetzt** [Hilfe](a.md) lesen"),
        (
            'Turn <bpt i="1">&lt;b&gt;</bpt>it<ept i="1">&lt;/b&gt;</ept>',
            "Es=it drehen=Turn",
            '<bpt i="1">&lt;b&gt;</bpt>Es<ept i="1">&lt;/b&gt;</ept> drehen',
        ),
    ],
)
def test_tags_follow_their_words(text, script, expected):
    assert translate(text, script) == expected


def test_a_pair_may_span_sentences():
    translation = translate("We <b>go. Stay</b> here.", "Wir=We gehen=go.", "Bleib=Stay du=Stay hier=here.")
    assert translation == "Wir <b>gehen. Bleib du</b> hier."


def test_blocks_end_sentences():
    text = "<h1>Title</h1><ul><li>One<br>two</li></ul><script>let a = 1;</script><name>Ann</name><job>Cook</job>"
    assert sentences(text) == ["Title", "One", "two", "Ann", "Cook"]
    assert echo(text) == text


def test_very_deep_nesting_keeps_its_order():
    text = "a " + "<b>" * 2000 + "word" + "</b>" * 2000
    assert echo(text) == text


def test_real_markup_reaches_the_engine_bare_and_comes_back(shared):
    for line in (shared / "data/markup.en-de/dev.tsv").read_text(encoding="utf-8").splitlines():
        source = line.split("\t")[0]
        assert not any("id=" in sentence for sentence in sentences(source))
        assert re.findall(r"<[^>]*>|[^\s<]", echo(source)) == re.findall(r"<[^>]*>|[^\s<]", source)
