from itertools import product

from click.testing import CliRunner

from sobita.cli import main
from sobita.core.records import Pair, Term
from sobita.glossary.extraction import extract
from sobita.glossary.stopwords import function_words
from sobita.store import Store

THINGS = {
    "folder": "Ordner",
    "printer": "Drucker",
    "private key": "privater Schlüssel",
    "public key": "öffentlicher Schlüssel",
    "private calendar": "privater Kalender",
    "attachment": None,
}
STATES = {"empty": "leer", "new": "neu", "old": "alt", "invalid": "ungültig", "large": "groß", "small": "klein"}
MEMORY = [
    Pair(f"A {thing} is {state}: %s", f"Ein {ding or ('Anhang', 'Zusatz')[len(state) // 4 > 0]} ist {zustand}: %s")
    for (thing, ding), (state, zustand) in product(THINGS.items(), STATES.items())
] + [Pair("new folders", "neue Ordner"), Pair("old printers", "alte Drucker")]


def test_terms_have_counts_and_rivals_are_flagged():
    found = {(term.source, term.target): term for term in extract(MEMORY * 2, "en", "de")}
    assert (found["folder", "Ordner"].count, found["folder", "Ordner"].inconsistent) == (7, False)
    assert found["private key", "privater Schlüssel"].count == 6
    assert {key for key, term in found.items() if term.inconsistent} == {
        ("attachment", "Anhang"),
        ("attachment", "Zusatz"),
    }
    assert 1 > found["folder", "Ordner"].score > found["attachment", "Anhang"].score > 0
    assert not any(source.split()[0].lower() in ("a", "is") or "%" in source for source, _ in found)


def test_nothing_comes_of_an_empty_memory():
    assert extract([], "en", "de") == []


def test_function_words_of_a_language_without_a_list():
    sentences = [["see", "on", f"asi{n}", "ja", "fail", "."] for n in range(30)]
    assert function_words("et", sentences) == {"see", "on", "ja"}


def test_the_output_imports_as_a_glossary(tmp_path):
    memory, output = tmp_path / "memory.tsv", tmp_path / "terms.csv"
    memory.write_text("".join(f"{pair.source}\t{pair.target}\n" for pair in MEMORY), encoding="utf-8")

    def run(*arguments):
        return CliRunner().invoke(main, ["glossary", *map(str, arguments), "-s", "en", "-t", "de"])

    assert run("extract", memory, "-o", output).exit_code == 0
    assert "0 skipped" in run("import", "found", output).stdout
    assert Term("printer", "Drucker") in Store().glossary("found", "en", "de").terms()
    assert len(run("extract", memory, "--inconsistent").stdout.splitlines()) == 3
    assert "would replace" in run("extract", memory, "-o", memory).stderr
