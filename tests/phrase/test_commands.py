import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from sobita import Translator
from sobita.cli import main
from sobita.core.errors import ModelError
from sobita.phrase.features import default_weights
from sobita.phrase.model import PhraseModel


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, *more, status=0, **settings):
    result = CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False, **settings)
    assert result.exit_code == status, result.output
    return result


def write(name, rows):
    Path(name).write_text("".join("\t".join(filter(None, row)) + "\n" for row in rows))


def translated(model, text):
    return run(f"translate -s fr -t en --model {model}", input=text).stdout.strip()


def test_weighing_prefers_the_small_corpus_that_is_like_the_dev_set(corpus):
    write("large.tsv", corpus(400))
    write("small.tsv", corpus(130, 1, porte="gate", voiture="coach"))
    write("dev.tsv", corpus(40, 2, porte="gate", voiture="coach"))
    run("phrase train -s fr -t en large.tsv small.tsv -o model")
    assert translated("model", "Il vend la porte.") == "He sells the door."
    lines = run("phrase train -s fr -t en large.tsv small.tsv -o model --weigh-on dev.tsv").stdout.splitlines()
    weights = {name: [float(cell) for cell in cells[2::2]] for name, *cells in map(str.split, lines[1:])}
    assert np.add(*weights.values()) == pytest.approx([100] * 5, abs=0.11)
    assert min(weights["small.tsv"]) > 50
    assert translated("model", "Il vend la porte.") == "He sells the gate."
    assert len(list(Path("model").iterdir())) == 2


def test_parallel_files_and_named_memories_are_corpora(corpus):
    for side, language in enumerate(("fr", "en")):
        write(f"text.{language}", [[pair[side]] for pair in corpus(100)])
    write("more.tsv", [("fenêtre", "window"), ("mot " * 150, "word " * 150)])
    run("memory import stored more.tsv -s fr -t en")
    lines = run("phrase train -s fr -t en text.fr text.en stored -o model").stdout.splitlines()
    assert sorted(line.split() for line in lines[1:]) == [["stored", "1", "1"], ["text.fr", "100", "0"]]
    assert translated("model", "Il ouvre la fenêtre.") == "He opens the window."


def test_cross_validated_tuning_saves_weights_and_writes_every_translation(corpus):
    write("train.tsv", corpus(200) + corpus(80, 1, porte="front door"))
    dev = list(dict.fromkeys(corpus(40, 2, porte="front door")))
    write("dev.tsv", [(*dev[0][:2], "Another reference."), *dev[1:]])
    run("phrase train -s fr -t en train.tsv -o model")
    assert "cross-validated" in run("tune --model model --dev dev.tsv --folds 2 -o out.txt").stdout
    outputs = Path("out.txt").read_text().splitlines()
    assert sum(output == pair.target for output, pair in zip(outputs, dev, strict=True)) > 0.8 * len(dev)
    assert not np.allclose(PhraseModel.load("model").weights, default_weights())


def test_an_exported_model_imports_and_ranks_alike(model):
    model.save(Path("model"))
    run("phrase export model -o moses")
    lines = Path("moses/phrase-table").read_bytes().splitlines()
    assert lines == sorted(lines)
    files = "moses/phrase-table --reordering moses/reordering-table --lm moses/lm.arpa"
    run(f"phrase import -s fr -t en {files} -o again")
    lists = [run(f"phrase nbest -n 5 --model {name}", "Il voit la porte rouge.").stdout for name in ("model", "again")]
    before, after = ([line.split(" ||| ") for line in text.splitlines()] for text in lists)
    assert [row[1] for row in before] == [row[1] for row in after]
    assert [float(row[3]) for row in before] == pytest.approx([float(row[3]) for row in after], abs=1e-2)
    assert (len(before), before[0][1]) == (5, "He sees the red door.")
    assert "exists" in run("phrase export model -o moses", status=2).stderr


def test_imported_tables_are_mixed_by_their_weights(model):
    model.save(Path("model"))
    run("phrase export model -o moses")
    for name in ("door", "lamp"):
        Path(name).write_text(f"chose ||| {name} ||| 1 1 1 1\n")
    for weights, expected in (("999,1", "door"), ("1,999", "lamp")):
        run(f"phrase import -s fr -t en door lamp --lm moses/lm.arpa --weights {weights} -o mixed")
        assert translated("mixed", "chose") == expected
    run("phrase import -s fr -t en door lamp --lm moses/lm.arpa --weights 1 -o mixed", status=2)


def test_files_are_translated_with_a_phrase_model(model):
    model.save(Path("model"))
    Path("in.json").write_text('{"key": "Il ouvre la porte."}')
    run("translate -s fr -t en --model model in.json -o out.json")
    assert json.loads(Path("out.json").read_text()) == {"key": "He opens the door."}


def test_training_refuses_an_empty_corpus_and_a_folder_in_use(corpus):
    write("train.tsv", corpus(10))
    write("empty.tsv", [])
    assert "empty.tsv has no usable" in run("phrase train -s fr -t en train.tsv empty.tsv -o model", status=1).stderr
    assert "not a phrase-based model" in run("phrase train -s fr -t en train.tsv -o .", status=1).stderr
    assert not Path("model").exists()


def test_a_newer_or_damaged_model_is_named_as_such(model):
    model.save(Path("model"))
    next(Path("model").glob("*/rows.npy")).write_bytes(b"")
    with pytest.raises(ModelError, match="damaged"):
        Translator("fr", "en", model="model")
    Path("model/phrase.json").write_text('{"format": 99}')
    with pytest.raises(ModelError, match="format 99"):
        Translator("fr", "en", model="model")
