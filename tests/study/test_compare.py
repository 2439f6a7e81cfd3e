import json
import random
import shutil
from concurrent.futures import Future
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from sobita.cli import main
from sobita.core.engine import Rendering, Result
from sobita.core.errors import ModelError
from sobita.core.records import Pair, Term
from sobita.study.entries import Entry, wording
from sobita.study.holdout import hold_out
from sobita.study.neighbours import Neighbour
from sobita.study.terminology import MissedTerm, TermGroup, study_terms
from sobita.study.trials import Bench

NOUNS = {"folder": "Ordner", "window": "Fenster", "layer": "Ebene", "brush": "Pinsel", "image": "Bild", "key": "Taste"}
MARKUP = "<img src=x onerror=document.title=1></td><b>bold"


class WordEngine:
    """Knows the words that a sentence's examples have, and copies the rest."""

    fingerprint = ""

    def submit(self, sentences, *, urgent):
        futures = [Future() for _ in sentences]
        for future, (text, examples, _) in zip(futures, sentences, strict=True):
            pairs = (zip(one.pair.source.split(), one.pair.target.split(), strict=False) for one in examples)
            known = {word: translation for words in pairs for word, translation in words}
            future.set_result(Result(Rendering(" ".join(known.get(word, word) for word in text.split())), examples))
        return futures


def write(name, rows):
    Path(name).write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")


def sentences(count, seed):
    rng = random.Random(seed)
    drawn = [rng.choices(list(NOUNS), k=rng.randint(4, 7)) for _ in range(count)]
    return [(" ".join(words), " ".join(map(NOUNS.get, words))) for words in drawn]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sobita.engines.load_model", lambda name: object())
    monkeypatch.setattr("sobita.translator.make_engine", lambda *given, **settings: WordEngine())
    write("memory.tsv", [("en", "de"), *sentences(200, 0)])
    write("terms.tsv", [("en", "de"), *NOUNS.items()])

    def run(arguments, code=0):
        words = ["compare", *arguments.split(), "-s", "en", "-t", "de", "--model", "words", "--threads", "1"]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert bool(result.exit_code) == bool(code), result.output
        return result

    return run


def column(evaluation, name="BLEU"):
    return {row["system"]: row["scores"][name]["score"] for row in evaluation["rows"] if not row["domain"]}


def test_a_memory_alone_gives_a_report_that_evaluate_reproduces(compare):
    before = Path("memory.tsv").read_bytes()
    found = json.loads(compare("memory.tsv --json --keep kept").stdout)
    assert column(found["evaluation"]) == pytest.approx({"generic": 0, "retrieval": 100})
    assert column(found["evaluation"], "terms") == {"generic": 0, "retrieval": 100}
    assert (found["best"], found["similarity"]["exact_matches"]) == ("retrieval", 0)
    assert sum(band["segments"] for band in found["similarity"]["bands"]) == found["evaluation"]["rows"][0]["segments"]
    assert Path("memory.tsv").read_bytes() == before
    words = "evaluate kept/generic.txt kept/retrieval.txt -r kept/test.tsv -t de --json"
    again = json.loads(CliRunner().invoke(main, words).stdout)
    assert again["rows"][1]["scores"]["chrF"] == found["evaluation"]["rows"][1]["scores"]["chrF"]
    page = html.parse("comparison.html")
    assert page.xpath("//h2/text()") == ["Quality", "Time", "Gain against similarity", "Terms", "Side by side"]
    assert all(address.startswith("data:") for address in page.xpath("//@src | //@href"))


def test_curves_and_post_editing_learn_each_reference_only_after_its_segment(compare):
    write(
        "test.tsv",
        [("en", "de"), ("red green blue grey", "rot grün blau grau"), ("grey blue green red", "grau blau grün rot")],
    )
    result = compare("memory.tsv --test test.tsv --terms terms.tsv --curves all --json")
    found = json.loads(result.stdout)
    assert "Estimated time" in result.stderr
    assert list(column(found["sizes"]))[:3] == ["0", "12", "50"]
    for session in found["post_editing"].values():
        assert [part["bleu"] for part in session["so_far"]] == [
            {"static": 0, "learning": 0},
            {"static": 0, "learning": pytest.approx(50)},
        ]
    assert found["terminology"] is None


def test_a_test_set_that_the_memory_holds_is_called_out(compare):
    assert "20 of the 20 test segments have an exact match" in compare("memory.tsv --test memory.tsv --size 20").stderr
    assert "say little about new text" in Path("comparison.html").read_text("utf-8")


def test_a_failure_in_a_later_step_keeps_the_earlier_ones(compare, monkeypatch):
    def fail(bench):
        raise ModelError("out of memory")

    monkeypatch.setattr(Bench, "_by_size", fail)
    assert "out of memory" in compare("memory.tsv --curves size --glossary terms.tsv", 1).stderr
    assert "retrieval+glossary" in Path("comparison.html").read_text("utf-8")


def test_an_estimate_writes_nothing(compare):
    assert compare("memory.tsv --estimate").stdout.startswith("Estimated time: ")
    assert not Path("comparison.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name a memory"),
        ("terms.tsv", "needs 10; give one with --test"),
        ("memory.tsv --methods magic", "there is no 'magic'"),
        ("memory.tsv --methods retrieval+glossary", "needs --glossary"),
        ("memory.tsv --methods corpus", "corpus needs a neural model"),
        ("memory.tsv -o memory.tsv", "ends in .html"),
        ("memory.tsv --keep .", "is not empty"),
    ],
)
def test_bad_input_is_named(compare, arguments, message):
    assert message in compare(arguments, 1).stderr


def test_the_report_in_chromium_shows_markup_as_text_and_can_be_searched(compare):
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("needs Chromium on PATH")
    write("test.tsv", [("en", "de", "domain"), *((*pair, "") for pair in sentences(30, 1)), (MARKUP,) * 3])
    compare("memory.tsv --test test.tsv --terms terms.tsv")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program).new_page(viewport={"width": 390, "height": 800})
        page.goto(Path("comparison.html").resolve().as_uri())
        assert page.locator(".segment").count() == 20
        page.get_by_label("Find").fill("onerror")
        assert page.locator(".segment .source [lang]").all_inner_texts() == [MARKUP]
        assert (page.title(), page.locator("b").count()) == ("What works on memory.tsv", 0)
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") == 390


@given(st.integers(0, 1000), st.integers(1, 30))
def test_nothing_that_is_held_out_stays_in_the_memory(seed, size):
    pairs = [Pair(*pair) for pair in sentences(60, seed)]
    pairs += [Pair(f"{source.upper()}!", target) for source, target, _ in pairs[::2]]
    pairs += [Pair(source, "anders") for source, _, _ in pairs[:60:3]]
    test, rest = hold_out(pairs, size, seed)
    held = {wording(entry.source) for entry in test}
    assert 1 <= len(held) == len(test) <= min(size, 12)
    assert rest == [pair for pair in pairs if wording(pair.source) not in held]
    assert all(set(entry.references) == {p.target for p in pairs if p.source == entry.source} for entry in test)


def test_the_papers_term_analyses_on_paper():
    terms = [Term("folder", "Ordner"), Term("key", "Taste"), Term("address book", "Adressbuch")]
    test = [
        Entry("folder to folder", ("Ordner zu Ordner",)),
        Entry("a key for the address book", ("eine Taste für das Adressbuch",)),
        Entry("a key", ("eine Taste",)),
    ]
    nearest = [Neighbour(0.5, "a folder", "ein Ordner"), Neighbour(0.4, "key, address book", "Adressbuch"), Neighbour()]
    outputs = {"generic": ["Mappe zu Mappe", "Taste, Buch", "Schlüssel"], "instance": ["Ordner", "Adressbuch", "Taste"]}
    found = study_terms(terms, test, nearest, outputs, "instance")
    assert found.groups == {
        "terms": TermGroup(retrieved=4, in_source=4, in_target=3, correctable=3, corrected={"instance": 2}),
        "single-word": TermGroup(3, 3, 2, 2, {"instance": 1}),
        "multi-word": TermGroup(1, 1, 1, 1, {"instance": 1}),
    }
    assert found.most_missed[0] == MissedTerm("folder", "Ordner", 2, {"generic": 2, "instance": 1})
