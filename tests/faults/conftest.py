from pathlib import Path

import pytest
from click.testing import CliRunner
from faults.checkpoint import write_checkpoint

from sobita.cli import main


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("model"))


@pytest.fixture
def sobita(model, tmp_path, monkeypatch):
    """Runs a command line, from English to German, in a folder that has `memory.tsv` and `input.txt`."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    words = [first + second for first in "bcdfghjklmnpqrstvwxz" for second in ("an", "er", "or")]
    rows = (f"Open the {a} {b}\tOrdner {b} {a}\n" for a in words for b in words[:20])
    Path("memory.tsv").write_text("en\tde\n" + "".join(rows))
    Path("input.txt").write_text("Open the folder\nOpen the ban\nOpen the cor dan\n")

    def sobita(line):
        options = ["--model", str(model), "--threads", "1"] if "translate" in line or "warm" in line else []
        return CliRunner().invoke(main, [*line.split(), "-s", "en", "-t", "de", *options], catch_exceptions=False)

    return sobita
