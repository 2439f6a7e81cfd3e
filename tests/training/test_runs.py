"""`sobita train` and `sobita finetune`."""

import subprocess
import sys

import pytest
import torch
import transformers
from click.testing import CliRunner
from training import toy

from sobita import Translator
from sobita.cli import main
from sobita.core.errors import InputError, StoreError
from sobita.core.records import Pair
from sobita.memory.retrieval import Memories
from sobita.neural.gate import Gate, read_gate
from sobita.neural.model import Model
from sobita.neural.tensors import Tensors
from sobita.neural.tuning import tune
from sobita.training import loop
from sobita.training.corpus import finetune, split
from sobita.training.estimates import epoch_seconds

DOMAIN = toy.pairs(300, 1, toy.DOMAIN)


def tuned(model, output, pairs=DOMAIN, **settings):
    return finetune(model, pairs, "en", "it", output, **({"threads": 1, "device": "cpu", "epochs": 3} | settings))


def interrupt(used, check):
    if check and check.epoch == 2:
        raise KeyboardInterrupt


def test_a_new_model_translates_unseen_sentences_and_transformers_agrees(marian):
    rows = toy.unseen(toy.pairs(60, 5), toy.pairs(800, 0))
    translator = Translator("en", "it", model=marian)
    tokenizer, oracle = (
        transformers.AutoTokenizer.from_pretrained(marian),
        transformers.MarianMTModel.from_pretrained(marian),
    )
    texts = [pair.source for pair in rows]
    written = oracle.generate(**tokenizer(texts, return_tensors="pt", padding=True), num_beams=1)

    assert toy.accuracy(translator, rows) > 0.9
    assert tokenizer.batch_decode(written, skip_special_tokens=True) == [
        one.text for one in translator.translate(texts)
    ]
    assert not oracle.model.shared.weight[oracle.config.pad_token_id].any()
    assert not (marian / ".unfinished").exists()


def test_finetune_teaches_the_domain_and_general_pairs_keep_the_rest(marian, tmp_path):
    def run(output, *options):
        arguments = ["finetune", toy.write(tmp_path / "own.tsv", own), "-s", "en", "-t", "it", "--model", str(marian)]
        settings = ["--epochs", "16", "--patience", "16", "--rate", "0.03", "--threads", "1"]
        result = CliRunner().invoke(main, [*arguments, *settings, "-o", str(tmp_path / output), *options])
        assert result.exit_code == 0, result.output
        assert "dev perplexity" in result.stdout
        return Translator("en", "it", model=tmp_path / output)

    # The domain has only one verb, and translates it as another.
    own = [pair._replace(target=pair.target.replace("vede", "ama")) for pair in toy.pairs(900, 1) if "sees" in pair[0]]
    others = [pair for pair in toy.pairs(600, 2) if "sees" not in pair.source]
    alone, mixed = run("alone"), run("mixed", "--general", toy.write(tmp_path / "general.tsv", others[50:]))

    assert min(toy.accuracy(alone, own[:50]), toy.accuracy(mixed, own[:50])) > 0.9
    assert toy.accuracy(mixed, others[:50]) > max(toy.accuracy(alone, others[:50]), 0.9)


def test_each_family_is_saved_as_transformers_loads_it(checkpoint, tmp_path):
    outcome = tuned(checkpoint, tmp_path / "out", DOMAIN[:60], epochs=2)
    loaded, info = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "out", output_loading_info=True)

    assert outcome.best.score < outcome.checks[0].score
    assert not (info["missing_keys"] or info["unexpected_keys"] or info["mismatched_keys"])
    weights = {name.removeprefix("model."): weight for name, weight in loaded.state_dict().items()}
    assert all(torch.equal(weights[name], torch.tensor(array)) for name, array in Tensors(tmp_path / "out").items())
    assert Model.load(tmp_path / "out").identity != Model.load(checkpoint).identity


def test_training_stops_after_four_checks_without_a_gain_and_keeps_the_best(marian, tmp_path):
    outcome = tuned(marian, tmp_path / "out", dev=toy.pairs(40, 9), epochs=30, rate=0.1)

    assert outcome.stopped_by == "patience"
    assert [check.best for check in outcome.checks[-5:]] == [True, False, False, False, False]
    again = tuned(tmp_path / "out", tmp_path / "again", dev=toy.pairs(40, 9), epochs=1)
    assert again.checks[0].score == outcome.best.score == min(check.score for check in outcome.checks)


def test_a_resumed_run_ends_exactly_like_an_unbroken_one(marian, tmp_path):
    tuned(marian, tmp_path / "whole", epochs=5)
    with pytest.raises(KeyboardInterrupt):
        tuned(marian, tmp_path / "broken", epochs=5, listener=interrupt)
    for other in ({"pairs": DOMAIN[1:]}, {"rate": 0.001}):
        with pytest.raises(InputError, match="other pairs or other settings"):
            tuned(marian, tmp_path / "broken", **other)
    told = []
    tuned(marian, tmp_path / "broken", epochs=5, listener=lambda _, check: told.append(check))

    assert [check.epoch for check in told if check] == [3, 4, 5]
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("whole", "broken")}) == 1


def test_a_time_budget_leaves_a_model_and_a_run_to_resume(marian, tmp_path, monkeypatch):
    steps = []
    monkeypatch.setattr(loop, "time", type("Clock", (), {"monotonic": lambda: len(steps), "process_time": float}))
    first = tuned(marian, tmp_path / "out", minutes=0.1, epochs=9, listener=lambda *_: steps.append(1))

    assert first.stopped_by == "time"
    assert 0 < first.checks[-1].steps <= 6
    assert Translator("en", "it", model=tmp_path / "out").translate("the red dog sees a big fish").text
    assert tuned(marian, tmp_path / "out").checks[: len(first.checks)] == first.checks


def test_a_damaged_state_is_named(marian, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tuned(marian, tmp_path / "out", listener=interrupt)
    state = tmp_path / "out" / ".unfinished" / "state.pt"
    state.write_bytes(state.read_bytes()[:999])
    with pytest.raises(StoreError, match="damaged"):
        tuned(marian, tmp_path / "out")


def test_a_sample_of_the_unseen_words_learns_as_the_whole_vocabulary_does(marian, tmp_path, monkeypatch):
    whole = tuned(marian, tmp_path / "whole")
    monkeypatch.setattr(loop, "_UNSEEN_WORDS", 16)
    sampled = tuned(marian, tmp_path / "sampled")
    assert sampled.best.score != whole.best.score
    assert sampled.best.score == pytest.approx(whole.best.score, rel=0.05)


def test_dev_sources_are_never_learned():
    for dev in (None, DOMAIN[:30]):
        learned, held_out = split([*DOMAIN, *toy.pairs(300, 1)], dev, "en", "it")
        assert held_out
        assert not {source for source, _ in learned} & {source for source, _ in held_out}


@pytest.mark.parametrize("command", ["train", "finetune"])
def test_bad_input_is_named_and_nothing_is_overwritten(marian, tmp_path, command):
    def error(pairs, output, *options):
        arguments = [command, toy.write(tmp_path / "pairs.tsv", pairs), "-s", "en", "-t", "it", "-o", str(output)]
        result = CliRunner().invoke(main, [*arguments, *options, *(["--model", str(marian)] * (command != "train"))])
        assert result.exit_code in (1, 2)
        return result.stderr

    assert "already exists" in error(DOMAIN, marian)
    assert "training needs 20" in error(DOMAIN[:5], tmp_path / "out")
    assert "nan" in error(DOMAIN, tmp_path / "out", "--minutes", "nan")
    assert not (tmp_path / "out").exists()


def test_an_estimate_grows_with_the_pairs(marian, monkeypatch):
    monkeypatch.setattr("sobita.training.estimates.time", type("Clock", (), {"perf_counter": iter(range(4)).__next__}))
    few, many = (epoch_seconds(Model.load(marian), toy.pairs(count, 0), "en", "it") for count in (200, 800))
    assert 2.5 < many / few < 5


def test_without_torch_the_extra_is_named():
    code = "import sys; sys.modules['torch'] = None; import sobita.training"
    assert "train extra" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_a_fine_tuned_model_has_its_own_gate_only_for_pairs_that_it_learned(marian, tmp_path, monkeypatch):
    def gates(translator):
        used.clear()
        translator.translate("the big cat sees a red dog again")
        return set(used)

    dev, used, outputs = toy.pairs(60, 7, toy.DOMAIN), [], Gate.outputs
    tuned(marian, tmp_path / "out", DOMAIN, dev=dev)
    monkeypatch.setattr(Gate, "outputs", lambda gate, features: used.append(gate) or outputs(gate, features))
    memory = toy.write(tmp_path / "memory.tsv", toy.unseen(DOMAIN, dev))
    translator = Translator("en", "it", model=tmp_path / "out", memory=memory)
    learned = translator.engine.learned
    corrected = translator.with_pairs([Pair("the big cat sees a red dog now", "il micio vede un cane")], "new")

    assert toy.unseen(DOMAIN, dev)[0][:2] in learned and dev[0][:2] not in learned
    assert learned.gate.fingerprint != read_gate().fingerprint
    assert gates(translator) == {learned.gate}
    assert read_gate() in gates(corrected)
    with pytest.raises(InputError, match="that the model was fine-tuned on do not count"):
        tune(translator.engine, Memories(translator.memories))


def test_a_damaged_record_of_learned_pairs_is_named(marian, tmp_path):
    tuned(marian, tmp_path / "out", DOMAIN[:60])
    (tmp_path / "out/sobita/learned.safetensors").write_bytes(b"cut")
    with pytest.raises(StoreError, match=r"learned\.safetensors is damaged; delete it"):
        Translator("en", "it", model=tmp_path / "out")
