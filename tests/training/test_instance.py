import subprocess
import sys

import pytest
import torch
from training import toy

from sobita import Translator
from sobita.core.errors import InputError, StoreError
from sobita.core.records import Pair
from sobita.metrics.similarity import THRESHOLD, similarity
from sobita.neural.model import Model
from sobita.neural.network import Row
from sobita.training import tuning
from sobita.training.networks import on_device, opened
from sobita.training.samples import to_samples
from sobita.training.top_layer import Adapted, TopLayer

CPU = torch.device("cpu")
LESSON = Pair("the red cat sees a big dog", "il lupo rosso vede un cane grande")
NEAR, FAR = "the red cat sees a big fish", "bird follows kind horse, slow cat calls old wolf"


def adapting(model, memory, beam=1, **options):
    settings = {"adapt": "instance", "instance": options, "beam": beam, "threads": 1, "device": "cpu"}
    return Translator("en", "it", model=model, memory=memory, **settings)


def test_similarity_is_smoothed_sentence_bleu():
    # 3 of 4 words, 2 of 3 bigrams, 1 of 2 trigrams and no 4-gram match; one is added to all but the first.
    assert similarity("Open the new file", "open the new folder") == pytest.approx((3 / 4 * 3 / 4 * 2 / 3 / 2) ** 0.25)
    assert similarity("打开文件", "打开文件") == pytest.approx(1)
    assert similarity("Open it", "Close that") == 0


@pytest.mark.parametrize("options", [{}, {"beam": 3}, {"variant": "full", "rate": 0.3}])
def test_the_nearest_pair_is_learned_and_a_distant_one_is_not(marian, tmp_path, options):
    memory = toy.write(tmp_path / "memory.tsv", [Pair("the red dog calls a wolf", "no"), LESSON])
    generic = Translator("en", "it", model=marian, beam=options.get("beam", 1))
    near, far = adapting(marian, memory, **options).translate([NEAR, FAR])

    assert generic.translate(NEAR).text == "il gatto rosso vede un pesce grande"
    assert near.text.startswith("il lupo rosso vede un")
    assert [(match.source, match.similarity) for match in near.matches] == [
        (LESSON.source, round(similarity(NEAR, LESSON.source), 3))
    ]
    assert similarity(FAR, LESSON.source) < THRESHOLD
    assert far == generic.translate(FAR)


@pytest.mark.parametrize("variant", ["fast", "full"])
def test_no_sentence_affects_another(marian, tmp_path, variant):
    known = toy.pairs(40, 1, toy.DOMAIN)
    translator = adapting(marian, toy.write(tmp_path / "memory.tsv", known), variant=variant, pairs=2)
    texts = [pair.source for pair in toy.unseen(toy.pairs(8, 2), known)]

    together = translator.translate(texts)

    assert together == [translator.translate(text) for text in reversed(texts)][::-1]
    assert {len(one.matches) for one in together} == {2}
    if variant == "full":
        original = on_device(translator.model, CPU).transformer.weights
        assert all(torch.equal(translator.engine.transformer.weights[name], original[name]) for name in original)


@pytest.mark.parametrize("open_network", [opened, on_device])
def test_an_update_is_a_change_to_the_top_matrix_that_makes_the_pair_likelier(checkpoint, open_network):
    model = Model.load(checkpoint)
    network = open_network(model, CPU)
    (sample,) = to_samples(model, model.prompts.prompt("en", "it"), [LESSON[:2]])
    top, fed = TopLayer(network), sample.target[:-1].tolist()
    update, source = top.learn([sample], [2.0], 10), network.encode([sample.source.tolist()])[0]

    def log_likelihoods(update):
        past, adapted = network.new_past(len(fed)), Adapted(source, update)
        logits = [torch.tensor(top.step([Row(adapted, past, *entry[::-1])]).logits[0]) for entry in enumerate(fed)]
        return torch.stack(logits).log_softmax(1)[range(len(fed)), sample.target[1:].tolist()]

    nothing = update._replace(outputs=update.outputs * 0)
    before, after = log_likelihoods(nothing), log_likelihoods(update)
    name = network.transformer.matrices("decoder", network.transformer.top)[-1]
    network.transformer.weights[f"{name}.weight"] += update.outputs.T @ update.inputs

    assert after.sum() > 0.8 * before.sum()
    torch.testing.assert_close(log_likelihoods(nothing), after, atol=0.05, rtol=0)


@pytest.mark.parametrize("dev", [None, toy.pairs(40, 3, toy.DOMAIN)])
def test_the_tuned_rate_is_the_best_and_is_used_from_then_on(marian, tmp_path, dev):
    memory = toy.write(tmp_path / "memory.tsv", toy.pairs(300, 1, toy.DOMAIN))
    done = []
    tuned = tuning.tune(adapting(marian, memory), dev, size=40, progress=done.append)

    assert tuned.bleu[tuned.rate] == max(tuned.bleu.values())
    assert tuned.bleu[0] < tuned.bleu[tuned.rate] < 100  # 100 would mean that sentences saw themselves
    assert sum(done) == tuning.ROUNDS
    assert adapting(marian, memory).engine.options.rate == tuned.rate
    assert adapting(marian, memory, rate=0.7).engine.options.rate == 0.7
    tuned.path.write_text("{")
    with pytest.raises(StoreError, match="damaged"):
        adapting(marian, memory)


def test_tuning_needs_matches(marian, tmp_path):
    with pytest.raises(InputError, match="0 sentences have a similar pair"):
        tuning.tune(adapting(marian, toy.write(tmp_path / "memory.tsv", [LESSON])))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"pairs": 0}, "pairs"), ({"variant": "half"}, "half"), ({"rate": float("nan")}, "nan"), ({"k": 2}, "not k")],
)
def test_bad_options_are_named(marian, options, message):
    with pytest.raises(InputError, match=message):
        adapting(marian, None, **options)


def test_a_program_can_end_while_sentences_are_being_adapted(marian, tmp_path):
    memory = toy.write(tmp_path / "memory.tsv", [LESSON])
    code = f"""from sobita import Translator
translator = Translator("en", "it", model={str(marian)!r}, memory={memory!r}, adapt="instance", threads=1)
print(next(translator.stream(f"{NEAR} {{number}}" for number in range(140))).origin)"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "adapted\n"), ended.stderr
