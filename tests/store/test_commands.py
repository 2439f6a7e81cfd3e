import shlex

import pytest
from click.testing import CliRunner

from sobita.cli import main


@pytest.fixture
def sobita(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, input=None):
        result = CliRunner().invoke(main, shlex.split(line), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


def test_a_memory_from_import_to_deletion(sobita, tmp_path):
    (tmp_path / "m.csv").write_bytes("Open;Öffnen\nOpen;Öffnen\nSave;\nClose;Schließen\n".encode("cp1252"))
    assert "m.csv, line 1: not UTF-8" in sobita("memory import app m.csv -s en -t de", 1).stderr
    assert sobita("memory list").stdout == ""
    imported = sobita("memory import app m.csv -s en -t de --encoding cp1252")
    assert imported.stdout == "app: 2 added, 1 duplicate, 1 skipped\n"
    assert "no target text (m.csv, line 3)" in imported.stderr
    sobita("memory add app Open Aufmachen --replace")
    sobita("memory add app 'Two\nlines' 'Zwei\x1bZeilen'")
    assert sobita("memory search app ZEILEN").stdout == "4\tTwo\\nlines\tZwei\\x1bZeilen\n"
    sobita("memory remove app --id 4 --id 99", 1)
    sobita("memory remove app --id 4")
    sobita("memory remove app Close")
    assert sobita("memory export app").stdout == "source (en)\ttarget (de)\nOpen\tAufmachen\n"
    sobita("memory rename app shop")
    sobita("memory add shop Open Ouvrir -s en -t fr")
    assert sobita("memory list").stdout == "shop\ten\tde\t1\nshop\ten\tfr\t1\n"
    assert "give both languages" in sobita("memory export shop", 1).stderr
    sobita("memory delete shop", 1, input="n\n")
    sobita("memory delete shop -t fr --yes")
    assert sobita("memory list").stdout == "shop\ten\tde\t1\n"


@pytest.mark.parametrize("file", ["g.tbx", "g.csv", "g.tsv.gz"])
def test_a_glossary_comes_back_from_its_export(sobita, file):
    sobita("glossary add app folder Ordner Mappe --forbid Verzeichnis -s en -t de")
    sobita("glossary add app 'R&D <x>' --keep")
    sobita(f"glossary export app -o {file}")
    sobita(f"glossary import copy {file} -s en -t de")
    assert sobita("glossary list copy").stdout.splitlines() == [
        "1\tfolder\tOrdner\tuse",
        "2\tfolder\tMappe\tuse",
        "3\tfolder\tVerzeichnis\tforbid",
        "4\tR&D <x>\tR&D <x>\tkeep",
    ]


def test_bad_entries_create_nothing(sobita):
    sobita("memory add app Open '' -s en -t de", 1)
    sobita("glossary add app folder -s en -t de", 2)
    assert sobita("memory list").stdout == sobita("glossary list").stdout == ""
