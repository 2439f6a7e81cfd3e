"""A full disk gives a message that names the place, loses nothing, and the same command works once there is room."""

from contextlib import contextmanager
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")


@contextmanager
def room(size):
    """No file can grow past this many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_an_import(sobita):
    sobita("memory add app Yes Ja")
    with room(100_000):
        failed = sobita("memory import app memory.tsv")
    assert failed.exit_code == 1 and "store.sqlite" in failed.stderr and "free space" in failed.stderr
    assert sobita("memory list app").stdout == "1\tYes\tJa\n"
    assert "1,200 added" in sobita("memory import app memory.tsv").stdout


@pytest.mark.parametrize("command", ["memory export app out.tsv", "translate wide.txt -o out.tsv --overwrite"])
def test_an_output_keeps_its_old_content(sobita, command):
    sobita("memory import app memory.tsv")
    sobita("translate input.txt")
    Path("wide.txt").write_text("Open\n" * 300 + "\n" * 50_000)
    Path("out.tsv").write_text("old")
    before = sorted(Path().iterdir())
    with room(35_000 if "wide" in command else 33_000):
        failed = sobita(command)
    assert failed.exit_code == 1 and "out.tsv" in failed.stderr
    assert (Path("out.tsv").read_text(), sorted(Path().iterdir())) == ("old", before)
    assert sobita(command).exit_code == 0


@pytest.mark.parametrize(
    ("done", "command", "size"),
    [
        ([], "translate input.txt", 10_000),
        (["translate input.txt"], "translate input.txt --memory memory.tsv", 150_000),
        (["translate input.txt", "memory import app memory.tsv"], "translate input.txt --memory app", 35_000),
        (["translate input.txt", "memory import app memory.tsv"], "memory warm app", 300_000),
        (["translate input.txt"], "translate input.txt -o out.txt", 100),
    ],
    ids=["converted model", "copy of a file", "index", "keys", "journal"],
)
def test_a_cache(sobita, home, done, command, size):
    for earlier in done:
        sobita(earlier)
    with room(size):
        failed = sobita(command)
    assert failed.exit_code == 1 and str(home) in failed.stderr
    assert not list(home.rglob(".*"))
    assert sobita(command).exit_code == 0
