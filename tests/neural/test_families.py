"""Each model family against transformers, on small checkpoints with random weights."""

import io
import json
import random
import shutil
from itertools import count

import numpy as np
import pytest
import sentencepiece

from sobita import Translator
from sobita.core.errors import ModelError
from sobita.neural.model import Model
from sobita.neural.network import Row
from sobita.neural.search import Search, advance, prepare
from sobita.neural.tensors import Tensors

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = "open close the a file folder window of new save öffnen Datei Ordner neu Fenster 12 345".split()  # noqa: SIM905
TEXTS = ["open the file", "save a new window of the folder 12, close the file 345.", "Fenster"]
FAMILIES = ["marian", "marian, two vocabularies", "marian, many targets", "m2m100", "nllb", "t5", "flan"]


def pieces(**ids):
    draw, model = random.Random(0), io.BytesIO()
    lines = [" ".join(draw.choices(WORDS, k=6)) + "." for _ in range(200)] + ["translate English to German: XYZ, 7890"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=60, character_coverage=1, minloglevel=2, **ids
    )
    return model.getvalue()


def shuffled_ids(model, first, last=(), seed=0):
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    own = [piece for piece in map(processor.id_to_piece, range(len(processor))) if not piece.startswith("<")]
    random.Random(seed).shuffle(own)
    return {piece: id for id, piece in enumerate([*first, *own, *last])}


def build(family, folder):
    """The tokenizer and the configuration, with the tokenizer's files written to the folder."""
    sizes = {"layers": 2, "attention_heads": 3, "ffn_dim": 80}
    shape = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    shape |= {"d_model": 72, "init_std": 0.12, "max_position_embeddings": 128, "scale_embedding": True}
    if family in ("t5", "flan"):
        (folder / "spiece.model").write_bytes(pieces(pad_id=0, eos_id=1, unk_id=2, bos_id=-1))
        tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family == "flan" else {}
        sizes = {"d_model": 72, "d_kv": 20, "d_ff": 80, "num_layers": 2, "num_heads": 3, "decoder_start_token_id": 0}
        return tokenizer, transformers.T5Config(vocab_size=80, **sizes, **flan)
    model = pieces()
    if family.startswith("marian"):
        separate, tags = "two" in family, [">>deu<<", ">>fra<<"] * ("many" in family)
        for seed, name in enumerate(["vocab", "target_vocab"][: 1 + separate]):
            (folder / f"{name}.json").write_text(
                json.dumps(shuffled_ids(model, ["</s>", "<unk>", *tags], ["<pad>"], seed))
            )
        for side in ("source", "target"):
            (folder / f"{side}.spm").write_bytes(model)
        files = [str(folder / name) for name in ("source.spm", "target.spm", "vocab.json", "target_vocab.json")]
        tokenizer = transformers.MarianTokenizer(*files[: 3 + separate], separate_vocabs=separate)
        tokenizer.save_pretrained(folder)
        pad = tokenizer.pad_token_id
        ids = {"vocab_size": pad + 1, "pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
        options = {"activation_function": "swish", "share_encoder_decoder_embeddings": not separate}
        return tokenizer, transformers.MarianConfig(**shape, **ids, **options, decoder_vocab_size=pad + 1)
    (folder / "sentencepiece.bpe.model").write_bytes(model if family == "m2m100" else pieces(model_type="bpe"))
    if family == "m2m100":
        (folder / "vocab.json").write_text(json.dumps(shuffled_ids(model, ["<s>", "<pad>", "</s>", "<unk>"])))
        tokenizer = transformers.M2M100Tokenizer.from_pretrained(folder, src_lang="en", tgt_lang="de")
    else:
        tokenizer = transformers.NllbTokenizer.from_pretrained(
            folder, extra_special_tokens=["deu_Latn", "eng_Latn", "fra_Latn"], src_lang="eng_Latn", tgt_lang="deu_Latn"
        )
        tokenizer.save_pretrained(folder)
    return tokenizer, transformers.M2M100Config(vocab_size=300, **shape)


@pytest.fixture(scope="module", params=FAMILIES)
def checkpoint(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    tokenizer, config = build(request.param, folder)
    torch.manual_seed(0)
    oracle = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    with torch.no_grad():  # zero biases and unit gains would hide mistakes
        for name, tensor in [*oracle.named_parameters(), *oracle.named_buffers()]:
            if "norm" in name or name.endswith("bias"):
                tensor += 0.2 * torch.randn_like(tensor)
    oracle.save_pretrained(folder)
    prefix = {"t5": "translate English to German: ", "flan": "translate English to German: "}.get(request.param, "")
    return folder, oracle, lambda text: tokenizer(">>deu<< " * ("many" in request.param) + prefix + text).input_ids


def source_of(model, text):
    return model.vocabulary.encode_source(text, model.prompts.prompt("en", "de"))


def logits_of(model, ids, fed):
    network = model.network
    encoded, past = network.encode([ids])[0], network.new_past(len(fed))
    return np.vstack([network.step([Row(encoded, past, *pair)]).logits for pair in zip(fed, count())])[
        :, : network.words
    ]


def test_tokens_are_those_of_transformers(checkpoint):
    folder, _, encode = checkpoint
    model = Model.load(folder)
    assert [source_of(model, text).ids for text in TEXTS] == [encode(text) for text in TEXTS]


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float32, 0.01), (np.int8, 0.2)])
def test_logits_are_those_of_transformers(checkpoint, precision, tolerance):
    folder, oracle, encode = checkpoint
    model = Model.load(folder, precision)
    for text in TEXTS:
        fed = [model.network.family.start, *np.random.default_rng(0).integers(5, 55, 40).tolist()]
        expected = (
            oracle(torch.tensor([encode(text)]), decoder_input_ids=torch.tensor([fed])).logits[0].detach().numpy()
        )
        assert np.sqrt(np.mean((logits_of(model, encode(text), fed) - expected) ** 2)) < tolerance * expected.std()


def test_greedy_search_writes_what_transformers_does(checkpoint):
    folder, oracle, encode = checkpoint
    engine = Translator("en", "de", model=Model.load(folder, np.float32), threads=1).engine
    search = Search(engine.setting, source_of(engine.model, TEXTS[1]), (), 1, (engine.prompt.opening,))
    prepare(engine.model.network, [search])
    while search.live:
        advance(engine.model.network, [search])
    opening = [engine.model.network.family.start, *engine.prompt.opening]
    expected = oracle.generate(
        torch.tensor([encode(TEXTS[1])]),
        decoder_input_ids=torch.tensor([opening]),
        max_new_tokens=10,
        suppress_tokens=engine.setting.banned.tolist(),
        forced_eos_token_id=None,
    )[0, 1:9].tolist()
    assert search.ended[0].tokens[:8] == expected


def test_even_a_random_model_keeps_placeholders_and_terms(checkpoint, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tde\nfolder\tOrdner\n")
    (tmp_path / "memory.tsv").write_text("en\tde\nopen the file\tDatei öffnen\n", encoding="utf-8")
    files = {"glossary": tmp_path / "terms.tsv", "memory": tmp_path / "memory.tsv"}
    result = Translator("en", "de", model=checkpoint[0], threads=1, **files).translate(
        "open the <b>folder</b> %s of %d"
    )
    assert all(result.text.count(code) == 1 for code in ("<b>", "</b>", "%s", "%d"))
    assert "Ordner" in result.text


@pytest.mark.parametrize("layout", ["zip", "stream", "shards", "bfloat16"])
def test_every_kind_of_weight_file_is_read(checkpoint, layout, tmp_path):
    folder, oracle, _ = checkpoint
    if layout == "shards":
        oracle.save_pretrained(tmp_path, max_shard_size="100KB")
    else:
        state = {name: one.bfloat16() if layout == "bfloat16" else one for name, one in oracle.state_dict().items()}
        torch.save(state, tmp_path / "pytorch_model.bin", _use_new_zipfile_serialization=layout != "stream")
    read = Tensors(tmp_path)
    for name, expected in Tensors(folder).items():
        np.testing.assert_allclose(read[name], expected, rtol=0.01 * (layout == "bfloat16"))


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Harmful:
        def __reduce__(self):
            return shutil.rmtree, (str(tmp_path),)

    torch.save({"weight": Harmful()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(ModelError, match="which is not a tensor"):
        Tensors(tmp_path)
    assert tmp_path.exists()
