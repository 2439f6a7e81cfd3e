"""Files and folders: imported, or used in place."""

import gc
import json
import time

import pytest

from sobita.core.errors import InputError, NotFoundError
from sobita.core.records import Pair, Term
from sobita.glossary.sources import open_glossary
from sobita.memory.files import import_pairs
from sobita.memory.sources import open_memory
from sobita.store import Store

OPEN, CLOSE = Pair("Open", "Öffnen"), Pair("Close", "Schließen")
PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: {}\\n"\n\nmsgid "Close"\nmsgstr "{}"\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    monkeypatch.chdir(tmp_path / "files")

    def write(name, text):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


def imported(*paths):
    store = Store.in_memory()
    import_pairs(store, "app", paths, "en", "de")
    return list(store.memory("app", "en", "de"))


def test_a_file_is_parsed_once_and_is_read_only(write, monkeypatch):
    write("m.tsv", "Open\tÖffnen\n")
    open_memory("m.tsv", "en", "de")
    monkeypatch.setattr("sobita.formats.exchange.tables.read_pairs", None)
    memory = open_memory("m.tsv", "en", "de", create=True)
    assert (memory.name, list(memory)) == ("m.tsv", [OPEN])
    with pytest.raises(InputError, match="cannot be changed"):
        memory.add(CLOSE)
    assert Store().memories.titles() == []


def test_an_edited_file_keeps_its_uid_and_the_ids_of_its_old_rows(write):
    before = open_memory(write("m.tsv", "Open\tÖffnen\nSave\tSichern\n"), "en", "de")
    after = open_memory(write("m.tsv", "Close\tSchließen\nOpen\tÖffnen\n"), "en", "de")
    assert after.uid == before.uid
    assert after.after(0, 10) == [(1, OPEN), (3, CLOSE)]


@pytest.mark.parametrize(("days", "left"), [(0, "gone kept open"), (1, "kept open"), (31, "open")])
def test_copies_go_once_their_file_is_gone_or_long_unused(write, home, monkeypatch, days, left):
    paths = {name: write(f"{name}.tsv", "Open\tÖffnen\n") for name in ("gone", "kept", "open")}
    caches = {name: home / "cache/memories" / open_memory(path, "en", "de").uid for name, path in paths.items()}
    in_use = open_memory(paths["open"], "en", "de")
    for cache in caches.values():
        cache.mkdir(parents=True)
    paths["gone"].unlink()
    paths["open"].unlink()
    gc.collect()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + days * 24 * 3600)
    open_glossary(write("g.csv", "folder,Ordner\n"), "en", "de")
    assert [name for name, cache in caches.items() if cache.exists()] == left.split()
    assert len(list(home.glob("cache/files/*.sqlite"))) == len(left.split()) + 1
    assert list(in_use) == [OPEN]


def test_skipped_rows_of_a_file_are_logged(write, caplog):
    open_memory(write("m.tsv", "Open\tÖffnen\nClose\n"), "en", "de")
    assert "m.tsv, line 2" in caplog.text


def test_a_stored_name_comes_before_a_folder(write):
    write("docs/m.tsv", "Open\tÖffnen\n")
    assert list(open_memory("docs", "en", "de")) == [OPEN]
    Store().memory("docs", "en", "de", create=True).add(CLOSE)
    assert list(open_memory("docs", "en", "de")) == [CLOSE]
    assert list(open_memory("./docs", "en", "de")) == [OPEN]


def test_a_mistyped_file_never_becomes_a_named_memory():
    with pytest.raises(NotFoundError, match=r"no file memroy\.tsv"):
        open_memory("memroy.tsv", "en", "de", create=True)


def test_a_glossary_file_follows_its_edits(write):
    open_glossary(write("g.csv", "folder,Ordner\n"), "en", "de")
    glossary = open_glossary(write("g.csv", "folder,Mappe\nfolder,Ordner\n"), "en", "de")
    assert glossary.terms() == [Term("folder", "Mappe"), Term("folder", "Ordner")]


def test_a_folder_gives_the_pairs_for_the_languages(write):
    folder = write("README.txt", "Hello\tthere").parent
    write("a/text.en", "Open\n")
    write("a/text.de", "Öffnen\n")
    write("a/text.fr", "Ouvrir\n")
    write("po/de.po", PO.format("de", "Schließen"))
    write("po/fr.po", PO.format("fr", "Fermer"))
    write("src/index.ts", "export {}")
    write(".git/x.tsv", "a\tb")
    assert imported(folder) == [OPEN, CLOSE]


@pytest.mark.parametrize(("first", "second"), [("a.en", "a.de"), ("en_US.txt", "de_DE.txt"), ("one.txt", "two.txt")])
def test_parallel_files(write, first, second):
    files = write(first, "Open\n\nSave\nClose\n"), write(second, "Öffnen\r\n\r\n\r\nSchließen\r\n\r\n")
    assert imported(*files) == [OPEN, CLOSE]


def test_parallel_files_go_by_their_names_and_must_line_up(write):
    assert imported(write("a.de", "Öffnen"), write("a.en", "Open")) == [OPEN]
    with pytest.raises(InputError, match=r"b\.en, line 2"):
        imported(write("b.en", "Open\nClose\n"), write("b.de", "Schließen\n"))
    with pytest.raises(InputError, match="one file each for en and de"):
        imported(write("c.en.txt", "Open"), write("c.fr.txt", "Ouvrir"))


def test_shared_import_cases(shared, tmp_path):
    cases = [json.loads(line) for line in (shared / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
    variants, inline, other = [case for case in cases if case["kind"] == "tmx-import"]

    def memory(case):
        path = tmp_path / case["file"]["name"]
        path.write_bytes(case["file"]["text"].encode(case["file"]["encoding"]))
        return open_memory(path, "en", "de")

    assert len(memory(variants)) == 3
    for case in variants, inline:
        [pair] = memory(case).same_shape(case["source"])
        assert all(text in pair.target for text in case["must_contain"])
    with pytest.raises(InputError, match="en, fr"):
        memory(other)
