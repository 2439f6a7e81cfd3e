"""Runs over files and folders, through the command line's file options."""

import json
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from documents.samples import SAMPLES, FakeTranslator, shout

from sobita.cli import files
from sobita.core.errors import InputError
from sobita.formats.documents import FORMATS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def translate(arguments, translator=None, target="de"):
    @click.command()
    @files.file_options
    def command(**options):
        files.run(translator or FakeTranslator(), "en", target, **options)

    return CliRunner().invoke(command, arguments.split(), catch_exceptions=False)


def write(contents):
    for name, text in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def tree(root="."):
    return {path.as_posix(): path.read_text(encoding="utf-8") for path in Path(root).rglob("*") if path.is_file()}


def test_help_names_every_format():
    assert all(name in translate("--help").stdout for name in FORMATS)


def test_one_file_goes_to_standard_output():
    write({"notes": "one\n"})
    assert translate("notes --format txt").stdout == "ONE\n"
    with pytest.raises(InputError, match="give --format"):
        translate("notes")


def test_a_folder_into_several_languages():
    others = {"in/code.ts": "let a = 1", "in/layout.xml": "<View/>", "in/.git/a.txt": "no", "in/a.png": "no"}
    write({"in/a.txt": "one", "in/po/b.pot": 'msgid "two"\nmsgstr ""\n', **others})
    for _ in range(2):  # the second run must not take the first one's output for input
        translate("in -o in/{lang}", target="de,fr")
        assert tree().keys() - others.keys() == {
            f"in/{language}{name}" for language in ("de/", "fr/") for name in ("a.txt", "po/b.po")
        } | {"in/a.txt", "in/po/b.pot"}
    assert "Language: fr" in tree()["in/fr/po/b.po"]


def test_android_folders_are_named_as_android_wants():
    write({"strings.xml": SAMPLES["strings.xml"].content})
    translate("strings.xml -o values-{lang}/", target=["de", "pt-BR", "sr-Latn"])
    assert {path.name for path in Path().glob("values*")} == {"values-de", "values-pt-rBR", "values-b+sr+Latn"}


def test_repeats_are_translated_once_across_files():
    write({"a.json": '{"a": "Save", "b": "Save"}', "b.txt": "Save\nOpen\n"})
    translator = FakeTranslator()
    assert "out/a.json: 2 translated, 0 kept" in translate("a.json b.txt -o out", translator).stderr
    assert translator.asked == ["Save", "Open"]


def test_context_chooses_among_the_files_own_translations():
    entries = [("verb", "Öffnen"), ("state", "Offen")]
    message = 'msgctxt "{}"\nmsgid "Open"\nmsgstr "{}"\n\n'
    write({"a.po": "".join(message.format(*entry) for entry in entries)})
    write({"b.po": "".join(message.format(context, "") for context, _ in entries)})
    translate("a.po -o b.po --no-marks")
    assert tree()["b.po"].endswith(tree()["a.po"])


@pytest.mark.parametrize(
    ("arguments", "target", "message"),
    [
        ("a.txt -o .", "de", "is an input"),
        ("a.txt sub/a.txt -o out", "de", "would both be written"),
        ("a.txt -o out.txt", "de,fr", "need {lang}"),
        ("a.txt -o out.txt", "german", "not a language code"),
        ("a.txt -o out.txt", None, "does not name its target language"),
        ("a.txt sub", "de", "need -o"),
        ("a.txt bad.json -o out", "de", "bad.json, line 1"),
        ("good.json -o bad.json", "de", "bad.json, line 1"),
        ("a.txt -o sub/a.txt", "de", "may hold someone's work"),
        ("de.po -o de.po", "fr", "another language"),
    ],
)
def test_refusals_change_nothing(arguments, target, message):
    write({"a.txt": "one", "sub/a.txt": "two", "bad.json": "{", "good.json": "{}", "de.po": SAMPLES["app.po"].content})
    before = tree()
    with pytest.raises(InputError, match=message):
        translate(arguments, target=target)
    assert tree() == before


def test_an_output_without_keys_is_replaced_only_while_it_is_untouched():
    write({"a.md": "one"})
    translate("a.md -o de.md")
    write({"a.md": "two"})
    translate("a.md -o de.md")
    assert tree()["de.md"] == "TWO"
    write({"de.md": "Zwei"})
    with pytest.raises(InputError, match="--overwrite"):
        translate("a.md -o de.md")
    translate("a.md -o de.md --overwrite")
    assert tree()["de.md"] == "TWO"


def interrupted(at):
    def function(text):
        if text == at:
            raise KeyboardInterrupt
        return shout(text)

    return FakeTranslator(function)


@pytest.mark.parametrize("output", ["out", "in"])
def test_an_interrupted_run_resumes(output, home):
    write({"in/a.txt": "one", "in/b.txt": "two\nthree\nfour"})
    assert translate(f"in -o {output}", interrupted(at="two")).exit_code == 1
    assert "TWO" not in "".join(tree().values())
    (journal,) = home.glob("cache/journals-*/*")
    journal.write_text(journal.read_text() + '["cut sho')
    translator = FakeTranslator()
    translate(f"in -o {output}", translator)
    assert translator.asked == ["two"]
    assert tree(output) == {f"{output}/a.txt": "ONE", f"{output}/b.txt": "TWO\nTHREE\nFOUR"}
    assert not journal.exists()


def test_a_journal_from_another_translator_is_not_used():
    write({"a.txt": "one\ntwo"})
    translate("a.txt -o b.txt", interrupted(at="two"))
    translator = FakeTranslator()
    translate("a.txt -o b.txt", translator, target="fr")
    assert translator.asked == ["one", "two"]


def test_an_edit_made_during_the_run_survives():
    write({"en.json": '{"a": "one", "b": "two"}'})

    def meanwhile(text):
        write({"de.json": '{"a": "eins"}'})
        return shout(text)

    translate("en.json -o de.json", FakeTranslator(meanwhile))
    assert json.loads(tree()["de.json"]) == {"a": "eins", "b": "TWO"}
