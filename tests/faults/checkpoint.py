"""A model that takes no time to convert or run."""

import io
import json

import numpy as np
import sentencepiece
from safetensors.numpy import save_file

SIZE, PIECES = 64, 96


def write_checkpoint(folder):
    """A T5 checkpoint of one layer with random weights. What it writes is nonsense, but always the same."""
    tokenizer = io.BytesIO()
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
