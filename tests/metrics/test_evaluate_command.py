import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from sobita.cli import main

SOURCES = ["Open the folder in a new folder", "Add a private key to the list", "The address book is empty now"]
REFERENCES = [
    "Den Ordner in einem neuen Ordner öffnen",
    "Ein privater Schlüssel kommt in die Liste",
    "Das Adressbuch ist jetzt leer",
]
OUTPUT = ["Den Ordner in einer neuen Mappe öffnen", "Schlüssel, Schlüssel in die Liste", REFERENCES[2]]
TERMS = [
    "folder\tOrdner",
    "folder\tMappe",
    "key\tSchlüssel",
    "private key\tprivater Schlüssel",
    "address book\tAdressbuch",
]


def write(name, lines, end="\n", encoding="utf-8"):
    Path(name).write_bytes("".join(line + end for line in lines).encode(encoding))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"source": SOURCES, "reference": REFERENCES, "output": OUTPUT, "terms.tsv": TERMS}.items():
        write(name, lines)


def run(arguments):
    return CliRunner().invoke(main, ["evaluate", *arguments.split()], catch_exceptions=False)


def scores(arguments, row=0):
    result = run(f"{arguments} --json")
    assert result.exit_code == 0, result.output
    return {name: value["score"] for name, value in json.loads(result.stdout)["rows"][row]["scores"].items()}


def test_term_hit_rate_on_paper():
    """Single-word: one Ordner of two, and Schlüssel clipped to one. Multi-word: Adressbuch, but not the private key."""
    found = scores("output --reference reference --source source --terms terms.tsv")
    assert [found[name] for name in ("single-word", "multi-word", "terms")] == pytest.approx([200 / 3, 50, 60])


def test_the_table_has_domains_tests_and_signatures():
    write("domains", ["files", "keys", "files"])
    result = run("output reference -r reference --domains domains")
    assert "Guessed -t de" in result.stderr
    assert "[files: 2 segments]" in result.stdout
    assert "100.0 ± 0.0" in result.stdout
    assert "BLEU: nrefs:1|case:mixed|eff:no|tok:13a" in result.stdout
    assert "stem:german" in result.stdout


def test_runs_are_grouped_and_named():
    for name in ("a.1", "a.2", "b.1"):
        write(name, OUTPUT)
    write("b.2", REFERENCES)
    first, second = json.loads(run("a.1 a.2 b.1 b.2 -r reference -t de --runs 2 --json").stdout)["rows"]
    assert (first["system"], first["scores"]["BLEU"]["s_opt"]) == ("a.*", 0)
    assert second["scores"]["BLEU"]["score"] == pytest.approx((first["scores"]["BLEU"]["score"] + 100) / 2)


@pytest.mark.parametrize("header", [[], ["en\tde\tde"]])
def test_a_test_set_gives_sources_and_several_references(header):
    write("test.tsv", header + ["\t".join(row) for row in zip(SOURCES, REFERENCES, OUTPUT, strict=True)])
    expected = scores("output -r reference -r output --source source --terms terms.tsv -s en -t de")
    assert expected["BLEU"] == pytest.approx(100)
    assert scores("output -r test.tsv --terms terms.tsv -s en -t de") == expected
    assert scores("output -r reference -r output --source test.tsv --terms terms.tsv") == expected


@pytest.mark.parametrize(("end", "encoding"), [("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8")])
def test_line_ends_and_encodings_change_nothing(end, encoding):
    write("saved", OUTPUT, end, encoding)
    assert scores("saved -r reference -t de") == scores("output -r reference -t de")


def test_decomposed_letters_are_named():
    write("saved", [line.replace("ü", "u\u0308") for line in OUTPUT])
    assert "saved has decomposed letters" in run("saved -r reference -t de").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("short -r reference", "reference has 3 segments, but short has 2"),
        ("empty -r reference", "empty is empty"),
        ("output -r reference --terms terms.tsv", "give --source"),
        ("output -r reference --metrics comet", "there is no metric 'comet'"),
        ("output -r reference --runs 2", "1 files do not make systems of 2 runs"),
        ("output -r column.tsv", "column.tsv has no references"),
        ("old -r reference", "old, line 1: not UTF-8"),
    ],
)
def test_bad_input_is_named(arguments, message):
    write("short", OUTPUT[:2])
    write("empty", [])
    write("column.tsv", REFERENCES)
    write("old", OUTPUT, encoding="cp1252")
    result = run(f"{arguments} -t de")
    assert result.exit_code
    assert message in result.stderr
