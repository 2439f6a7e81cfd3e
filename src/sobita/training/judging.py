"""How good a model is: the loss that training lowers, and the scores that it stops by."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from sobita.core.engine import Engine, Sentence
from sobita.metrics.scorer import Scorer
from sobita.training.devices import fast_products
from sobita.training.samples import Batch, Sample, pack
from sobita.training.transformer import Transformer


def loss(
    transformer: Transformer, batch: Batch, smoothing: float = 0.0, words: tuple[torch.Tensor, ...] | None = None
) -> torch.Tensor:
    """Summed over the target tokens. `words` has the ids to choose among, in order, and the log of their weights."""
    with fast_products(transformer.device):
        x = batch.real(transformer.run("decoder", transformer.blocks("decoder"), *transformer.start(*batch[:2])))
        weight, bias = transformer.output_layer(words[0] if words else None)
        logits = transformer.logits(x, weight, bias + words[1] if words else bias)
    labels = torch.searchsorted(words[0], batch.labels) if words else batch.labels
    return functional.cross_entropy(logits.float(), labels, reduction="sum", label_smoothing=smoothing)


@torch.no_grad()
def perplexity(transformer: Transformer, samples: Sequence[Sample]) -> float:
    batches = pack(samples, 1000, np.random.default_rng(0))
    total = sum(loss(transformer, rows.on(transformer.device)).item() for rows in batches)
    return math.exp(min(total / sum(len(sample.target) - 1 for sample in samples), 100))


def bleu_of(engine: Engine, sentences: Sequence[Sentence], references: Sequence[str], language: str) -> float:
    outputs = [future.result().rendering.text for future in engine.submit(sentences, urgent=False)]
    return Scorer(references, language, metrics=()).score(outputs)["BLEU"]
