"""A damaged cache is rebuilt from the store. A damaged store is never touched."""

import gc
import json
import shutil
from itertools import product
from pathlib import Path

import pytest

from sobita.core.recent import Recent

DAMAGES = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: b"\xff" * len(data),
    "zeroed after its start": lambda data: data[: len(data) // 4].ljust(len(data), b"\0"),
}
CACHES = ["models/*/*", "models/*/matrices*", "*/*/index*/*/*", "*/*/index*/*/postings*", "*/*/keys*", "files/*"]
FOUND_LATE = "files/*", "zeroed after its start"
TRANSLATE = "translate input.txt --memory memory.tsv --jsonl"


@pytest.fixture
def restart(home, monkeypatch):
    """Goes on in a copy of the home folder, so that no file of it is open or mapped, as in a new process."""

    def restart():
        copy = shutil.copytree(home, home.with_name("copy"), ignore=shutil.ignore_patterns("*-shm"))
        monkeypatch.setenv("SOBITA_HOME", str(copy))
        monkeypatch.setattr("sobita.memory.retrieval._indexes", Recent(4))
        return copy

    return restart


def damage(files, how):
    files = [file for file in files if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(DAMAGES[how](file.read_bytes()))


@pytest.mark.parametrize(("files", "how"), [case for case in product(CACHES, DAMAGES) if case != FOUND_LATE])
def test_a_cache_is_rebuilt(sobita, restart, files, how):
    expected = sobita(TRANSLATE).stdout
    assert [json.loads(line)["origin"] for line in expected.splitlines()] == ["adapted", "adapted", "exact"]
    gc.collect()
    damage(restart().glob(f"cache/{files}"), how)
    assert sobita(TRANSLATE).stdout == expected


def test_damage_that_shows_only_during_use_costs_one_run(sobita, restart):
    expected = sobita(TRANSLATE).stdout
    gc.collect()
    damage(restart().glob(f"cache/{FOUND_LATE[0]}"), FOUND_LATE[1])
    assert "was damaged and has been removed; try again" in sobita(TRANSLATE).stderr
    assert sobita(TRANSLATE).stdout == expected


@pytest.mark.parametrize("how", DAMAGES)
def test_a_damaged_receipt_protects_the_output(sobita, home, how):
    sobita("translate input.txt -o out.txt")
    damage(home.glob("cache/outputs*/*"), how)
    assert "give -o another place, or --overwrite" in sobita("translate input.txt -o out.txt").stderr


@pytest.mark.parametrize("how", ["cut short", "overwritten"])
def test_a_damaged_store_is_left_for_rescue(sobita, home, how):
    sobita("memory import app memory.tsv")
    gc.collect()
    store = Path(home, "data", "store.sqlite")
    damage([store], how)
    before = store.read_bytes()
    assert "restore it from a backup" in sobita("translate input.txt --memory app").stderr
    assert store.read_bytes() == before
