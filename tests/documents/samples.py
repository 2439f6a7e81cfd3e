"""A small file in each format with the segments it holds, and a stand-in translator."""

import io
import re
import zipfile
from typing import NamedTuple

from sobita.bulk.job import Job, Options
from sobita.core.records import Translation
from sobita.formats.documents import format_of

_CODE = re.compile(r"(<[^<>]+>|%(?:\d\$)?\w|\{+\w*\}+)")


def shout(text):
    """Upper case, leaving tags and placeholders alone."""
    return "".join(part if index % 2 else part.upper() for index, part in enumerate(_CODE.split(text)))


class FakeTranslator:
    """Answers from its pairs where it can, and else with `function`. `asked` records what reached the latter."""

    def __init__(self, function=shout, pairs=(), asked=None):
        self.function, self.pairs = function, list(pairs)
        self.asked = [] if asked is None else asked

    def __call__(self, source, target):
        self.languages = source, target
        return self

    def stream(self, segments):
        for text, context in segments:
            stored = sorted((pair for pair in self.pairs if pair.source == text), key=lambda p: p.context != context)
            if stored:
                yield Translation(stored[0].target, "exact")
            else:
                translation = self.function(text)
                self.asked.append(text)
                yield Translation(translation, "model")

    def with_pairs(self, pairs, name):
        return FakeTranslator(self.function, [*pairs, *self.pairs], self.asked)

    def fingerprint(self):
        return repr((self.languages, self.pairs))


def translated(name, text, function=shout, *, source="en", target="de", earlier=None, **options):
    """The text of a file after a job."""
    earlier = None if earlier is None else ("earlier-" + name, earlier.encode())
    job = Job(text.encode(), name, source, target, Options(**options), earlier)
    return job.run(FakeTranslator(function)).data.decode()


def sources(name, text):
    data = text if isinstance(text, bytes) else text.encode()
    return [unit.source for unit in format_of(name)(data, name).units if not unit.locked]


def word_document(body, **parts):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    schemas = "http://schemas.openxmlformats.org"
    namespaces = (
        f'xmlns:w="{schemas}/wordprocessingml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml" '
        f'xmlns:r="{schemas}/officeDocument/2006/relationships"'
    )
    types = "".join(f'<Override PartName="/word/{name}.xml" ContentType="{main}.{name}+xml"/>' for name in parts)
    files = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{main}.document.main+xml"/>{types}</Types>',
        "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r1" '
        f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
        "</Relationships>",
        "word/document.xml": f"<w:document {namespaces}><w:body>{body}</w:body></w:document>",
        **{f"word/{name}.xml": f"<w:{name} {namespaces}>{text}</w:{name}>" for name, text in parts.items()},
    }
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return output.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


class Sample(NamedTuple):
    content: str | bytes
    segments: list[str]
    kept: tuple[str, ...] = ()
    """Pieces that a translation must still hold."""

    @property
    def data(self):
        return self.content.encode() if isinstance(self.content, str) else self.content


SAMPLES = {
    "app.po": Sample(
        r"""# A comment
msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

#: main.c:1
msgctxt "menu"
msgid "Open"
msgstr "Öff"
  "nen"

#, c-format
#| msgid "Old"
msgid ""
"Say \"hello\" "
"to %s\n"
msgstr ""

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#~ msgid "Gone"
#~ msgstr "Weg"
""",
        ["Open", 'Say "hello" to %s\n', "%d file", "%d files"],
        ("# A comment", "#: main.c:1", '#~ msgstr "Weg"', '"Say \\"hello\\" "'),
    ),
    "one.xlf": Sample(
        """<?xml version="1.0"?>
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:my="urn:my">
 <file original="a" source-language="en" target-language="de" datatype="html"><body>
  <!-- <trans-unit> -->
  <trans-unit id="1" my:note='a > b'>
   <source>Press <g id="5">Save</g><x id="6"/> &amp; <bpt id="1">&lt;b></bpt>go<ept id="1">&lt;/b></ept></source>
  </trans-unit>
  <trans-unit id="2"><source>Open</source><target><![CDATA[Öffnen]]></target></trans-unit>
  <group translate="no"><trans-unit id="3"><source>Never</source></trans-unit></group>
  <trans-unit id="4"><source>One. Two.</source>
   <seg-source><mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk></seg-source>
   <alt-trans><target>Eins</target></alt-trans></trans-unit>
 </body></file>
</xliff>
""",
        ["Press <g1>Save</g1><x2/> & <g3>go</g3>", "Open", "One.", "Two."],
        ("my:note='a > b'", "<source>Never</source></trans-unit>", "<target>Eins</target>", "<!-- <trans-unit> -->"),
    ),
    "two.xliff": Sample(
        """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
 <file id="f">
  <unit id="1">
   <segment><source>Press <pc id="1">Save</pc> in <mrk id="m" translate="no">Sobita</mrk>.</source></segment>
   <ignorable><source> </source></ignorable>
   <segment state="final"><source>Done<ph id="2"/></source><target>Fertig<ph id="2"/></target></segment>
  </unit>
  <unit id="2" translate="no"><segment><source>Never</source></segment></unit>
 </file>
</xliff>
""",
        ["Press <g1>Save</g1> in <x2/>.", "Done<x1/>"],
        ("<ignorable><source> </source></ignorable>", "<source>Never</source></segment>"),
    ),
    "app.ts": Sample(
        """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="de_DE">
<context>
    <name>Window</name>
    <message>
        <source>&amp;Open</source>
        <translation>Ö&amp;ffnen</translation>
    </message>
    <message>
        <location filename="a.cpp" line="3"/>
        <source>Save &lt;b&gt;all&lt;/b&gt;</source>
        <translation type="unfinished"/>
    </message>
    <message numerus="yes">
        <source>%n file(s)</source>
        <translation type="unfinished">
            <numerusform></numerusform>
            <numerusform></numerusform>
        </translation>
    </message>
    <message>
        <source>Gone</source>
        <translation type="vanished">Weg</translation>
    </message>
</context>
</TS>
""",
        ["&Open", "Save <b>all</b>", "%n file(s)", "%n file(s)"],
        ("<!DOCTYPE TS>", '<translation type="vanished">Weg</translation>'),
    ),
    "en.json": Sample(
        """{
    "title" :  "Say \\"hello\\"",
    "size": 1.50,
    "menu": {"open": "Open", "tips": ["First\\nline", "See $t(title)"], "none": null},
    "empty": ""
}
""",
        ['Say "hello"', "Open", "First\nline", "See <x1/>"],
        ('"title" :  "', '"size": 1.50', '"none": null}'),
    ),
    "app.arb": Sample(
        '{\n  "@@locale": "en",\n  "hello": "Hello {name}",\n  "@hello": {"description": "A greeting"}\n}',
        ["Hello {name}"],
        ('"@hello": {"description": "A greeting"}',),
    ),
    "strings.xml": Sample(
        r"""<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- Names -->
    <string name="id" translatable="false">Never</string>
    <string name="link">@string/id</string>
    <string name="hello">Don\'t <b>go</b>,
        <xliff:g id="name">%1$s</xliff:g></string>
    <string name="quoted">"It's  so"</string>
    <string name="html"><![CDATA[<i>Rich</i> text]]></string>
    <string-array name="days"><item>Monday</item></string-array>
    <plurals name="files">
        <item quantity="one">%d file</item>
        <item quantity="other">%d files</item>
    </plurals>
</resources>
""",
        ["Don't <g1>go</g1>, <x2/>", "It's  so", "<i>Rich</i> text", "Monday", "%d file", "%d files"],
        ("<!-- Names -->", ">Never<", ">@string/id<", '<xliff:g id="name">%1$s</xliff:g>'),
    ),
    "app.properties": Sample(
        "# A comment\n! Another = one\n\nopen = Open\nlong\\ key:First \\\n    second\\ncaf\\u00e9\n"
        "error Can''t read {0}\nempty=\n",
        ["Open", "First second\ncafé", "Can't read {0}"],
        ("! Another = one", "long\\ key:", "empty="),
    ),
    "film.srt": Sample(
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<i>We are going\nhome now.</i>\n\n"
        "2\n00:00:03,000 --> 00:00:04,000\n- Why?\n- Because.\n\n3\n00:00:05,000 --> 00:00:06,000\n♪ ♪\n",
        ["<g1>We are going home now.</g1>", "Why?", "Because."],
        ("00:00:03,000 --> 00:00:04,000", "{\\an8}", "♪ ♪"),
    ),
    "film.vtt": Sample(
        "WEBVTT\nLanguage: en\n\nNOTE a remark\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
        "<v Host>Salt &amp; <b>pepper</b>\n",
        ["Salt & <g1>pepper</g1>"],
        ("NOTE a remark", "intro", "align:start", "<v Host>"),
    ),
    "guide.md": Sample(
        """---
slug: guide
---
# Getting *started* #

> Read **the [manual](a.md "Manual")** and run
> `make all` today.

- [ ] See [notes] or ![a chart](c.png)

```sh
echo never
```

| Name | Use |
|---|---|
| `a\\|b` | Either one |

<p align="center">Centred</p>

[notes]: notes.md
""",
        [
            "Getting <g1>started</g1>",
            "Read <g1>the <g2>manual</g2></g1> and run <x3/> today.",
            "See <g1>notes</g1> or <g2>a chart</g2>",
            "Name",
            "Use",
            "Either one",
            "Centred",
        ],
        ("slug: guide", "echo never", "[notes]: notes.md", "- [ ] ", '](a.md "Manual")', "`a\\|b`"),
    ),
    "page.html": Sample(
        """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>Home &amp; away</title>
<meta name="description" content='About us'><script>let a = "<p>never</p>";</script></head>
<body>
<p>Press <B>Save</B>, then
   run <code>make <i>all</i></code> <img src=a.png alt="A chart"> now.
<ul><li><a href="x?a=1&b=2">Contact</a><li translate="no">Never<li>Last</ul>
<pre>never</pre>
</body></html>
""",
        [
            "Home & away",
            "About us",
            "A chart",
            "Press <g1>Save</g1>, then run <x2/> <x3/> now.",
            "Contact",
            "Last",
        ],
        ('"<p>never</p>"', "<code>make <i>all</i></code>", '<a href="x?a=1&b=2">', ">Never<", "<pre>never</pre>"),
    ),
    "report.docx": Sample(
        word_document(
            '<w:p><w:pPr><w:jc w:val="center"/></w:pPr><w:bookmarkStart w:id="1" w:name="top"/>'
            + run("Press the bu", '<w:lang w:val="en-GB"/>')
            + '<w:proofErr w:type="spellStart"/>'
            + run("tton ")
            + run("Save", "<w:b/>")
            + run(" or ")
            + f'<w:hyperlink w:anchor="top">{run("go up", "<w:i/>")}</w:hyperlink><w:bookmarkEnd w:id="1"/></w:p>'
            + f"<w:p>{run('See page ')}{field('PAGE', '3')}{run(' or ')}{field('HYPERLINK a.html', 'the site')}</w:p>"
            + f"<w:p>{run('Outer')}<w:r><w:pict><v:shape><v:textbox><w:txbxContent><w:p>{run('Boxed')}</w:p>"
            + "</w:txbxContent></v:textbox></v:shape></w:pict></w:r></w:p>",
            footnotes=f'<w:footnote w:id="2"><w:p>{run("A note")}</w:p></w:footnote>',
        ),
        [
            "Press the button <g1>Save</g1> or <g2>go up</g2>",
            "See page <x1/> or <g2>the site</g2>",
            "Outer",
            "Boxed",
            "A note",
        ],
    ),
    "notes.txt": Sample("Title\n\n  First line\nsecond line  \n", ["Title", "First line", "second line"], ("  ",)),
}
