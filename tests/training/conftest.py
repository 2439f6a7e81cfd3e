import json
import shutil
from importlib.util import find_spec

import pytest
from click.testing import CliRunner
from training import toy

from sobita.cli import main

collect_ignore_glob = [] if find_spec("torch") and find_spec("transformers") else ["test_*.py"]


@pytest.fixture(scope="session")
def marian(tmp_path_factory):
    """The folder of a model that `sobita train` has taught the toy languages."""
    folder = tmp_path_factory.mktemp("trained")
    corpus = toy.write(folder / "corpus.tsv", toy.pairs(800, 0))
    options = "-s en -t it --preset tiny --epochs 14 --threads 1 --device cpu -o"
    arguments = ["train", corpus, *options.split(), str(folder / "model")]
    result = CliRunner().invoke(main, arguments, env={"SOBITA_HOME": str(folder / "home")}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder / "model"


@pytest.fixture(scope="session", params=["marian", "t5", "gated t5", "m2m_100"])
def checkpoint(request, marian, tmp_path_factory):
    """A folder of each family. All but Marian's have random weights."""
    import torch
    import transformers

    if request.param == "marian":
        return marian
    folder, ids = tmp_path_factory.mktemp("random"), json.loads((marian / "vocab.json").read_text())
    tokens = {"eos_token_id": 0, "pad_token_id": 2, "d_model": 48, "vocab_size": len(ids) + 100}
    if request.param == "m2m_100":
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 80}
        both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        config = transformers.M2M100Config(**tokens, **both, decoder_start_token_id=0, init_std=0.1)
        shutil.copy(marian / "vocab.json", folder)
        shutil.copy(marian / "source.spm", folder / "sentencepiece.bpe.model")
    else:
        feed = "relu" if request.param == "t5" else "gated-gelu"
        shape = {"num_layers": 2, "num_heads": 3, "d_kv": 8, "d_ff": 80, "feed_forward_proj": feed}
        prompt = {"translation_en_to_it": {"prefix": "the"}}
        config = transformers.T5Config(**tokens, **shape, decoder_start_token_id=2, task_specific_params=prompt)
        shutil.copy(marian / "source.spm", folder / "spiece.model")
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder
