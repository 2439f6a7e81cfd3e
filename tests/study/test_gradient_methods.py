import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from training import toy

from sobita.cli import main
from sobita.neural.model import Model

pytest.importorskip("torch")
pytest.importorskip("transformers")


def test_every_method_runs_on_a_real_network_and_leaves_no_model_behind(tmp_path, monkeypatch, home):
    def run(arguments):
        words = f"{arguments} -s en -t it --threads 1 --device cpu"
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    monkeypatch.chdir(tmp_path)
    toy.write(Path("general.tsv"), toy.pairs(800, 0))
    toy.write(Path("memory.tsv"), toy.pairs(400, 1, toy.DOMAIN))
    run("train general.tsv --preset tiny --epochs 14 -o model")
    Model.load("model")
    converted = set((home / "cache/models").iterdir())
    result = run("compare memory.tsv --model model --methods all --epochs 10 --size 30 --json")
    found = json.loads(result.stdout)
    bleu = {row["system"]: row["scores"]["BLEU"]["score"] for row in found["evaluation"]["rows"]}
    assert list(bleu) == ["generic", "retrieval", "instance", "corpus", "corpus+retrieval"]
    assert min(bleu["corpus"], bleu["corpus+retrieval"]) > bleu["generic"] + 10
    assert list(found["against_retrieval"]) == list(bleu)[2:]
    assert found["costs"]["generic"]["setup_seconds"] == 0 < found["costs"]["corpus"]["setup_seconds"]
    assert "fine-tuning" in result.stderr
    assert "Against retrieval" in Path("comparison.html").read_text("utf-8")
    assert set((home / "cache/models").iterdir()) == converted
