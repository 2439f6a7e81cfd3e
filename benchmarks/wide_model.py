"""Write a model of OPUS-MT's shape that can translate: t5-small, which has its layers, with 58,101 words.

    python benchmarks/wide_model.py OUTPUT

The new words are made up. Their embeddings are blends of real ones, so they cost the usual time and seldom win.
"""

import json
import struct
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy
import sentencepiece
from sets import T5_SMALL

from sobita.neural.hub import find_checkpoint

WORDS = 58_101


def piece(text: str) -> bytes:
    """One more entry in a SentencePiece model's list, as Protocol Buffers write it: a text and a low score."""
    fields = b"\x0a" + bytes([len(text.encode())]) + text.encode() + b"\x15" + struct.pack("<f", -20)
    return b"\x0a" + bytes([len(fields)]) + fields


def main(output: Path) -> None:
    origin = find_checkpoint(T5_SMALL)
    weights, pieces = safetensors.numpy.load_file(origin / "model.safetensors"), (origin / "spiece.model").read_bytes()
    known = len(sentencepiece.SentencePieceProcessor(model_proto=pieces))
    real = weights["shared.weight"][:known]
    blends = real[np.random.default_rng(0).integers(known, size=(WORDS - known, 2))].mean(axis=1)
    output.mkdir(parents=True)
    safetensors.numpy.save_file(weights | {"shared.weight": np.vstack([real, blends])}, output / "model.safetensors")
    (output / "spiece.model").write_bytes(pieces + b"".join(piece(f"▁qz{n}") for n in range(known, WORDS)))
    config = json.loads((origin / "config.json").read_text())
    (output / "config.json").write_text(json.dumps(config | {"vocab_size": WORDS}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
