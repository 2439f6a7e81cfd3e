"""For each parser, a function of any bytes that asserts what must hold for them, and some bytes to start from."""

import io
import struct
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from documents.samples import SAMPLES, FakeTranslator, word_document

from sobita.bulk.job import Job, Options
from sobita.core.engine import Rendering
from sobita.core.errors import InputError
from sobita.core.records import Pair, Term
from sobita.core.slots import SLOT
from sobita.formats.documents import format_of, mo
from sobita.formats.exchange import tables, tbx, tmx
from sobita.text.segment import Segment


class Parser(NamedTuple):
    check: Callable[[bytes], None]
    seeds: list[bytes]


def document(name, data):
    """A file is refused, or else its translation can be read again. As an earlier output, one run completes it."""
    kind = format_of(name)
    if name.endswith(".docx"):  # changed bytes would never pass the zip's checksum
        data = word_document(data.decode(errors="replace"))
    jobs = []
    with suppress(InputError):
        read = kind(data, name)
        texts = [unit.target if kind.bilingual else unit.source for unit in read.units]
        assert read.write(dict(enumerate(texts)), marks=False) == data
        jobs.append(Job(data, name, "en", "pl", Options(overwrite=True)))
    if kind.keyed:
        with suppress(InputError):
            jobs.append(Job(SAMPLES[name].data, name, "en", "de", earlier=(name, data)))
    for job in jobs:
        output = job.run(FakeTranslator(lambda text: f"ü {text}")).data
        kind(output, name)
        if kind.keyed and not job.options.overwrite:
            assert Job(SAMPLES[name].data, name, "en", "de", earlier=(name, output)).total == 0


def exchange(suffix, read, write, data):
    """A file is refused, or else an export of what was read in it comes back unchanged."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file" + suffix)
        path.write_bytes(data)
        try:
            rows = [row for row in read(path, "en", "de") if isinstance(row, Pair | Term)]
        except InputError:
            return
        if write:
            path.write_bytes("".join(write(rows, "en", "de")).encode())
            assert list(read(path, "en", "de")) == rows


def compiled_catalogue(data):
    with suppress(InputError):
        mo.read(data, "a.mo")


def segment(data):
    """Any text can be protected and restored, and no slot is left over."""
    text = data.decode(errors="replace")
    cut = Segment(text, "en", "de")
    restored = cut.restore([Rendering(sentence) for sentence in cut.sentences])
    assert set(SLOT.findall(restored)) <= set(SLOT.findall(text))


def _seed(name):
    if not name.endswith(".docx"):
        return SAMPLES[name].data
    body = ZipFile(io.BytesIO(SAMPLES[name].data)).read("word/document.xml")
    return body.partition(b"<w:body>")[2].partition(b"</w:body>")[0]


def _mo(messages):
    strings = [*messages, *messages.values()]
    start = 28 + 8 * len(strings)
    table = [number for i, text in enumerate(strings) for number in (len(text), start + sum(map(len, strings[:i])))]
    head = 0x950412DE, 0, len(messages), 28, 28 + 8 * len(messages), 0, 0
    return struct.pack(f"<{7 + len(table)}I", *head, *table) + b"".join(strings)


_PAIRS = [Pair('Say "yes", <b>now</b>\x01', "=Sag <b>ja</b>", "menu.ok"), Pair("Two\nlines", "Öffnen")]
_TERMS = [Term("folder", "Ordner"), Term("folder", "Mappe", "forbid"), Term("GNOME", "GNOME", "keep")]
_TABLES = [b"1;Open;Auf\r\n2;Close;Zu\r\n", b"Title\n\nEnglish\tTarget (de)\tstatus\nfile\tDatei\tdeprecated\n"]
_TEXTS = [
    "Open <a href='x'>%1$s</a> &amp; {name} at https://example.org/a?b=1, **now**. _Save 1,234.5 `files`!\n",
    "{n, plural, offset:1 =0 {No '{' file} one {# file} other {{g, select, a {his} other {their}} # files}}",
]


def _exchange(suffix, read, write, rows, seeds=(), *, returns=True):
    exported = "".join(write(rows, "en", "de")).encode()
    return Parser(partial(exchange, suffix, read, write if returns else None), [exported, *seeds])


PARSERS = {
    **{name: Parser(partial(document, name), [_seed(name)]) for name in SAMPLES},
    **{
        format: _exchange(
            f".{format}", tables.read_pairs, partial(tables.format_pairs, format=format, contexts=True), _PAIRS, _TABLES
        )
        for format in ("tsv", "csv")
    },
    "terms": _exchange(".csv", tables.read_terms, partial(tables.format_terms, format="csv"), _TERMS, _TABLES),
    "tmx": _exchange(".tmx", tmx.read_pairs, tmx.format_pairs, _PAIRS),
    "tbx": _exchange(".tbx", tbx.read_terms, tbx.format_terms, _TERMS, returns=False),  # an export regroups synonyms
    "mo": Parser(
        compiled_catalogue,
        [_mo({b"": b"Content-Type: charset=UTF-8\nPlural-Forms: nplurals=2; plural=n>1;\n", b"c\4a\0b": b"x\0y"})],
    ),
    "segment": Parser(segment, [text.encode() for text in _TEXTS]),
}
