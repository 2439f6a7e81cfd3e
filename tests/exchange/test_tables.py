import csv
import gzip
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair, Skipped, Term
from sobita.formats.exchange import tables

ROWS = [("Hello, world", "Hallo, Welt"), ('Say "yes"', "Sag »ja«"), ("Open", "Öffnen"), ("'=' expected", "'=' fehlt")]
PAIRS = [Pair(*row) for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def read(name, data, reader=tables.read_pairs):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return list(reader(path, "en", "de"))

    return read


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def pairs_only(items):
    return [item for item in items if isinstance(item, Pair)]


@pytest.mark.parametrize("name", ["m.csv", "m.TSV"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_every_way_of_saving_gives_the_same(read, name, delimiter, quoting, encoding, end):
    assert read(name, saved(ROWS, delimiter=delimiter, quoting=quoting, lineterminator=end).encode(encoding)) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [('"Yes"', '"Ja"'), ("No", "Nein")],
        [('"Yes, please"', '"Ja, bitte"'), ("No, thanks", "Nein, danke")],
        [('"He said ""no"""', "Nein"), ('A 5" disk', "Diskette")],
        [('"Come in.', "Herein."), ('Sit down."', "Setz dich.")],
        [('"Unclosed', "Offen"), ("A stray\rreturn", "Rest")],
        [("English", "Englisch"), ("German", "Deutsch"), ("no", "nein"), ("Source", "Quelle")],
    ],
)
def test_plain_tsv_is_read_exactly(read, rows):
    text = "".join(f"{source}\t{target}\n" for source, target in rows)
    assert read("m.tsv.gz", gzip.compress(text.encode())) == [Pair(*row) for row in rows]


def test_tsv_as_excel_saves_it(read):
    assert read("m.txt", '"Yes, please"\t"Ja, bitte"\r\nNo\tNein\r\n')[0] == Pair("Yes, please", "Ja, bitte")
    assert read("m.tsv", '"Two\nlines"\t"Zwei\nZeilen"\r\n') == [Pair("Two\nlines", "Zwei\nZeilen")]


@pytest.mark.parametrize(
    "header",
    [
        ("Target", "Source"),
        ("de_DE", "EN-us"),
        ("German", "English (United States)"),
        ("Deutsch ", "Englisch "),
        ("Source (de)", "Target (en)"),
        ("deu_Latn", "en_text"),
        ("translatedText", "sourceText"),
    ],
)
def test_a_header_says_which_column_is_which(read, header):
    rows = [("Report",), (), ("Exported", "today"), ("Note", *header, "fr")]
    rows += [("", target, source, "non") for source, target in ROWS] + [("", "", "", "")]
    assert pairs_only(read("m.csv", "sep=;\n" + saved(rows, delimiter=";"))) == PAIRS
    assert pairs_only(read("m.xlsx", workbook(Notes=[("Made by", "us")], Data=rows))) == PAIRS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,Open,Öffnen\n", Pair("Open", "Öffnen")),
        ("menu.open,Open,Öffnen\n", Pair("Open", "Öffnen", "menu.open")),
        ("Open,Öffnen,menu.open\n", Pair("Open", "Öffnen", "menu.open")),
        ("Open,Öffnen,checked\n", Pair("Open", "Öffnen")),
        ("Open,Öffnen,0.93\n", Pair("Open", "Öffnen")),
        (",Open , Öffnen\n", Pair("Open", "Öffnen")),
        ("Name: ,Name: \n", Pair("Name: ", "Name: ")),
        ("Open,Öffnen,EN,DE\nOpen,Ouvrir,EN,FR\n", Pair("Open", "Öffnen")),
    ],
)
def test_without_a_header_position_decides(read, text, expected):
    assert pairs_only(read("m.csv", text)) == [expected]


@pytest.mark.parametrize("order", [(1, 0), (0, 2, 1), (2, 1, 0), (0, 1, 2)])
def test_without_a_header_the_languages_of_the_columns_come_before_their_order(read, order, caplog):
    rows = [
        ("Open the folder", "Den Ordner öffnen", "Ouvrir le dossier"),
        ("The message could not be sent", "Die Nachricht wurde nicht gesendet", "Le message n'a pas pu être envoyé"),
    ]
    assert read("m.csv", saved([row[i] for i in order] for row in rows)) == [Pair(*row[:2]) for row in rows]
    assert f"column {order.index(0) + 1} is read as en and column {order.index(1) + 1} as de" in caplog.text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("en,fr\nOpen,Ouvrir\n", "other languages: en, fr"),
        ("source,French\nOpen,Ouvrir\n", "other languages: fr"),
        ("English,context\nOpen,menu\n", "the header lacks a source or a target column: English, context"),
        ("target (de),note\nÖffnen,new\n", "the header lacks a source or a target column: target (de), note"),
        ("en,de\nHello, world,Hallo\n", "more cells than the table has columns"),
    ],
)
def test_what_could_be_misread_is_skipped_with_its_reason(read, text, reason):
    [skipped] = read("m.csv", text)
    assert skipped.reason == reason


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("m.csv", b'a,b\n"c,d\ne,f\n', "m.csv, line 2: a cell's quotation"),
        ("m.tsv", b"a\tb\n" * 5000 + b"\xd6\tc\n", "m.tsv, line 5001: not UTF-8"),
        ("m.tsv.gz", gzip.compress(b"a\tb\n" * 100)[:-12], "damaged"),
        ("m.xlsx", b"a,b", "damaged"),
    ],
    ids=["quote", "encoding", "gzip", "xlsx"],
)
def test_malformed_files_are_named(read, name, data, message):
    with pytest.raises(InputError, match=message):
        read(name, data)


@pytest.mark.parametrize("size", [1_000_001, 5_000_000])
def test_overlong_text_is_refused(read, size):
    with pytest.raises(LimitError, match="line 2"):
        read("m.tsv", "a\tb\nc\t" + "d" * size)


def test_workbook_cells_read_as_they_show(read):
    items = read("m.xlsx", workbook(Data=[(404, 404.0), ("a_x000D_\nb", "c"), ("Open", "#N/A")]))
    assert items[:2] == [Pair("404", "404"), Pair("a\r\nb", "c")]
    assert items[2].place.endswith("sheet Data, row 3")
    with pytest.raises(InputError, match="several sheets"):
        read("m.xlsx", workbook(German=ROWS, French=[("Open", "Ouvrir")]))


@pytest.mark.parametrize(
    "text",
    [
        "folder\tOrdner\nfolder\tMappe\ta note\nfolder\tVerzeichnis\tforbid\nGNOME\t\tkeep\n",
        "Term,Target 1,Target 2,Forbidden,Do not translate\nfolder,Ordner,Mappe,Verzeichnis,\nGNOME,,,,yes\n",
        "en;de;Status\nfolder;Ordner;approved\nfolder;Mappe;\nfolder;Verzeichnis;Deprecated\nGNOME;;DNT\n",
    ],
)
def test_glossary_rules(read, text):
    assert read("g.csv", text, tables.read_terms) == [
        Term("folder", "Ordner"),
        Term("folder", "Mappe"),
        Term("folder", "Verzeichnis", "forbid"),
        Term("GNOME", "GNOME", "keep"),
    ]


def test_a_mistyped_rule_does_not_allow_the_target(read):
    [row] = read("g.csv", "en,de,rule\nfolder,Verzeichnis,forbiden\n", tables.read_terms)
    assert isinstance(row, Skipped)


TEXT = st.text("=+-@'\",;| \t\r\n\0aä", min_size=1, max_size=6)
SEGMENT = TEXT.filter(str.strip)


@given(st.lists(st.builds(Pair, SEGMENT, SEGMENT, TEXT | st.just("")), max_size=6), st.sampled_from(["tsv", "csv"]))
def test_exports_hold_no_formula_and_come_back_unchanged(tmp_path_factory, pairs, format):
    text = "".join(tables.format_pairs(pairs, "en", "de", format, contexts=True))
    cells = csv.reader(io.StringIO(text, newline=""), delimiter="," if format == "csv" else "\t")
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in cells for cell in row)
    path = tmp_path_factory.getbasetemp() / f"export.{format}"
    path.write_bytes(text.encode())
    assert list(tables.read_pairs(path, "en", "de")) == pairs


@pytest.mark.parametrize("name", ["medical.en-fr/memory.tsv.gz", "et-en/flores.tsv.gz", "et-en/legal.tsv.gz"])
def test_shared_tables_read_exactly(shared, name):
    path = shared / "data" / name
    lines = gzip.decompress(path.read_bytes()).decode().split("\n")[:-1]
    assert list(tables.read_pairs(path, "en", "fr")) == [Pair(*line.split("\t")) for line in lines]
