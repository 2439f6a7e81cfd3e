import io
import json
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
from click.testing import CliRunner
from safetensors.numpy import save_file

from sobita.cli import main

SIZE, PIECES = 64, 96


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A T5 checkpoint of one layer with random weights. What it writes is nonsense, but always the same."""
    folder, tokenizer = tmp_path_factory.mktemp("model"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["translate English to German: Open the folder 1234567890, ABCDFHLMPST bcjkqvwxyz."]),
        model_writer=tokenizer,
        vocab_size=PIECES,
        hard_vocab_limit=False,
        minloglevel=2,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    )
    (folder / "spiece.model").write_bytes(tokenizer.getvalue())
    config = {"model_type": "t5", "d_model": SIZE, "d_kv": 32, "num_heads": 2, "num_layers": 1}
    (folder / "config.json").write_text(json.dumps(config | {"eos_token_id": 1, "pad_token_id": 0}))
    shapes = {"shared": (PIECES, SIZE), "lm_head": (PIECES, SIZE)}
    for side, kinds in {"encoder": ["SelfAttention"], "decoder": ["SelfAttention", "EncDecAttention"]}.items():
        shapes[f"{side}.final_layer_norm"] = (SIZE,)
        shapes[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, 2)
        for number, kind in enumerate([*kinds, "DenseReluDense"]):
            layer = f"{side}.block.0.layer.{number}"
            shapes[f"{layer}.layer_norm"] = (SIZE,)
            shapes |= {f"{layer}.{kind}.{part}": (SIZE, SIZE) for part in ("qkvo" if kind in kinds else ("wi", "wo"))}
    random = np.random.default_rng(0)
    weights = {f"{name}.weight": random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    return folder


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
