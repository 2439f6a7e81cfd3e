"""The torch graph against transformers, and the torch network against the one that search usually runs on."""

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from training import toy

from sobita import Translator
from sobita.core.errors import InputError
from sobita.neural.model import Model
from sobita.neural.network import Row
from sobita.training import judging
from sobita.training.devices import choose_device
from sobita.training.engines import torch_engine
from sobita.training.networks import on_device
from sobita.training.samples import Rows, Sample, pack

CPU = torch.device("cpu")
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
SOURCES, FED = [[5, 9, 14, 7, 0], [11, 0], [8, 8, 21, 30, 6, 12, 0]], [[4, 6, 9], [4, 17, 5], [4, 3, 25]]


def test_packed_sentences_have_the_loss_and_gradient_that_transformers_gives_them_apart(checkpoint, monkeypatch):
    monkeypatch.setattr(judging, "fast_products", lambda _: torch.autocast("cpu", enabled=False))
    transformer = on_device(Model.load(checkpoint), CPU).transformer
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint)
    samples = [Sample(np.array(source), np.array([*fed, 0])) for source, fed in zip(SOURCES, FED, strict=True)]
    name = transformer.matrices("encoder", transformer.blocks("encoder")[0])[0] + ".weight"
    transformer.weights[name].requires_grad_()

    ours = judging.loss(transformer, Rows([samples[:2], samples[2:]]).on(CPU))
    theirs = 0
    for source, target in samples:
        logits = oracle(torch.tensor(source[None]), decoder_input_ids=torch.tensor(target[None, :-1])).logits[0]
        theirs += torch.nn.functional.cross_entropy(logits, torch.tensor(target[1:]), reduction="sum")
    (ours + theirs).backward()

    assert ours.item() == pytest.approx(theirs.item(), rel=1e-4)
    expected = getattr(oracle, "model", oracle).get_parameter(name).grad
    assert (transformer.weights[name].grad - expected).norm() < 1e-2 * expected.norm()


@pytest.mark.parametrize("device", DEVICES)
def test_steps_and_forced_passes_agree_with_the_cpu_kernels(checkpoint, device):
    model = Model.load(checkpoint, np.float32)

    def outputs(network):
        sources, pasts, found = network.encode(SOURCES), [network.new_past(2) for _ in SOURCES], []
        for time in range(5):  # each sentence starts a step after the last
            rows = [(n, time - n) for n in range(3) if 0 <= time - n < 3]
            for n, position in rows:
                pasts[n] = pasts[n].copy(position, 3)
            found += network.step([Row(sources[n], pasts[n], FED[n][position], position) for n, position in rows])
        return [*found, *network.force(SOURCES, FED)]

    for ours, theirs in zip(outputs(on_device(model, torch.device(device))), outputs(model.network), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.03, rtol=0.01)  # the kernels cache keys in half precision


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("beam", [1, 3])
def test_memory_and_glossary_work_the_same_on_a_torch_device(marian, tmp_path, device, beam):
    known = toy.pairs(60, 1, toy.DOMAIN)
    memory = toy.write(tmp_path / "memory.tsv", known)
    (tmp_path / "terms.tsv").write_text("dog\tmerlo\n")
    texts = [pair.source for pair in toy.unseen(toy.pairs(20, 2), known)]
    model = Model.load(marian, np.float32)
    translator = Translator("en", "it", model=model, memory=memory, glossary=tmp_path / "terms.tsv", beam=beam)
    expected = [one.text for one in translator.translate(texts)]

    translator.engine = torch_engine(model, "en", "it", instance=False, device=device, beam=beam, threads=1)

    assert [one.text for one in translator.translate(texts)] == expected


def test_a_missing_gpu_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto") == CPU
    with pytest.raises(InputError, match="no CUDA device"):
        choose_device("cuda")


@given(st.lists(st.tuples(st.integers(1, 256), st.integers(2, 256)), min_size=1, max_size=60), st.integers(1, 2000))
def test_packing_keeps_each_sample_once(lengths, tokens):
    samples = [Sample(np.full(source, n), np.full(target, n)) for n, (source, target) in enumerate(lengths, 1)]
    batches = [rows.on(CPU) for rows in pack(samples, tokens, np.random.default_rng(0))]
    labels = torch.cat([batch.labels for batch in batches])
    assert torch.bincount(labels)[1:].tolist() == [target - 1 for _, target in lengths]
    assert all(torch.equal(batch.real(batch.fed.ids), batch.labels) for batch in batches)
