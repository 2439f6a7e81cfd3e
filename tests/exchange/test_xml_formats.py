"""TMX, TBX, and the parser and limits under them."""

import csv
import gzip
import io
import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair, Term
from sobita.formats import limits, xml
from sobita.formats.exchange import tbx, tmx


def unit(attributes="", extra="", **texts):
    variants = (f'<tuv xml:lang="{code.replace("_", "-")}"><seg>{text}</seg></tuv>' for code, text in texts.items())
    return f"<tu {attributes}>{extra}{''.join(variants)}</tu>"


@pytest.fixture
def read(tmp_path):
    def read(body, source="en", target="de", encoding="utf-8"):
        path = tmp_path / "m.tmx"
        text = f'<?xml version="1.0" encoding="{encoding}"?>\n<tmx version="1.4"><header/><body>\n{body}</body></tmx>'
        path.write_bytes(text.encode(encoding))
        return list(tmx.read_pairs(path, source, target))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_languages_in_any_case_order_and_company(read, encoding):
    body = unit(fr="Ouvrir", DE_AT="Öffnen", EN_US="Op<!-- x -->en").replace("xml:lang", "lang", 2)
    assert read(body, encoding=encoding) == [Pair("Open", "Öffnen")]
    assert read(body, "de", "en", encoding) == [Pair("Öffnen", "Open")]


def test_varieties_are_told_apart(read):
    assert read(unit(en="Open", zh_TW="開啟"), "en", "zh-CN")[0].reason == "other languages: en, zh-TW"
    assert read(unit(en="colour", en_US="color"), "en-US", "en-GB") == [Pair("color", "colour")]
    assert read(unit(en="Jan", de_AT="Jänner", de="Januar")) == [Pair("Jan", "Januar")]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('a <bpt i="1">&lt;b></bpt>b<ept i="1">&lt;/b></ept> c', "a <b>b</b> c"),
        (r'<bpt i="1">{\b </bpt>a<ept i="1">}</ept><ph>\tab</ph>', "<g1>a</g1><x2/>"),
        ('<bpt i="7" x="3"/>a<ept i="7"/> <ph>%s</ph>', "<g1>a</g1> %s"),
        ('<hi>a</hi> <ph>&lt;img alt="<sub>b</sub>"></ph>', 'a <img alt="b">'),
    ],
)
def test_inline_codes(read, content, text):
    assert read(unit(en=content, de=content)) == [Pair(text, text)]


def test_codes_keep_their_numbers_when_they_change_places(read):
    [pair] = read(unit(en='<ph x="5"/> of <ph x="9"/>', de='<ph x="9"/> mit <ph x="5"/>'))
    assert pair == Pair("<x1/> of <x2/>", "<x2/> mit <x1/>")


def test_machine_output_is_learned_only_after_review(read):
    draft = '<prop type="x-ConfirmationLevel">Draft</prop>'
    marks = [('creationid="MT!"', ""), ("", draft), ('creationid="MT!" changeid="editor"', "")]
    items = read("".join(unit(*mark, en="a", de="b") for mark in marks))
    assert [isinstance(item, Pair) for item in items] == [False, False, True]


def test_malformed_xml_gives_name_and_line(read):
    with pytest.raises(InputError, match=r"m\.tmx, line 4"):
        read(unit(en="a", de="b") + "\n" + unit(en="a & b", de="c"))


def parse_whole(data):
    return [xml.parse(data, "f").text]


def parse_streamed(data):
    return [element.text for element in xml.elements(io.BytesIO(data), "f", "a")]


@pytest.mark.parametrize("parse", [parse_whole, parse_streamed])
def test_entities_read_no_file_and_growth_is_bounded(parse, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "private.dtd").write_text('<!ENTITY e "private">')
    folder = tmp_path.as_uri()
    assert parse(b'<!DOCTYPE a [<!ENTITY e "inner">]><a>&e;</a>') == ["inner"]
    for doctype in (
        f'[<!ENTITY e SYSTEM "{folder}/private.txt">]',
        f'[<!ENTITY % p SYSTEM "{folder}/private.dtd">%p;]',
        f'SYSTEM "{folder}/private.dtd"',
    ):
        with pytest.raises(InputError):
            parse(f"<!DOCTYPE a {doctype}><a>&e;</a>".encode())
    doubling = "".join(f'<!ENTITY e{n} "&e{n + 1};&e{n + 1};">' for n in range(30))
    for text in f'<!DOCTYPE a [{doubling}<!ENTITY e30 "x">]><a>&e0;</a>', "<a>" * 300 + "</a>" * 300:
        with pytest.raises(LimitError):
            parse(text.encode())


def test_size_limits(tmp_path, monkeypatch):
    for name in "MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_STREAM_BYTES":
        monkeypatch.setattr(limits, name, 1000)
    large = b"x" * 2000
    (tmp_path / "plain").write_bytes(large)
    (tmp_path / "packed.gz").write_bytes(gzip.compress(large))
    with zipfile.ZipFile(tmp_path / "book.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part", large)
    with pytest.raises(LimitError):
        limits.read_bytes(tmp_path / "plain")
    with pytest.raises(LimitError, match="unpacks"), limits.open_stream(tmp_path / "packed.gz") as stream:
        stream.read()
    with pytest.raises(LimitError, match="unpacks"), limits.open_zip(limits.read_bytes(tmp_path / "book.zip"), "book"):
        pass


PIECES = ["<b>", "</b>", "<br/>", '<a href="&">', "</a>", "<", "&amp;", "]]>", "\r\n", "\x1b", "\uffff", " ", "ä"]
SEGMENT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip)


@given(st.lists(st.builds(Pair, SEGMENT, SEGMENT, st.text("<&\r k", max_size=3)), max_size=4))
def test_tmx_comes_back_unchanged(tmp_path_factory, pairs):
    path = tmp_path_factory.getbasetemp() / "export.tmx"
    path.write_bytes("".join(tmx.format_pairs(pairs, "en", "de")).encode())
    assert list(tmx.read_pairs(path, "en", "de")) == pairs


def test_the_translate_toolkit_reads_our_exports():
    peer_tmx, peer_tbx = pytest.importorskip("translate.storage.tmx"), pytest.importorskip("translate.storage.tbx")
    text = "".join(tmx.format_pairs([Pair("A & B", "A und B")], "en", "de"))
    assert [(u.source, u.target) for u in peer_tmx.tmxfile.parsestring(text.encode()).units] == [("A & B", "A und B")]
    text = "".join(tbx.format_terms([Term("folder", "Ordner"), Term("GNOME", "GNOME", "keep")], "en", "de"))
    units = peer_tbx.tbxfile.parsestring(text.encode()).units
    assert [(u.source, u.target, u.istranslatable()) for u in units] == [
        ("folder", "Ordner", True),
        ("GNOME", "GNOME", False),
    ]


def test_tbx_3_with_synonyms_and_statuses(tmp_path):
    path = tmp_path / "g.tbx"
    path.write_text(
        """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
        <conceptEntry><langSec xml:lang="DE">
            <termSec><term>Mappe</term></termSec>
            <termSec><term>Akte</term><min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
            <termSec><term>Ordner</term><termNote type="usageStatus">preferred</termNote></termSec>
        </langSec><langSec xml:lang="en-GB"><termSec><term> folder </term></termSec></langSec></conceptEntry>
        <conceptEntry><langSec xml:lang="en"><termSec><term>file</term></termSec></langSec></conceptEntry>
        </body></text></tbx>"""
    )
    *terms, skipped = tbx.read_terms(path, "en", "de")
    assert terms == [Term("folder", "Ordner"), Term("folder", "Mappe"), Term("folder", "Akte", "forbid")]
    assert skipped.reason == "other languages: en"


def test_every_shared_sample_reads_with_all_its_units(shared):
    folder = shared / "data" / "formats"
    with (folder / "files.tsv").open(encoding="utf-8") as listing:
        rows = [row for row in csv.DictReader(listing, delimiter="\t") if row["file"].endswith((".tmx", ".tbx"))]
    assert len(rows) > 30
    for row in rows:
        path = folder / row["file"]
        read = tmx.read_pairs if path.suffix == ".tmx" else tbx.read_terms
        # No sample has Xhosa, so each unit is skipped once, with its languages.
        languages = [re.split("[:,] ", item.reason)[1:] for item in read(path, "zu", "xh")]
        assert len(languages) == int(row["units"]), path
        source, target = max(languages, key=len)[:2]
        items = list(read(path, source, target))
        skipped = sum(not isinstance(item, Pair | Term) for item in items)
        assert skipped <= sum(not {source, target} <= set(found) for found in languages) < len(languages), path


def test_a_file_without_units_is_not_held_whole(monkeypatch):
    monkeypatch.setattr(xml, "MAX_UNIT_BYTES", 100_000)
    assert len(parse_streamed(b"<r>" + b"<a/>" * 50_000 + b"</r>")) == 50_000
    with pytest.raises(LimitError, match="no <a> element"):
        parse_streamed(b"<r>" + b"<b/>" * 50_000 + b"</r>")
