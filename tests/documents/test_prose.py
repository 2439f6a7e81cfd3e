"""Markdown, HTML, Word, subtitles and plain text."""

import io
import shutil
import subprocess
import zipfile

import pytest
from documents.samples import SAMPLES, FakeTranslator, field, run, shout, sources, translated, word_document
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sobita.bulk.job import Job, Options
from sobita.core.errors import InputError

WRAPPED = "  This paragraph was wrapped by an editor at a fixed width, and\n  so it reads as one sentence.\n"


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("a_b_c 2 * 3 and ***both*** ~~not~~", ["a_b_c 2 * 3 and <g1><g2>both</g2></g1> <g3>not</g3>"]),
        ("See <https://a.example> \\* &copy; x[^1]", ["See <x1/> <x2/> <x3/> x<x4/>"]),
        ("Press <kbd>Ctrl</kbd> <b>now</b>", ["Press <x1/> <g2>now</g2>"]),
        ("[![Build](a.svg)](b)", ["<g1><g2>Build</g2></g1>"]),
        ("One  \ntwo\\\nthree", ['One<br id="1"/>two<br id="2"/>three']),
        ("> [!NOTE]\n> Mind\n> it", ["Mind it"]),
        (":::tip\nMind it\n:::", ["Mind it"]),
        ("[^1]: A note here\n[^2]: And one more", ["A note here", "And one more"]),
        ("Title\n=====\n\n    code\n\n1. One\n   - Two", ["Title", "One", "Two"]),
        ("## Install {#install}\n\nSo $a_i$ costs $5 or $6", ["Install <x1/>", "So <x1/> costs $5 or $6"]),
        ("| a | a |\n|-|-|\n| | b |", ["a", "a", "b"]),
    ],
)
def test_markdown_segments(text, segments):
    assert sources("a.md", text) == segments


FRAGMENTS = [
    "word",
    "more words",
    " ",
    "\n",
    "\n\n",
    "*",
    "**",
    "_",
    "`",
    "[",
    "]",
    "](1)",
    "![",
    "> ",
    "- ",
    "# ",
    "|",
    "\\",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join))
def test_markdown_keeps_its_structure(text):
    def structure(markdown):
        tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
        flat = [child for token in tokens for child in (token, *(token.children or ()))]
        return [token.type for token in flat if token.type not in ("text", "softbreak")]

    assert structure(translated("a.md", text)) == structure(text)


def test_markdown_references_and_new_signs():
    assert translated("a.md", "[notes]\n\n[notes]: a.md") == "[NOTES][notes]\n\n[notes]: a.md"
    assert translated("a.md", "On May 1", lambda text: "1. Mai *") == "1\\. Mai \\*"
    assert translated("a.md", "a *b* c", lambda text: "a<g1> b </g1>c") == "a *b* c"


@pytest.mark.parametrize(
    ("text", "segments"),
    [
        ("<nav><a href=a>Home</a>\n<a href=b>About</a></nav>", ["Home", "About"]),
        ("<p><b>Note:</b> mind <i>it</i></p>", ["<g1>Note:</g1> mind <g2>it</g2>"]),
        ("<p><code>ls</code> lists</p>", ["<x1/> lists"]),
        ("One<br>two<br><br>Three", ['One<br id="1"/>two', "Three"]),
        ('<div translate="no">No<p translate="yes">Yes</p>No</div>After', ["Yes", "After"]),
        ('Ask <span class="notranslate">Max <b>P</b></span> now', ["Ask <x1/> now"]),
        ("Hi {{ user.name }} <!-- c --> a < b &lt;g1&gt;", ["Hi <x1/> <x2/> a < b <x3/>"]),
        ('<input type=submit value=Send><input value="keep" placeholder="Name">', ["Send", "Name"]),
        ("<p>Text<script>never", ["Text"]),
    ],
)
def test_html_segments(text, segments):
    assert sources("a.html", text) == segments


def test_html_language_entities_and_attributes_within_a_sentence():
    page = "<html lang=\"en\"><p>A&nbsp;b <img alt='c'> d</p>"
    output = translated("a.html", page, lambda text: shout(text).replace("C", "l'é"), source=None, target="ar")
    assert output == '<html lang="ar" dir="rtl"><p>A&nbsp;B <img alt=\'l&#x27;&#233;\'> D</p>'


def test_html_with_an_open_quotation_is_refused():
    with pytest.raises(InputError, match=r"a\.html, line 2"):
        sources("a.html", '<p>One\n<a href="x>Two')


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_word_formatting_follows_its_words():
    data = word_document(f"<w:p>{run('A ', '<w:i/>')}{run('red', '<w:b/>')}{run(' house', '<w:i/>')}</w:p>")
    output = Job(data, "a.docx", "en", "fr").run(FakeTranslator(lambda text: "Une maison <g1>rouge</g1>")).data
    language = '<w:lang w:val="fr"/>'
    expected = word_document(f"<w:p>{run('Une maison ', '<w:i/>' + language)}{run('rouge', '<w:b/>' + language)}</w:p>")
    assert parts(output) == parts(expected)


def test_a_stray_bookmark_does_not_split_a_word_and_a_tab_parts_two():
    bookmark = '<w:bookmarkStart w:id="0" w:name="_GoBack"/><w:bookmarkEnd w:id="0"/>'
    data = word_document(f"<w:p>{run('Na')}{bookmark}{run('me')}<w:r><w:tab/><w:t>Date</w:t></w:r></w:p>")
    assert sources("a.docx", data) == ['Name<br id="1"/>Date']
    assert bookmark.encode() in parts(Job(data, "a.docx", "en", "de").run(FakeTranslator()).data)["word/document.xml"]


def test_a_table_of_contents_keeps_its_field_around_it():
    begin, end = field("TOC", "?").split(run("?"))
    data = word_document(f"<w:p>{begin}{run('One')}{field('PAGEREF a', '1')}</w:p><w:p>{run('Two')}{end}</w:p>")
    assert sources("a.docx", data) == ["One<x1/>", "Two"]


def test_libreoffice_opens_a_translated_word_document(tmp_path):
    office = shutil.which("soffice") or pytest.skip("needs LibreOffice")
    (tmp_path / "a.docx").write_bytes(Job(SAMPLES["report.docx"].data, "a.docx", "en", "de").run(FakeTranslator()).data)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([office, profile, "--headless", "--convert-to", "txt", "a.docx"], cwd=tmp_path, check=True)
    assert "PRESS THE BUTTON SAVE OR GO UP" in (tmp_path / "a.txt").read_text(encoding="utf-8")


def test_subtitles_keep_their_lines():
    cue = "1\n00:00:01,000 --> 00:00:02,000\n"
    assert (
        translated("a.srt", cue + "One two\nthree\n", lambda text: "eins zwei drei vier")
        == cue + "eins zwei\ndrei vier\n"
    )
    assert sources("a.srt", f"{cue}One\n{cue}\nTwo\n") == ["One", "Two"]
    with pytest.raises(InputError, match=r"a\.srt, line 6: expected a timing"):
        sources("a.srt", cue + "One\n\n2\n00:00:03,000 -> 00:00:04,000\nTwo")


def test_wrapped_text_is_one_segment_on_as_many_lines():
    assert sources("a.txt", WRAPPED) == [" ".join(WRAPPED.split())]
    assert translated("a.txt", WRAPPED, lambda text: "eins zwei drei vier") == "  eins zwei\n  drei vier\n"


def test_a_corpus_is_translated_line_by_line():
    rows = ["The first sentence of this corpus is about as long as any.", "iPhones are the subject of the second one."]
    assert sources("a.txt", "\n".join(rows)) == rows


def test_text_in_an_older_encoding():
    data = "one\ncafé".encode("cp1252")
    with pytest.raises(InputError, match=r"a\.txt, line 2: the text is not UTF-8"):
        sources("a.txt", data)
    job = Job(data, "a.txt", "en", "ru", Options(encoding="cp1252"))
    assert job.run(FakeTranslator()).data == "ONE\nCAFÉ".encode("cp1252")
    assert job.run(FakeTranslator(lambda text: "да")).data == "да\nда".encode()
