"""PO, MO, XLIFF and TS."""

import csv
import re
import shutil
import subprocess
from collections import Counter

import pytest
from documents.samples import SAMPLES, FakeTranslator, shout, sources, translated
from lxml import etree

from sobita.bulk.job import Job, Options
from sobita.core.errors import InputError
from sobita.core.records import Pair, Skipped
from sobita.formats.documents import FORMATS, format_of, read_pairs

TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo\n"
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgid "Done\n"
msgstr ""
"""


def program(name):
    return (
        shutil.which(name, path="/usr/lib/qt6/bin:/usr/lib/qt5/bin")
        or shutil.which(name)
        or pytest.skip(f"needs {name}")
    )


def pairs(tmp_path, name, text, source="en", target="de"):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return list(read_pairs(tmp_path / name, source, target))


def xliff(body, version="1.2"):
    if version == "1.2":
        body = f'<file original="a" source-language="en" target-language="de"><body>{body}</body></file>'
        return f'<xliff version="1.2" xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">{body}</xliff>'
    return f'<xliff version="2.0" srcLang="en"><file id="f"><unit id="1">{body}</unit></file></xliff>'


def unit(number, source, target=""):
    return f'<trans-unit id="{number}"><source>{source}</source>{target}</trans-unit>'


def slavic(text):
    return {"2 files": "2 pliki", "5 files": "5 plików", "21 files": "21 plik"}.get(text, shout(text))


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", ["ONE FILE", "%d plików"]),
        ("pl", ["ONE FILE", "%d pliki", "%d plików"]),
        ("ru", ["%d plik", "%d pliki", "%d plików"]),  # the first form also serves 21
        ("ja", ["%d plików"]),
        ("fr", ["ONE FILE", "%d plików"]),
    ],
)
def test_a_template_gets_each_plural_form_by_example(target, forms, tmp_path):
    output = translated("a.pot", TEMPLATE, slavic, target=target)
    assert re.findall(r'msgstr\[\d\] "(.*)"', output) == forms
    assert f'"Language: {target}\\n"' in output
    assert output.count("fuzzy") == 2 and "#, fuzzy, c-format" in output and "charset=UTF-8" in output
    command = [program("msgfmt"), "--check", "--use-fuzzy", "-o", tmp_path / "a.mo", "-"]
    subprocess.run(command, input=output.encode(), check=True)


def test_a_templates_english_plural_rule_is_replaced_but_no_other():
    english = TEMPLATE.replace("INTEGER", "2").replace("EXPRESSION", "(n != 1)")
    assert "nplurals=3" in translated("a.pot", english, target="pl")
    assert "nplurals=4" in translated("a.pot", english.replace("=2", "=4"), target="pl")


def test_a_spelled_out_example_falls_back_on_the_placeholder():
    assert '"%d FILES"' in translated("a.pot", TEMPLATE, lambda text: shout(text.replace("5", "five")))


def test_existing_and_fuzzy_translations_stay_and_only_reviewed_ones_teach():
    text = 'msgid "A"\nmsgstr "a"\n\n#, fuzzy\nmsgid "B"\nmsgstr "b"\n\n'
    text += 'msgctxt "x"\nmsgid "A"\nmsgstr ""\n\nmsgctxt "x"\nmsgid "B"\nmsgstr ""\n'
    assert re.findall('msgstr "(.+)"', translated("a.po", text)) == ["a", "b", "a", "B"]
    assert re.findall('msgstr "(.+)"', translated("a.po", text, overwrite=True)) == ["A", "B", "A", "B"]
    assert "fuzzy" not in translated("a.po", text, lambda text: "new", overwrite=True, marks=False)


def test_a_catalogue_becomes_utf8_only_when_its_charset_is_too_small():
    data = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=ISO-8859-1\\n"\n\n# é\n'
    data = (data + 'msgid "a"\nmsgstr ""\n').encode("latin-1")
    assert b'"\xe4"' in Job(data, "a.po").run(FakeTranslator(lambda text: "ä")).data
    wider = Job(data, "a.po").run(FakeTranslator(lambda text: "„a“")).data.decode()
    assert "charset=UTF-8" in wider and "# é" in wider and "„a“" in wider


def test_a_template_merges_into_a_catalogue():
    template = 'msgid "Old"\nmsgstr ""\n\n#: new.c:1\nmsgid "New"\nmsgstr ""\n\nmsgid "Back"\nmsgstr ""\n'
    header = 'msgid ""\nmsgstr "Language: de\\n"\n\n# Mine\nmsgid "Old"\nmsgstr "Alt"\n\n'
    output = translated("a.pot", template, earlier=header + '#~ msgid "Back"\n#~ msgstr "Zurück"\n')
    assert output == header + 'msgid "Back"\nmsgstr "Zurück"\n\n#: new.c:1\n#, fuzzy\nmsgid "New"\nmsgstr "NEW"\n'


@pytest.mark.parametrize("name", ["app.po", "one.xlf", "two.xliff", "app.ts"])
def test_a_file_for_another_language_is_a_template(name):
    output = translated(name, SAMPLES[name].content, target="pl")
    document = format_of(name)(output.encode(), name)
    assert document.target == "pl"
    assert all(unit.target == shout(unit.source) or unit.plural for unit in document.units if not unit.locked)
    with pytest.raises(InputError, match="is a file for de"):
        translated(name, SAMPLES[name].content, target="pl", earlier=SAMPLES[name].content)


@pytest.mark.parametrize(
    ("text", "line"),
    [('msgid "a"\nmsgstr "b\n', 2), ('msgid "a"\n\nmsgid "b"\nmsgstr ""', 3), ('"a"', 1), ('\nmsgid "a"', 2)],
)
def test_malformed_po(text, line):
    with pytest.raises(InputError, match=f"a.po, line {line}: malformed"):
        sources("a.po", text)


def test_po_as_memory(tmp_path):
    text = SAMPLES["app.po"].content + '\n#, fuzzy\nmsgid "Guess"\nmsgstr "Rat"\n'
    found = pairs(tmp_path, "a.po", text)
    assert found[0] == Pair("Open", "Öffnen", "menu")
    assert found[-1] == Skipped(f"{tmp_path / 'a.po'}, line 32", "fuzzy")
    assert pairs(tmp_path, "a.po", text, "de-AT", "en")[0] == Pair("Öffnen", "Open")
    with pytest.raises(InputError, match="no pairs for en to fr; it has en to de"):
        pairs(tmp_path, "a.po", text, "en", "fr")


@pytest.mark.parametrize("order", ["big", "little"])
def test_mo_gives_what_its_po_gives(tmp_path, order):
    text = translated("a.pot", TEMPLATE + '\nmsgctxt "c"\nmsgid "é"\nmsgstr ""\n', slavic, target="pl", marks=False)
    expected = pairs(tmp_path, "a.po", text, target="pl")
    subprocess.run([program("msgfmt"), f"--endianness={order}", "-o", tmp_path / "a.mo", tmp_path / "a.po"], check=True)
    assert sorted(read_pairs(tmp_path / "a.mo", "en", "pl")) == sorted(expected)
    (tmp_path / "a.mo").write_bytes((tmp_path / "a.mo").read_bytes()[:90])
    with pytest.raises(InputError, match=r"a\.mo is damaged"):
        list(read_pairs(tmp_path / "a.mo", "en", "pl"))


@pytest.mark.parametrize("name", ["app.po", "one.xlf", "two.xliff", "app.ts"])
def test_machine_output_is_not_learned(name, tmp_path):
    before, after = (
        pairs(tmp_path, name, text) for text in (SAMPLES[name].content, translated(name, SAMPLES[name].content))
    )
    assert (
        [pair for pair in after if isinstance(pair, Pair)] == [pair for pair in before if isinstance(pair, Pair)] != []
    )
    unmarked = pairs(tmp_path, name, translated(name, SAMPLES[name].content, marks=False))
    assert sum(isinstance(pair, Pair) for pair in unmarked) >= len(SAMPLES[name].segments)


def test_xliff_codes_keep_their_numbers_when_they_move(tmp_path):
    target = '<target><x id="b"/> und <x id="a"/></target>'
    assert pairs(tmp_path, "a.xlf", xliff(unit(1, '<x id="a"/> and <x id="b"/>', target))) == [
        Pair("<x1/> and <x2/>", "<x2/> und <x1/>")
    ]


def test_xliff_codes_that_cross_an_element_do_not_break_it():
    text = xliff(unit(1, '<bx id="1"/>a <g id="2">b<ex id="1"/> c</g> &lt;g1>'))
    assert sources("a.xlf", text) == ["<x1/>a <g2>b<x3/> c</g2> <x4/>"]


def test_xliff_copies_of_the_source_are_translated():
    assert ">ONE<" in translated("a.xlf", xliff(unit(1, "one", '<target state="new">one</target>')))
    assert ">ONE<" not in translated("a.xlf", xliff(unit(1, "one", "<target>one</target>")))
    assert ">A<" in translated("a.xlf", xliff("".join(unit(word, word, f"<target>{word}</target>") for word in "abc")))


def test_trados_segments():
    marks = '<mrk mtype="seg" mid="1">One.</mrk><mrk mtype="seg" mid="2">Two.</mrk>'
    rest = f'<seg-source>{marks}</seg-source><target><mrk mtype="seg" mid="1"/><mrk mtype="seg" mid="2"/></target>'
    rest += '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2" locked="true"/></sdl:seg-defs>'
    output = translated("a.sdlxliff", xliff(unit(1, "One. Two.", rest)))
    assert 'mid="1">ONE.</mrk><mrk mtype="seg" mid="2"/></target>' in output
    assert '<sdl:seg id="1" conf="Draft" origin="mt"/><sdl:seg id="2" locked="true"/>' in output


def test_xliff_2_annotations_reach_across_segments():
    segments = ['Go <sm id="m" translate="no"/>not', "nor this", 'or<em startRef="m"/> on']
    text = xliff("".join(f"<segment><source>{segment}</source></segment>" for segment in segments), "2.0")
    output = translated("a.xlf", text)
    assert re.findall("<target>(.*?)</target>", output) == [
        'GO <sm id="m" translate="no"/>not',
        'or<em startRef="m"/> ON',
    ]
    assert 'trgLang="de"' in output


def test_xliff_merges_by_id_and_renews_what_nobody_reviewed():
    draft = '<target state="needs-review-translation">alt</target>'
    earlier = xliff(unit(1, "old", "<target>mein</target>") + unit(2, "old", draft))
    job = Job(xliff(unit(1, "a") + unit(2, "b") + unit(3, "c")).encode(), "a.xlf", earlier=("b.xlf", earlier.encode()))
    result = job.run(FakeTranslator())
    assert re.findall(rb">(\w+)</target>", result.data) == [b"mein", b"B", b"C"]
    assert result.notes == ("b.xlf, line 1: the source has changed; delete the unit to have it translated anew",)


def test_xliff_entities_read_no_file(tmp_path):
    (tmp_path / "private").write_text("private")
    text = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>' + xliff(unit(1, "&e;"))
    with pytest.raises(InputError, match=r"a\.xlf, line 1"):
        sources("a.xlf", text)


def test_a_unit_that_was_locked_in_the_output_is_not_added_again():
    file = '<xliff version="1.2"><file source-language="en" target-language="de"><body>{}</body></file></xliff>'
    unit = '<trans-unit id="1"><source>Open</source>{}</trans-unit>'
    earlier = file.format(f'<group translate="no">{unit.format("<target>Auf</target>")}</group>')
    assert translated("a.xlf", file.format(unit.format("")), earlier=earlier) == earlier


def test_the_xliff_of_real_tools(shared):
    folder = shared / "data" / "formats"
    with (folder / "files.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"].startswith("xliff")]
    assert len(rows) == 74
    for row in rows:
        data = (folder / row["file"]).read_bytes()
        document = FORMATS["xliff"](data, row["file"])
        assert len({unit.key[:2] for unit in document.units}) == int(row["units"]) - data.count(b"termEntry>")
        assert document.write({index: unit.target for index, unit in enumerate(document.units)}, marks=False) == data
        job = Job(data, row["file"], target=document.target or "fr", options=Options(overwrite=True))
        root = etree.fromstring(job.run(FakeTranslator()).data)
        for target in root.xpath("//*[@state='needs-review-translation'] | //*[@subState='sobita:mt']/*[2]"):
            codes = [
                Counter((e.tag, *sorted(e.items())) for e in side.iterfind(".//*"))
                for side in (target.xpath("preceding-sibling::*")[-1], target)
            ]
            assert codes[0] == codes[1], row["file"]


@pytest.mark.parametrize(("target", "forms"), [("de", 2), ("pl", 3), ("tr", 1), ("fr", 2), ("ar", 6), ("ga", 3)])
def test_ts_compiles_with_qts_own_plural_forms(target, forms, tmp_path):
    output = translated("a.ts", SAMPLES["app.ts"].content, target=target)
    assert output.count("<numerusform>%n FILE") == output.count("<numerusform>") == forms
    (tmp_path / "a.ts").write_text(output, encoding="utf-8")
    done = subprocess.run([program("lrelease"), tmp_path / "a.ts"], capture_output=True, text=True, check=True)
    assert "Generated 3 translation(s)" in done.stdout and not done.stderr


def test_ts_merges_by_context_and_source():
    def file(**contexts):
        message = "<message><source>{}</source><translation>{}</translation></message>"
        parts = (
            f"<context><name>{n}</name>{''.join(message.format(*m) for m in ms)}</context>"
            for n, ms in contexts.items()
        )
        return f'<TS language="de">{"".join(parts)}</TS>'

    output = translated(
        "a.ts", file(A=[("a", ""), ("b", "")], B=[("c", "")]), earlier=file(A=[("a", "mein")]), marks=False
    )
    assert output == file(A=[("a", "mein"), ("b", "B")], B=[("c", "C")])
